"""Which operating systems build a file. The processor is taken to be amd64, with no tags set."""

import functools
import posixpath
import re

SYSTEMS = tuple(
    "linux darwin windows freebsd openbsd netbsd dragonfly solaris illumos aix android ios js wasip1 plan9"
    " zos".split()
)
USUAL = SYSTEMS[0]
_OTHER_PROCESSORS = frozenset(
    "386 arm arm64 loong64 mips mips64 mips64le mipsle ppc ppc64 ppc64le riscv64 s390x sparc64 wasm".split()
)
_NOT_UNIX = "windows", "js", "wasip1", "plan9", "zos"


def name_suits(path: str, system: str) -> bool:
    suffixes = posixpath.basename(path).removesuffix(".go").removesuffix("_test").split("_")[1:][-2:]
    return all(one == system or not (one in SYSTEMS or one in _OTHER_PROCESSORS) for one in suffixes)


@functools.cache
def constraint_holds(constraint: str, system: str) -> bool:
    """Evaluates a `go:build` expression, innermost brackets first."""
    tags = {system, "amd64", "cgo", "gc", *["unix"] * (system not in _NOT_UNIX)}

    def flat(text: str) -> str:
        alternatives = (alternative.split("&&") for alternative in text.split("||"))
        return "gc" if any(all(map(is_set, terms)) for terms in alternatives) else "off"

    def is_set(term: str) -> bool:
        tag = term.strip("! \t")
        return (tag in tags or tag.startswith("go1.")) != bool(term.count("!") % 2)

    count = 1
    while count:
        constraint, count = re.subn(r"\(([^()]*)\)", lambda group: flat(group[1]), constraint)
    return not constraint or flat(constraint) == "gc"
