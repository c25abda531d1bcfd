"""Tells which Rust files were compiled, and which lines ran."""

import contextlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from depbump.api.checking import Recording
from depbump.records.errors import DepbumpError, Unreadable
from depbump.records.findings import Site
from depbump.system import programs
from depbump.system.repo import Repo

from ...common import syntax
from ...common.paths import upwards
from . import profiles

_CONDITION = re.compile(r"#!?\[cfg\((?!test\))")
_TEST_PROGRAM = re.compile(r"(?m)^ +Running .*\((.+)\)$")
_CALL = re.compile(rb"\w\s*[(!]|::")
SECONDS = 600
Hits = dict[str, set[int]]
"""The lines that ran, by their files."""


def prepare(recording: Recording) -> dict[str, str]:
    """Have the workspace's own crates instrumented. RUSTFLAGS would rebuild every dependency."""
    if recording.role not in ("tests", "configured") or not _can_record(recording):
        return {}
    wrapper = Path(f"{recording.scratch}-rustc")
    if not wrapper.exists():
        wrapper.write_text('#!/bin/sh\nexec "$@" -C instrument-coverage\n')
        wrapper.chmod(0o755)
    return {
        "RUSTC_WORKSPACE_WRAPPER": str(wrapper),
        "LLVM_PROFILE_FILE": str(recording.folder / "%p-%m.profraw"),
    }


def compiled_files(recording: Recording) -> Iterator[str]:
    """Yield the watched files that rustc read, except those of which a condition may hide a part."""
    target, repo = Path(recording.variables["CARGO_TARGET_DIR"]), Repo(recording.root)
    read = {
        os.path.normpath(line.removesuffix(":").replace("\\ ", " "))
        for listing in target.glob("*/deps/*.d")
        for line in listing.read_text(errors="replace").splitlines()
        if line.endswith(".rs:")
    }
    # rustc names them from the workspace's root, which may lie below the repo's.
    top = os.path.dirname(recording.project.lock or recording.project.manifest)
    tops = [top] if recording.project.lock else upwards(top)
    for path in recording.lines:
        names = {str(recording.root / path), *(os.path.relpath(path, top or ".") for top in tops)}
        with contextlib.suppress(Unreadable):
            if not read.isdisjoint(names) and not _CONDITION.search(repo.text(path)):
                yield path


def lines_that_ran(recording: Recording, output: str) -> set[Site] | None:
    """Return the watched lines that the tests ran, or None if that cannot be seen."""
    raw, folder = list(recording.folder.glob("*.profraw")), recording.root / recording.project.root
    built = Path(recording.variables["CARGO_TARGET_DIR"]).glob("*/*")  # tests may start the crate's programs
    tested = [folder / name for name in _TEST_PROGRAM.findall(output)]
    tested += [path for path in built if path.is_file() and not path.suffix and os.access(path, os.X_OK)]
    regions = profiles.regions(tested, raw) if raw else None
    hits = _by_regions(recording, regions) if regions else _by_llvm_cov(recording, tested, raw)
    if hits is None:
        return None
    ran, repo = set[Site](), Repo(recording.root)
    for path, hit in hits.items():
        if hit and path in recording.lines:
            rows = repo.text(path).split("\n")
            hit.update(number for number, row in enumerate(rows, 1) if re.match(r"(pub )?use ", row))
            hit -= _meant_to_panic(rows)
            ran.update(Site(path, line) for line in recording.lines[path] if line in hit)
    return ran


def _meant_to_panic(rows: list[str]) -> set[int]:
    """Return the lines of `should_panic` tests. Any failure passes them, and counters miss where one ends."""
    if not any("should_panic" in row for row in rows):
        return set()
    lines: set[int] = set()
    for node in syntax.walk(syntax.parse("rust", "\n".join(rows))):
        if node.type == "attribute_item" and "should_panic" in syntax.text(node):
            test: Node | None = node
            while test and test.type != "function_item":
                test = test.next_sibling
            lines.update(range(syntax.line(node), (test or node).end_point[0] + 2))
    return lines


def _by_regions(recording: Recording, regions: dict[profiles.Region, bool]) -> Hits:
    """Return the lines on which something ran, and no call was left out."""
    paths = {file: _relative(recording, file) for file in {region.file for region in regions}}
    rows = {
        path: (recording.root / path).read_bytes().split(b"\n")
        for path in {*paths.values()} & {*recording.lines}
    }
    ran: Hits = defaultdict(set)
    missed: Hits = defaultdict(set)
    for region, has_run in regions.items():
        path = paths[region.file]
        for line, row in enumerate(
            rows.get(path, [])[region.first_line - 1 : region.last_line], region.first_line
        ):
            start = region.start - 1 if line == region.first_line else 0
            end = region.end - 1 if line == region.last_line else len(row)
            if has_run or _CALL.search(row[start:end]):
                (ran if has_run else missed)[path].add(line)
    return {path: lines - missed[path] for path, lines in ran.items()}


def _by_llvm_cov(recording: Recording, tested: list[Path], raw: list[Path]) -> Hits | None:
    if not raw or not (tools := _llvm_tools(recording)):
        return None
    merged = str(recording.folder / "merged.profdata")
    objects = [word for program in tested for word in ("--object", str(program))]
    _output_of(recording, str(tools / "llvm-profdata"), "merge", "--sparse", "-o", merged, *map(str, raw))
    listing = _output_of(
        recording, str(tools / "llvm-cov"), "export", "--format=lcov", "--instr-profile", merged, *objects
    )
    return {
        _relative(recording, file): {int(line) for line in re.findall(r"(?m)^DA:(\d+),[1-9]", records)}
        for file, records in re.findall(r"(?ms)^SF:(.*?)$(.*?)^end_of_record", listing)
    }


def _relative(recording: Recording, file: str) -> str:
    return os.path.relpath(file, recording.root).replace(os.sep, "/")


def _can_record(recording: Recording) -> bool:
    if sys.platform != "linux":
        return os.name != "nt" and bool(_llvm_tools(recording))
    return any(_libraries(recording).glob("libprofiler_builtins*"))


def _libraries(recording: Recording) -> Path:
    return Path(_output_of(recording, "rustc", "--print", "target-libdir").strip())


def _llvm_tools(recording: Recording) -> Path | None:
    """Return the folder of an llvm-cov of the compiler's own major of LLVM, or None."""
    major = re.search(r"LLVM version: (\d+)", _output_of(recording, "rustc", "-vV"))
    folders = [_libraries(recording).parent / "bin"]
    with contextlib.suppress(programs.Missing):
        folders.append(Path(programs.find("llvm-cov", recording.root, recording.variables)).parent)
    for folder in folders if major else []:
        if major and f"version {major[1]}." in _output_of(recording, str(folder / "llvm-cov"), "--version"):
            return folder
    return None


def _output_of(recording: Recording, *argv: str) -> str:
    """Return what a program prints, or nothing if it cannot be run."""
    try:
        done = programs.run(argv, recording.root / recording.project.root, recording.variables, SECONDS)
    except DepbumpError:
        return ""
    return done.stdout.decode(errors="replace")
