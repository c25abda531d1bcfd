"""Tells which operating systems, processors and build tags include a file."""

import functools
import posixpath
import re
from collections.abc import Hashable
from itertools import combinations

SYSTEMS = tuple(
    "linux darwin windows freebsd openbsd netbsd dragonfly solaris illumos aix android ios js wasip1 plan9"
    " zos".split()
)
USUAL = SYSTEMS[0]
COMMON = frozenset(SYSTEMS[:3])
_PROCESSORS = frozenset(
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc ppc64 ppc64le riscv64 s390x sparc64"
    " wasm".split()
)
_NOT_UNIX = "windows", "js", "wasip1", "plan9", "zos"
_MOST_TAGS = 6


def name_tags(path: str) -> list[str]:
    """Return the system and the processor that a file's name limits it to."""
    suffixes = posixpath.basename(path).removesuffix(".go").removesuffix("_test").split("_")[1:][-2:]
    if suffixes[1:] and suffixes[0] in SYSTEMS and suffixes[1] in _PROCESSORS:
        return suffixes
    return [one for one in suffixes[-1:] if one in SYSTEMS or one in _PROCESSORS]


def name_suits(path: str, system: str) -> bool:
    return all(tag in (system, "amd64") for tag in name_tags(path))


@functools.cache
def constraint_holds(constraint: str, system: str, tags: tuple[str, ...] | None = None) -> bool:
    """Evaluate a `go:build` expression. With no `tags`, it is for amd64 with the newest Go."""
    chosen = ("amd64", "cgo", "gc", *re.findall(r"go1\.\d+", constraint)) if tags is None else tags
    are_set = {"TRUE", system, "" if system in _NOT_UNIX else "unix", *chosen}

    def flat(text: str) -> str:
        alternatives = (alternative.split("&&") for alternative in text.split("||"))
        return "TRUE" if any(all(map(holds, terms)) for terms in alternatives) else "FALSE"

    def holds(term: str) -> bool:
        return (term.strip("! \t") in are_set) != bool(term.count("!") % 2)

    count = 1
    while count:
        constraint, count = re.subn(r"\(([^()]*)\)", lambda group: flat(group[1]), constraint)
    return not constraint or flat(constraint) == "TRUE"


@functools.cache
def builds(constraint: str, systems: frozenset[str]) -> frozenset[Hashable]:
    """Return the builds for these systems that meet a constraint, whichever way it is spelled."""
    tags = sorted(set(re.findall(r"[\w.]+", constraint)) - {*SYSTEMS, "unix"})
    if len(tags) > _MOST_TAGS:
        return frozenset([constraint])
    choices = [choice for size in range(len(tags) + 1) for choice in combinations(tags, size)]
    return frozenset(
        (system, choice, *tags)
        for system in systems
        for choice in choices
        if constraint_holds(constraint, system, choice)
    )
