"""Preloads the recorder into each Node process of a check, and reads what it wrote."""

import contextlib
import json
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from depbump.api.checking import CheckReport, Diagnostic, Recording
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.repo import Repo

from ...common import diagnostics
from ...common.events import Events, failed_imports, imported, merged, read_events
from ...common.paths import upwards
from ...common.shapes import string, table
from ..manifests import BUNDLERS, Manifest
from ..mocks import Tests
from . import failures
from .imports import SOURCE, plain_imports

PROBE = str(Path(__file__).with_name("import_probe.cjs"))
_TESTS = re.compile(r"(^|/)(__tests__|__mocks__|tests?|spec)/|\.(test|spec)\.|(?i:setup)")
_WORD = re.compile(r"(\.?)([\w$]+)(\(?)")
_STOPS_TYPE_CHECK = re.compile(r"error TS(1\d{3}|[56]\d{3}|2688|18003):")
"""After an error of syntax or of its settings, tsc checks no types."""


def prepare(recording: Recording, home: str) -> dict[str, str]:
    _repoint_links(recording)
    if recording.role == "imports":
        (recording.folder / "imports.json").write_text(json.dumps(list(_imports_to_try(recording, home))))
    request = {
        "root": str(recording.root),
        "lines": {str(recording.root / path): True for path in recording.lines},
        "is_watching": recording.is_observed and recording.role not in ("imports", "install"),
        "skipped": recording.skipped,
    }
    (recording.folder / "node.json").write_text(json.dumps(request))
    preload = json.dumps(str(Path(__file__).with_name("recorder.cjs")), ensure_ascii=False)
    options = f"{recording.variables.get('NODE_OPTIONS', '')} --require {preload}"
    return {"DEPBUMP_RECORDING": str(recording.folder), "NODE_OPTIONS": options.strip()}


def _repoint_links(recording: Recording) -> None:
    """Point links at the copy, as a `file:` or `link:` dependency may name the repo by its full path."""
    source, copy = recording.moved
    for folder in upwards(recording.project.root):
        modules = recording.root / folder / "node_modules"
        for link in [*modules.glob("*"), *modules.glob("@*/*")]:
            if link.is_symlink() and (target := link.resolve()).is_relative_to(source):
                link.unlink()
                link.symlink_to(copy / target.relative_to(source), True)


def _package_name(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def _imports_to_try(recording: Recording, home: str) -> Iterator[dict[str, object]]:
    """Yield the imports that Node itself resolves, as a bundler or a test runner has other rules."""
    repo, inside = Repo(recording.root), posixpath.join(home, "")
    manifests: dict[str, Manifest] = {}
    for path in repo.names:
        if posixpath.basename(path) == "package.json":
            with contextlib.suppress(Unreadable):
                manifests[posixpath.dirname(path)] = Manifest(repo, path)
    sites: dict[tuple[str, str, tuple[str, ...], bool], list[tuple[str, int]]] = defaultdict(list)
    for path in repo.names:
        if not (path.startswith(inside) and SOURCE.search(path)) or _TESTS.search(path):
            continue
        above = [manifests[folder] for folder in upwards(posixpath.dirname(path)) if folder in manifests]
        declared = {name for manifest in above for section in manifest.sections.values() for name in section}
        if not above or (declared & BUNDLERS and not path.endswith((".cjs", ".mjs"))):
            continue
        is_module = path.endswith(".mjs") or (path.endswith(".js") and above[0].data.get("type") == "module")
        for one in plain_imports(repo, path):
            is_native = path.endswith("js") and one.is_static == is_module
            if _package_name(one.specifier) in declared and (is_native or path.endswith("ts")):
                # TypeScript may drop a name or turn the import into `require`, so only the module is loaded.
                key = (
                    above[0].folder,
                    one.specifier,
                    one.names if is_native else (),
                    is_module or not is_native,
                )
                sites[key] += [(path, line) for line in one.lines[: None if is_native else 1]]
    for (folder, specifier, names, is_module), places in sorted(sites.items()):
        yield {
            "home": str(recording.root / folder),
            "specifier": specifier,
            "names": names,
            "is_module": is_module,
            "sites": places,
        }


def report(recording: Recording, output: str, has_passed: bool) -> CheckReport:
    has_passed = has_passed and not failures.says_some_failed(output)
    processes = read_events(recording.folder, "node-*")
    events = merged(processes)
    # Of a run that fails, only Node's own test runner tells which processes passed.
    passing = events if has_passed else merged([one for one in processes if [True] in one["ended"]])
    loaded = {folder for [folders] in events["loaded"] for folder in folders}
    found = CheckReport(
        failures=[] if has_passed else failed_imports(events) or failures.in_output(output),
        crash=None if has_passed else failures.crash(output),
        tests_passed=diagnostics.tests_passed(output),
        warnings=diagnostics.deprecations(output),
        reached=set(_lines_that_ran(recording, events)),
        ran={
            *_lines_that_ran(recording, passing),
            *(one for one in imported(events) if one.path.endswith("js")),
        },
        started={name for [folder] in events["started"] for name in _names(folder)},
        loaded={name for folder in loaded for name in _names(folder)},
        programs={name for folder in loaded if _manifest(folder).get("bin") for name in _names(folder)},
    )
    found.warnings += [
        Diagnostic(text, text, diagnostics.places(stack), detail=stack) for text, stack in events["warning"]
    ]
    if not _STOPS_TYPE_CHECK.search(output):
        found.type_checked = {_relative(recording, path) for [paths] in events["typed"] for path in paths}
    if found.ran and recording.role != "imports":
        repo = Repo(recording.root)
        tests = Tests(repo)
        found.mocked = set(map(_package_name, tests.mocked_modules()))
        found.ran -= set(_calling_doubles(repo, tests.replaced_members(), found.ran))
    return failures.DIALECT.add_edits(found, recording)


def _relative(recording: Recording, path: str) -> str:
    return os.path.relpath(path, recording.root).replace(os.sep, "/")


def _manifest(folder: str) -> dict[str, object]:
    with contextlib.suppress(OSError, ValueError):
        return table(json.loads(Path(folder, "package.json").read_bytes()))
    return {}


def _names(folder: str) -> set[str]:
    """Return the name that a package is installed under, and its own, which an alias hides."""
    return {folder.rpartition("/node_modules/")[2], string(_manifest(folder).get("name"))} - {""}


def _lines_that_ran(recording: Recording, events: Events) -> Iterator[Site]:
    repo = Repo(recording.root)
    ran = {Site(_relative(recording, path), line) for lines, _ in events["lines"] for path, line in lines}
    for path in {_relative(recording, path) for _, paths in events["lines"] for path in paths}:
        # A static import is not a statement that runs: it has succeeded once the module runs at all.
        ran.update(
            Site(path, line) for one in plain_imports(repo, path) if one.is_static for line in one.lines
        )
    return (site for site in ran if site.line in recording.lines.get(site.path, ()))


def _calling_doubles(repo: Repo, names: set[str], sites: set[Site]) -> Iterator[Site]:
    """Yield the lines that name a member which some test replaces. They may have run without the package."""
    lines = cache(lambda path: repo.text(path).split("\n"))
    for site in sites if names else ():
        with contextlib.suppress(Unreadable):
            line = "".join(lines(site.path)[site.line - 1 : site.line])
            if any(name in names and (dot or call) for dot, name, call in _WORD.findall(line)):
                yield site
