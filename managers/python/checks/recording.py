"""Puts the recorders into a project's environment, and reads what they wrote."""

import contextlib
import csv
import json
import os
import posixpath
import re
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from depbump.api.checking import CheckReport, Diagnostic, Recording
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.repo import Repo

from ...common import diagnostics
from ...common.events import Events, failed_imports, imported, merged, read_events
from ..versions import canonical
from . import failures, inference, isolating
from .installing import programs_folder, site_packages
from .lines import WatchedFile, is_of_build, plain_imports

TYPE_CHECKERS = frozenset(["mypy", "pyright", "basedpyright", "pyrefly", "ty"])
_STUBS = re.compile(r"types-.*|.*-stubs(-.*)?")
_OF_A_MISSING_NAME = {"AttributeError", "ImportError", "ModuleNotFoundError"}
_START = "import sys; sys.version_info >= (3, 7) and __import__('_depbump_recorder')\n"


def prepare(recording: Recording) -> dict[str, str]:
    packages = site_packages(recording.scratch)
    if packages and not (packages / "_depbump_recorder.pth").exists():
        isolating.isolate(recording, packages)
        _install_recorders(packages)
        _wrap_native_programs(programs_folder(recording.scratch))
    if recording.role == "imports":
        _list_imports(recording)
    lines, stepped = {}, {}
    for path, file, numbers in _watched(recording):
        real = os.path.realpath(recording.root / path)
        lines[real] = sorted({one for number in numbers for one in file.stand_ins(number)})
        stepped[real] = list(filter(file.may_run_in_part, lines[real]))
    request = {
        "root": str(recording.root),
        "is_observed": recording.is_observed,
        "names": recording.names,
        "lines": lines,
        "stepped": stepped,
        "expects_failures": bool(lines) and _expects_failures(recording),
        "skipped": recording.skipped,
    }
    (recording.folder / "request.json").write_text(json.dumps(request))
    return {"DEPBUMP_RECORDING": str(recording.folder), "UV_NO_SYNC": "1"}


def _expects_failures(recording: Recording) -> bool:
    """Return whether a test has unittest's mark for that. Loading unittest would slow every other process."""
    repo = Repo(recording.root)
    tests = (name for name in repo.names if name.endswith(".py") and "test" in name)
    with contextlib.suppress(Unreadable):
        return any(b"expectedFailure" in repo.read(name) for name in tests)
    return True


def _list_imports(recording: Recording) -> None:
    """Write the project's imports for the probe."""
    repo, root = Repo(recording.root), recording.project.root
    paths = [
        name
        for name in repo.names
        if name.endswith(".py") and f"{name}/".startswith(posixpath.join(root, ""))
    ]
    sites: dict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for path in paths:
        for module, statement, line in plain_imports(repo, path):
            if not is_of_build(path, module):
                sites[module, statement].append((path, line))
    (recording.folder / "imports.json").write_text(json.dumps([[*key, sites[key]] for key in sorted(sites)]))


def _install_recorders(packages: Path) -> None:
    for name in "recorder", "entries", "pytest_plugin", "import_probe":
        shutil.copyfile(Path(__file__).with_name(f"{name}.py"), packages / f"_depbump_{name}.py")
    (packages / "_depbump_recorder.pth").write_text(_START)
    # An entry point reaches only this environment, while PYTEST_PLUGINS would break those that tox makes.
    (metadata := packages / "depbump_recorder-0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: depbump-recorder\nVersion: 0\n")
    (metadata / "WHEEL").write_text("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    (metadata / "RECORD").write_text("")
    (metadata / "entry_points.txt").write_text("[pytest11]\ndepbump = _depbump_pytest_plugin\n")


def _wrap_native_programs(folder: Path) -> None:
    """Make programs such as ruff, in which no Python runs, tell that they were started."""
    for program in list(folder.iterdir()) if os.name != "nt" else []:
        if program.is_symlink() or not program.is_file() or program.name.startswith(("python", "pypy")):
            continue
        with program.open("rb") as file:
            if b"\0" not in file.read(64):
                continue
        real = program.rename(program.with_name(f".{program.name}"))
        event = shlex.quote(json.dumps(["started", str(program)]))
        note = f'[ -z "$DEPBUMP_RECORDING" ] || echo {event} >> "$DEPBUMP_RECORDING/python-$$"'
        isolating.write_program(program, f'{note}\nexec {shlex.quote(str(real))} "$@"')


def _watched(recording: Recording) -> Iterator[tuple[str, WatchedFile, list[int]]]:
    repo = Repo(recording.root)
    for path, lines in recording.lines.items():
        if path.endswith(".py") or "." not in os.path.basename(path):
            with contextlib.suppress(Unreadable):
                yield path, WatchedFile(repo.text(path)), lines


def report(recording: Recording, output: str, has_passed: bool) -> CheckReport:
    if recording.role == "inference":
        return CheckReport(doubts=list(inference.doubts(recording, output)))
    events = merged(read_events(recording.folder, "python-*"))
    has_passed &= not (events["failed"] or failures.UNITTEST_FAILED.search(output))
    reached = set(_lines_that_ran(recording, events))
    warnings = "\n".join(text for [texts] in events["warnings"] for text in texts)
    found = CheckReport(
        failures=[] if has_passed else _failures(events, output),
        crash=None if has_passed else failures.crash(output),
        tests_passed=failures.tests_passed(output),
        warnings=diagnostics.deprecations(f"{warnings}\n{output}"),
        reached=reached,
        ran=imported(events) | (reached if has_passed else set()),
    )
    if recording.role not in ("imports", "install"):  # these load packages, but use none
        _add_packages(found, recording, events)
    return failures.DIALECT.add_edits(found, recording)


def _failures(events: Events, output: str) -> list[Diagnostic]:
    found = [failures.of_pytest(*fields) for fields in events["failed"]] + failed_imports(events)
    return list({one.key: one for one in found}.values()) or failures.in_output(output)


def _lines_that_ran(recording: Recording, events: Events) -> Iterator[Site]:
    scopes: dict[tuple[str, int], set[str]] = defaultdict(set)
    for path, line, scope in events["line"]:
        scopes[path, line].add(scope)
    mocked = {(path, line) for path, line in events["mocked"]}
    doubtful = {
        (path, line) for path, line, scope in events["begun"] if scope not in scopes.get((path, line), ())
    }
    raised: dict[tuple[str, int], set[tuple[str, bool]]] = defaultdict(set)
    for path, line, error, is_misuse in events["raised"]:
        raised[path, line].add((error, is_misuse))
    for path, file, lines in _watched(recording):
        real = os.path.realpath(recording.root / path)
        for line in lines:
            places = [(real, one) for one in file.stand_ins(line)]
            errors = (error for place in places for error in raised.get(place, ()))
            if not mocked.isdisjoint(places) or any(_may_be_a_break(file, line, *one) for one in errors):
                continue
            has_event = any(place in scopes for place in places)
            is_whole = (real, line) not in doubtful and file.scopes(line) <= scopes.get((real, line), set())
            if has_event and is_whole:
                yield Site(path, line)


def _may_be_a_break(file: WatchedFile, line: int, error: str, is_misuse: bool) -> bool:
    """Return whether an error that a passing check got over may be the very break that is looked for."""
    if error in _OF_A_MISSING_NAME and file.is_guarded(line):
        return False
    return is_misuse or file.catches_all(line)


def _add_packages(found: CheckReport, recording: Recording, events: Events) -> None:
    started = {os.path.normpath(path) for [path] in events["started"]}
    loaded = {os.path.normpath(path) for [paths] in events["loaded"] for path in paths}
    modules = {name for [names] in events["modules"] for name in names} - sys.stdlib_module_names
    entered = {os.path.normpath(path) for [paths] in events["entered"] for path in paths}
    for function, has_run in (one for [listed] in events["functions"] for one in listed):
        found.functions_run[function] = has_run or found.functions_run.get(function, False)
    programs = os.path.join(programs_folder(recording.scratch), "")
    for name, version, files in _installed(recording.scratch):
        found.installed[name] = version
        if not _STUBS.fullmatch(name):
            found.packages_run[name] = not entered.isdisjoint(files)
        if not started.isdisjoint(files):
            found.started.add(name)
        if not loaded.isdisjoint(files):
            found.loaded.add(name)
        elif not modules.isdisjoint(map(_top_module, files)):  # a test's stub, or a copy in the repo
            found.mocked.add(name)
        if any(file.startswith(programs) for file in files):
            found.programs.add(name)
    if found.started & TYPE_CHECKERS:
        found.loaded.update(filter(_STUBS.fullmatch, found.installed))


def _top_module(path: str) -> str:
    """Return the name of the top-level module or regular package that an installed file is, or ""."""
    found = re.search(r"site-packages[\\/](\w+)([\\/]__init__)?\.py$", path)
    return found[1] if found else ""


def _installed(scratch: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each installed package with its version and the paths of its files."""
    packages = site_packages(scratch)
    for record in packages.glob("*.dist-info/RECORD") if packages else []:
        rows = csv.reader(record.read_text(errors="replace").splitlines())
        files = [os.path.normpath(f"{packages}/{row[0]}") for row in rows if row]
        name, _, version = record.parent.stem.partition("-")
        yield canonical(name), version, files
