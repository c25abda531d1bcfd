"""Makes a compiled or exported file again, with the command that its header records."""

import posixpath
import re
from collections.abc import Sequence

from depbump.api.editing import Command

from ..readers.requirements import RequirementsFile, RequirementsFiles, reach
from ..readers.survey import Survey

_DROPPED = "-U", "--upgrade", "--no-index", "--dry-run", "-n"
"""They would move everything, or nothing. Some releases of pip-tools record a --no-index that nobody gave."""
_DROPPED_WITH_VALUE = (
    "-o --output-file -P --upgrade-package --pip-args --python -p --cache-dir --directory --keyring-provider"
).split()
"""Ours to set, or a way for a comment to name a program or a place outside the repo."""
_RECORDED = re.compile(r"following command:\n(?:#\s*\n)?#\s+(.+)")


def affected(pip: RequirementsFiles, manifests: Sequence[str], names: set[str]) -> list[str]:
    """The manifests' compiled files, and those tied to them that pin a moving package, upstream first."""

    def upstream(path: str) -> list[str]:
        limits = [
            one
            for source in pip.compiled[path]
            if source in pip.all
            for one in pip.all[source].constrained_by
        ]
        return [one for one in limits + pip.compiled[path] if one in pip.compiled and one != path]

    def tied(path: str) -> list[str]:
        others = upstream(path) + [other for other in pip.compiled if path in upstream(other)]
        return [other for other in others if any(one.name in names for one in pip.all[other].requirements)]

    paths = reach((path for manifest in manifests for path in pip.outputs(manifest)), tied)
    return sorted(paths, key=lambda path: (len(reach([path], upstream)), path))


def recorded_options(command: list[str]) -> list[str]:
    kept, skip = [], False
    for word in command:
        option = word.partition("=")[0] if word.startswith("--") else word[:2]
        if not skip and word not in _DROPPED and option not in _DROPPED_WITH_VALUE:
            kept.append(word)
        skip = not skip and word in _DROPPED_WITH_VALUE
    return kept


def recompile(survey: Survey, path: str, upgrades: list[str]) -> Command:
    file, folder = survey.pip.all[path], survey.pip.compiled_in(path)
    argv = recorded_options(file.command)
    if not argv:
        sources = [posixpath.relpath(source, folder or ".") for source in survey.pip.sources(path)]
        argv = [*(["uv", "pip", "compile"] if file.generator == "uv" else ["pip-compile"]), *sources]
        argv += _evident_options(file, survey.files.text(path))
    if argv[0] == "pip-compile":  # else it writes this machine's settings into the file
        written = {name for name, _ in file.options}
        argv += [
            f"--no-emit-{name}"
            for name in ("index-url", "find-links", "trusted-host")
            if f"--{name}" not in written
        ]
        argv.append(f"--max-rounds={len(file.requirements) + 10}")  # a round may free only one old pin
    return rerun(file, argv + upgrades, folder)


def rerun(file: RequirementsFile, argv: list[str], folder: str) -> Command:
    recorded = _RECORDED.search(file.header)
    variable = "UV_CUSTOM_COMPILE_COMMAND" if argv[0] == "uv" else "CUSTOM_COMPILE_COMMAND"
    output = f"--output-file={posixpath.relpath(file.path, folder or '.')}"
    return Command(argv=[*argv, output], folder=folder, env={variable: recorded[1]} if recorded else {})


def _evident_options(file: RequirementsFile, text: str) -> list[str]:
    evidence = {
        "--generate-hashes": file.hashed,
        "--no-header": not file.generator,
        "--no-annotate": not file.via,
        "--allow-unsafe": file.generator != "uv"
        and any(one.name in ("pip", "setuptools") for one in file.requirements),
        "--no-strip-extras": any(one.extras for one in file.requirements),
        "--strip-extras": file.generator != "uv" and not any(one.extras for one in file.requirements),
        "--universal": file.generator == "uv" and "sys_platform" in text,
    }
    return [option for option, is_evident in evidence.items() if is_evident]
