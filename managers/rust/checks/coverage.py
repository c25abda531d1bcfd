"""Tells which Rust files were compiled, and which lines ran where LLVM's tools are at hand."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from depbump.api.checking import Recording
from depbump.records.errors import DepbumpError, Unreadable
from depbump.records.findings import Site
from depbump.system import programs
from depbump.system.repo import Repo

_CONDITION = re.compile(r"#!?\[cfg\((?!test\))")
_TEST_PROGRAM = re.compile(r"(?m)^ +Running .*\((.+)\)$")
SECONDS = 600


def prepare(recording: Recording) -> dict[str, str]:
    """Have the workspace's own crates instrumented. RUSTFLAGS would rebuild every dependency."""
    if os.name == "nt" or recording.role not in ("tests", "configured") or not _llvm_tools(recording):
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
    for path in recording.lines:
        parts = path.split("/")  # rustc names them from the workspace's root, which may lie below the repo's
        depths = range(len(Path(recording.project.root).parts) + 1)
        with contextlib.suppress(Unreadable):
            is_read = any(os.path.join(*parts[depth:]) in read for depth in depths if parts[depth:])
            if is_read and not _CONDITION.search(repo.text(path)):
                yield path


def lines_that_ran(recording: Recording, output: str) -> set[Site] | None:
    """Return the watched lines that the tests ran, or None if that cannot be seen."""
    tools, profiles = _llvm_tools(recording), list(map(str, recording.folder.glob("*.profraw")))
    if not tools or not profiles:
        return None
    merged = str(recording.folder / "merged.profdata")
    objects = [word for program in _TEST_PROGRAM.findall(output) for word in ("--object", program)]
    _ask(recording, str(tools / "llvm-profdata"), "merge", "--sparse", "-o", merged, *profiles)
    listing = _ask(
        recording, str(tools / "llvm-cov"), "export", "--format=lcov", "--instr-profile", merged, *objects
    )
    ran, repo = set[Site](), Repo(recording.root)
    for file, records in re.findall(r"(?ms)^SF:(.*?)$(.*?)^end_of_record", listing):
        path = os.path.relpath(file, recording.root).replace(os.sep, "/")
        hit = {int(line) for line in re.findall(r"(?m)^DA:(\d+),[1-9]", records)}
        if hit and path in recording.lines:
            rows = repo.text(path).split("\n")
            hit.update(number for number, row in enumerate(rows, 1) if re.match(r"(pub )?use ", row))
            ran.update(Site(path, line) for line in recording.lines[path] if line in hit)
    return ran


def _llvm_tools(recording: Recording) -> Path | None:
    """Return the folder of an llvm-cov of the compiler's own major of LLVM, or None."""
    major = re.search(r"LLVM version: (\d+)", _ask(recording, "rustc", "-vV"))
    folders = [Path(_ask(recording, "rustc", "--print", "target-libdir").strip()).parent / "bin"]
    with contextlib.suppress(programs.Missing):
        folders.append(Path(programs.find("llvm-cov", recording.root, recording.variables)).parent)
    for folder in folders if major else []:
        if major and f"version {major[1]}." in _ask(recording, str(folder / "llvm-cov"), "--version"):
            return folder
    return None


def _ask(recording: Recording, *argv: str) -> str:
    """Return what a program prints, or nothing if it cannot be run."""
    try:
        done = programs.run(argv, recording.root / recording.project.root, recording.variables, SECONDS)
    except DepbumpError:
        return ""
    return done.stdout.decode(errors="replace")
