"""Turns a proven rename or move into an edit, where the line has the plain form that makes it safe."""

import re

from depbump.records.impact import Edit

from .definitions import Event, Module
from .pair import Change


def edits(change: Change, event: Event, module: Module) -> list[Edit]:
    if not (change.renamed or change.moved) or not module.path.endswith(".py"):
        return []
    places = event.arguments.places if event.arguments else {}
    number, offset = places.get(change.keyword, (event.line, event.column))
    line = module.text.split("\n", number)[number - 1]
    column = len(line.encode()[:offset].decode(errors="ignore"))
    if change.moved:
        return _moved(change, event, module, number, line)
    old = change.keyword or event.name
    if not re.match(rf"{re.escape(old)}\b", line[column:]) or (change.keyword and old not in places):
        return []
    if event.kind == "from":  # the rest of the file keeps the name that it knows
        has_alias = re.match(r"\s+as\b", line[column + len(old) :])
        return [Edit(module.path, number, column, old, change.renamed + ("" if has_alias else f" as {old}"))]
    is_attribute = event.kind == "read" and line[:column].endswith(".")
    return [Edit(module.path, number, column, old, change.renamed)] if change.keyword or is_attribute else []


def _moved(change: Change, event: Event, module: Module, number: int, line: str) -> list[Edit]:
    """A module's new name serves for all that is imported from it; a name's new module, only for that name."""
    if event.kind == "import" and change.subject == event.name:
        match = re.match(rf"\s*from ({re.escape(event.name)}) import\b", line)
    else:
        match = re.fullmatch(rf"\s*from ([\w.]+) import {re.escape(event.name)}(?: as \w+)?\s*(?:#.*)?", line)
    return [Edit(module.path, number, match.start(1), match[1], change.moved)] if match else []
