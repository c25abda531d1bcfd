"""What the standard library had before the oldest Python that typeshed still covers."""

import ast
from contextlib import suppress
from pathlib import Path

from stdlibs import KNOWN_VERSIONS, stdlib_module_names
from typeshed_client import get_search_context
from typeshed_client.finder import ModulePath
from typeshed_client.parser import InvalidStub, parse_ast

from depbump.system.files import Files
from depbump.system.workers import once

from .typeshed import OLDEST

RELEASE = "typeshed-client", "2.0.5"
"""A release whose stubs tell Python 3.6 to 3.10 apart."""
PYTHON_2 = -1
"""Stands for it among the minors of Python 3."""


def top_modules(minor: int) -> frozenset[str]:
    version = "2.7" if minor == PYTHON_2 else f"3.{minor}"
    return stdlib_module_names(version if version in KNOWN_VERSIONS else "3")


class FormerStubs:
    """The stubs of `RELEASE`. Without its archive they are empty."""

    def __init__(self, archive: Files | None) -> None:
        self.archive = archive

    def left_in(self, name: str, minors: range) -> int | None:
        """Return the first of these minors that lacks a name or a member which the one before had."""
        module = name.rpartition(".")[0]
        for each in module, module.rpartition(".")[0]:
            if name in self.names(each, minors.start - 1):
                early = range(minors.start, min(minors.stop, OLDEST + 1))
                return next((minor for minor in early if name not in self.names(each, minor)), None)
        return None

    @once
    def names(self, module: str, minor: int) -> set[str]:
        """Return the full names of what a module defines, and of its classes' own members."""
        stem = f"typeshed_client/typeshed/{module.replace('.', '/')}"
        for path in f"{stem}.pyi", f"{stem}/__init__.pyi":
            if self.archive and minor <= OLDEST and path in self.archive:
                context = get_search_context(search_path=[], version=(3, minor), platform="linux")
                with suppress(SyntaxError, ValueError, InvalidStub):
                    tree, place = ast.parse(self.archive.text(path)), ModulePath(tuple(module.split(".")))
                    found = parse_ast(tree, context, place, file_path=Path(path), is_init="__init__" in path)
                    own = {f"{module}.{name}": one for name, one in found.items() if one.is_exported}
                    return {*own, *(f"{at}.{one}" for at in own for one in own[at].child_nodes or ())}
        return set()
