"""Finds what a repo's tests put a double in place of."""

import re
from collections.abc import Iterator
from contextlib import suppress

from depbump.records.errors import Unreadable
from depbump.system.files import Files
from depbump.system.workers import once

_TEST = re.compile(r"(?i)(test|spec|mock|setup).*\.[cm]?[jt]sx?$")
_ANY_DOUBLE = re.compile(r"(?i)(mock\w*|mock\.\w+|spy(On)?|stub|replace\w*|proxyquire|\.fn)\(")
_MODULE = re.compile(
    r"""\b(?:(?:jest|vi)\.(?:do|unstable_)?[mM]ock(?:Module)?|mock\.module)\(\s*["'`]([^"'`]+)"""
)
_MEMBER = re.compile(
    r"\b(?:spyOn|stub|replace(?:Property|Getter)?|mock\.(?:method|getter|property))"
    r"""\(\s*(?!(?:console|process|Date|Math)\b)[^,\s][^,\n]{0,100},\s*["'`]([\w$]+)["'`]"""
)
"""As Jest, Vitest, Jasmine, Sinon and Node write it."""
_ASSIGNED = re.compile(
    r"\.(?<!this\.)(?<!exports\.)(?<!module\.)([\w$]++) = "
    r"(?:(?:jest|vi|sinon|mock|jasmine)\.|async\b|function\b|(?:\([^()]*+\)|\w++) =>)"
)
"""A member that is given a function."""


class Tests:
    def __init__(self, files: Files) -> None:
        self.files = files

    @once
    def with_doubles(self) -> list[tuple[str, str]]:
        """Return the path and the code of each test or helper that may replace a module or a member."""
        found = []
        for path in filter(_TEST.search, self.files.names):
            with suppress(Unreadable):
                code = self.files.text(path)
                if "__mocks__/" in path or _ANY_DOUBLE.search(code) or _ASSIGNED.search(code):
                    found.append((path, code))
        return found

    def mocked_modules(self) -> Iterator[str]:
        for path, code in self.with_doubles():
            if "__mocks__/" in path:
                yield path.rpartition("__mocks__/")[2].rpartition(".")[0]
            yield from _MODULE.findall(code)

    def replaced_members(self) -> set[str]:
        return {
            name
            for _, code in self.with_doubles()
            for name in _MEMBER.findall(code) + _ASSIGNED.findall(code)
        }
