"""Finds the comments that have a compiler or a test runner load a package."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from depbump.records.findings import Site

from ..resolution import split

_FORMS = {
    '<reference types="': ("{}", "@types/{}"),
    "<reference types='": ("{}", "@types/{}"),
    "@jsxImportSource ": ("{}",),
    "@jest-environment ": ("{}", "jest-environment-{}"),
    "@vitest-environment ": ("{}", "vitest-environment-{}"),
}
"""What stands before the name, and the packages that the name may stand for."""


class Directive(NamedTuple):
    package: str
    site: Site
    is_for_types: bool


def directives(path: str, code: str) -> Iterator[Directive]:
    for lead, spellings in _FORMS.items():
        for number, line in enumerate(code.split("\n") if lead in code else (), 1):
            if named := re.match(r" *([\w@][\w@./-]*)", line.partition(lead)[2]):
                for spelling in spellings:
                    yield Directive(spelling.format(split(named[1])[0]), Site(path, number), lead[0] == "<")
