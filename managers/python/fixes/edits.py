"""Turns a proven rename or move into an edit, where the line has the plain form that makes it safe."""

import re

from depbump.records.findings import Edit

from ..code.model.definitions import Event, Module
from ..code.rules.change import Change


def edits(change: Change, event: Event, module: Module) -> list[Edit]:
    if not (change.renamed or change.moved) or not module.path.endswith(".py"):
        return []
    places = event.arguments.places if event.arguments else {}
    number, offset = places.get(change.keyword, (event.line, event.column))
    line = module.text.split("\n", number)[number - 1]
    column = len(line.encode()[:offset].decode(errors="ignore"))
    if change.moved:
        return _module_moved(change, event, module, number, line)
    old = change.keyword or event.name
    if not re.match(rf"{re.escape(old)}\b", line[column:]) or (change.keyword and old not in places):
        return []
    if event.kind == "from":  # the rest of the file keeps the name that it knows
        has_alias = re.match(r"\s+as\b", line[column + len(old) :])
        return [Edit(module.path, number, column, old, change.renamed + ("" if has_alias else f" as {old}"))]
    is_attribute = event.kind == "read" and line[:column].endswith(".")
    return [Edit(module.path, number, column, old, change.renamed)] if change.keyword or is_attribute else []


def _module_moved(change: Change, event: Event, module: Module, number: int, line: str) -> list[Edit]:
    match = (
        re.match(rf"\s*from ({re.escape(change.subject)}) import\b", line) if event.kind == "import" else None
    )
    return [Edit(module.path, number, match.start(1), match[1], change.moved)] if match else []


def split_import(module: Module, number: int, homes: dict[str, str]) -> list[Edit]:
    """Rewrites an import of one line, some of whose names have new homes."""
    line = module.text.split("\n", number)[number - 1]
    match = re.fullmatch(r"(\s*)(from ([\w.]+) import \(?([\w ,]*\w),?\)?)\s*(?:#.*)?", line)
    if not match or line.count("(") != line.count(")") or not module.path.endswith(".py"):
        return []
    taken: dict[str, list[str]] = {}
    for name in map(str.strip, match[4].split(",")):
        taken.setdefault(homes.get(name.partition(" ")[0], match[3]), []).append(name)
    statements = (f"from {home} import {', '.join(names)}" for home, names in taken.items())
    return [Edit(module.path, number, match.start(2), match[2], f"\n{match[1]}".join(statements))]
