"""Makes a compiled or exported file again, with the command that its header records."""

import posixpath
import re
import sys
from collections.abc import Iterable
from functools import partial

from depbump.api.editing import Command
from depbump.records.project import Project

from ..readers.manifests import ManifestIndex
from ..readers.requirements import RequirementsFile, RequirementsFiles, reach
from ..versions import series
from . import tools

_DROPPED = "-U", "--upgrade", "--no-index", "--dry-run", "-n"
"""They would move everything, or nothing. Some releases of pip-tools record a --no-index that nobody gave."""
_DROPPED_WITH_VALUE = (
    "-o --output-file -P --upgrade-package --pip-args --python -p --cache-dir --directory --keyring-provider"
).split()
"""Ours to set, or a way for a comment to name a program or a place outside the repo."""
_RECORDED = re.compile(r"following command:\n(?:#\s*\n)?#\s+(.+)")


def tied(pip: RequirementsFiles, manifests: Iterable[str], names: set[str] | None = None) -> list[str]:
    """Return the manifests' compiled files and those that constraints tie to them, upstream first.

    With `names`, only the tied files that pin one of these packages count.
    """

    def neighbours(path: str) -> list[str]:
        others = upstream(pip, path) + [other for other in pip.compiled if path in upstream(pip, other)]
        return [
            other
            for other in others
            if names is None or any(one.name in names for one in pip.all[other].requirements)
        ]

    return upstream_first(pip, reach((path for one in manifests for path in pip.outputs(one)), neighbours))


def upstream_first(pip: RequirementsFiles, paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: (len(reach([path], partial(upstream, pip))), path))


def upstream(pip: RequirementsFiles, path: str) -> list[str]:
    """Return the compiled files that this one is compiled from, or under."""
    sources = pip.compiled[path]
    limits = [one for source in sources if source in pip.all for one in pip.all[source].constrained_by]
    return [one for one in limits + sources if one in pip.compiled and one != path]


def recorded_options(command: list[str]) -> list[str]:
    """Return the header's command without the options that must not be repeated."""
    kept, skip = [], False
    for word in command:
        option = word.partition("=")[0] if word.startswith("--") else word[:2]
        if not skip and word not in _DROPPED and option not in _DROPPED_WITH_VALUE:
            kept.append(word)
        skip = not skip and word in _DROPPED_WITH_VALUE
    return kept


def upgrade_options(pins: Iterable[str]) -> list[str]:
    return [word for pin in dict.fromkeys(pins) for word in ("--upgrade-package", pin)]


def recompile(manifests: ManifestIndex, path: str, project: Project, pins: Iterable[str]) -> Command:
    """Return the command that compiles the file again, for the same Python, with these packages moved."""
    file, folder = manifests.pip.all[path], manifests.pip.compiled_in(path)
    argv = recorded_options(file.command)
    if not argv:
        sources = [posixpath.relpath(source, folder or ".") for source in manifests.pip.sources(path)]
        argv = [*(["uv", "pip", "compile"] if file.generator == "uv" else ["pip-compile"]), *sources]
        argv += _evident_options(file, manifests.files.text(path))
    written = {name.removeprefix("--").removeprefix("extra-") for name, _ in file.options}
    python = file.python or _python_of(project)
    if argv[0] == "uv":
        argv += [f"--emit-{name}" for name in ("index-url", "find-links") if name in written]
        if python and not any(word.startswith("--python-version") for word in argv):
            argv.append(f"--python-version={python}")
        argv = [
            word for at, word in enumerate(argv) if not word.startswith("--emit-") or word not in argv[:at]
        ]
        return rerun(file, argv + upgrade_options(pins), folder)
    # It would write this machine's settings into the file.
    argv += [
        f"--no-emit-{name}" for name in ("index-url", "find-links", "trusted-host") if name not in written
    ]
    argv.append(f"--max-rounds={len(file.requirements) + 10}")  # a round may free only one old pin
    command = rerun(file, argv + upgrade_options(pins), folder)
    command.argv[:1] = tools.pip_compile(path, file.python)
    return command


def _python_of(project: Project) -> str:
    """Return the series to compile for where the file names none; "" to leave that to the compiler."""
    minors = series(project.runtime) if project.runtime else ()
    return f"3.{minors[0]}" if minors and (len(minors) == 1 or sys.version_info.minor not in minors) else ""


def rerun(file: RequirementsFile, argv: list[str], folder: str) -> Command:
    """Return a command that writes the file, and leaves its header's command as it is."""
    recorded = _RECORDED.search(file.header)
    variable = "UV_CUSTOM_COMPILE_COMMAND" if argv[0] == "uv" else "CUSTOM_COMPILE_COMMAND"
    output = f"--output-file={posixpath.relpath(file.path, folder or '.')}"
    return Command(argv=[*argv, output], folder=folder, env={variable: recorded[1]} if recorded else {})


def _evident_options(file: RequirementsFile, text: str) -> list[str]:
    """Return the options that a file with no recorded command shows by its looks."""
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
