"""Finds a crate's modules, and parses only the files that lead to those that are asked for."""

import re
from collections.abc import Collection, Iterator

from depbump.system.workers import once

from ....common.syntax import child
from .crates import Crate
from .items import Item, Scope

_STATES_PATH = re.compile(r'(path\s*=|include!\s*\()\s*"')


@once
def root_scope(crate: Crate) -> Scope:
    return Scope(crate, crate.file, crate.tree(crate.file if crate.file in crate.files else None), None)


@once
def root_item(crate: Crate) -> Item:
    return Item("module", crate.name, root_scope(crate).node, root_scope(crate))


def modules_in(crate: Crate, wanted: Collection[str], usual: bool = False) -> Iterator[Scope]:
    """Yield the modules in these files. Other files are parsed only if they lead to one."""
    folders = {file[:end] for file in wanted for end, mark in enumerate(file) if mark == "/"}
    todo = [root_scope(crate)]
    for scope in todo:
        if scope.file in wanted:
            yield scope
        todo += scope.parts
        for item, file in _children(crate, scope):
            folder = file and file.removesuffix(".rs").removesuffix("/mod")
            leads = not file or file in wanted or folder in folders or _is_irregular(crate, file, item)
            if leads and not (usual and crate.is_off_platform(item.gates)):
                todo.append(item.module)


@once
def modules_mentioning(crate: Crate, word: str, usual: bool = False) -> list[Scope]:
    """Return the modules whose files hold a word. `usual` leaves out those of other platforms."""
    whole = re.compile(rf"{re.escape(word)}\b")
    return list(
        modules_in(crate, {file for file, source in crate.texts.items() if whole.search(source)}, usual)
    )


def items_named(crate: Crate, name: str, usual: bool) -> list[Item]:
    """Return the items of this name, in whichever module."""
    return [
        item
        for scope in modules_mentioning(crate, name, usual)
        for item in scope.items.get(name, [])
        if item.scope is scope
    ]


def macros_named(crate: Crate, name: str) -> list[Item]:
    """Return the `macro_rules!` of this name, in whichever module."""
    scopes = modules_in(crate, files) if (files := crate.macro_files.get(name)) else []
    return [item for scope in scopes for item in scope.items.get(name, []) if item.kind == "macro"]


@once
def _children(crate: Crate, scope: Scope) -> list[tuple[Item, str | None]]:
    declared = (
        item
        for items in scope.items.values()
        for item in items
        if item.kind == "module" and item.scope is scope
    )
    return [
        (item, None if child(item.node, "body") else scope.file_of(item))
        for item in declared
        if not (crate.published and "test" in item.gates)
    ]


@once
def _is_irregular(crate: Crate, file: str, item: Item) -> bool:
    """Return whether its modules may lie outside its own folder."""
    return bool(item.attribute("path|cfg_attr") or _STATES_PATH.search(crate.sources.text(file)))
