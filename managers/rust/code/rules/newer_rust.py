"""Finds code that the project's Rust cannot build, in a release that has no `rust-version`."""

import re
from collections.abc import Iterator

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation

from ....analysis.observations import Change
from ...versions import VERSIONS
from ..model.crates import Crate
from ..model.index import library_files
from ..model.tokens import is_string, tokens_of

_EDITIONS = {"2018": 31, "2021": 56, "2024": 85}
_SYNTAX = (
    (65, "`let` with `else`", re.compile(r"[;{}] let [^;{}=]{1,200}= [^;{}]{1,400} else \{")),
    (79, "a `const` block", re.compile(r"[=(\[,] const \{")),
    (82, "`&raw`", re.compile(r"& raw (const|mut) ")),
    (82, "`unsafe extern`", re.compile(r"\bunsafe extern (\S+ )?\{|# \[ unsafe \(")),
    (85, "an async closure", re.compile(r"\basync (move )?\|")),
    (88, "`let` in a chain of conditions", re.compile(r"&& let ")),
)
Need = tuple[int, str, str]
"""A minor of Rust 1, what needs it, and its file."""


def newer_rust(request: AnalysisRequest, old: Crate, new: Crate) -> Iterator[Observation]:
    """Yield what the release newly needs of Rust, if the project says that it builds with less."""
    runtime, package = request.project.runtime, new.manifest.package
    if not runtime or not package or package.rust_version:
        return
    if unmet := [need for need in _needs(new, old) if not VERSIONS.supports(runtime, f"1.{need[0]}")]:
        minor, what, file = max(unmet)
        if all(need[0] < minor for need in _needs(old, None)):
            predicate = f"now has {what}, which needs Rust 1.{minor}. The project builds with {runtime}"
            change = Change("newer-rust", "runtime-needed", "likely", predicate)
            yield change.observed("rust", new.package, new.cite(file), [request.dependency.site])


def _needs(crate: Crate, earlier: Crate | None) -> Iterator[Need]:
    """Yield what the manifest needs, and the files that an `earlier` release does not have as they are."""
    edition = str(crate.manifest.edition)
    yield _EDITIONS.get(edition, 0), f"edition {edition}", "Cargo.toml"
    for file in library_files(crate):
        if not earlier or file not in earlier.files or earlier.checksum(file) != crate.checksum(file):
            code = " ".join('""' if is_string(one) else one for one in tokens_of(crate.sources.text(file)))
            yield from ((minor, what, file) for minor, what, pattern in _SYNTAX if pattern.search(code))
