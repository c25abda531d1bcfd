"""Turns a new specifier into an edit of the file that holds the old one."""

import contextlib
import json
import re

from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit

from ...common.shapes import table, yaml
from ..workspaces import Place, Tree


def edit(tree: Tree, place: Place, new: str) -> Edit:
    if not place.path.lower().endswith(".json"):
        found = _in_yaml(tree.files.text(place.path), place, new)
    elif literal := tree.manifest(place.path).literals.get(place.keys):
        found = Edit(place.path, literal.line, literal.column, literal.text, json.dumps(new)[1:-1])
    else:
        found = None
    if not found:
        raise DepbumpError(f"{place.path}: the version of {place.keys[-1]} cannot be found. Edit it by hand.")
    return found


def _in_yaml(text: str, place: Place, new: str) -> Edit | None:
    """Return the edit in a YAML file. The parser judges each occurrence, which settles the quoting."""
    for match in re.finditer(rf"(?<![^\s'\":]){re.escape(place.text)}(?![^\s'\",}}])", text):
        start = match.start()
        for written in new, f"'{new}'":
            with contextlib.suppress(ValueError):
                changed = yaml(text[:start] + written + text[match.end() :])
                if table(changed, *place.keys[:-1]).get(place.keys[-1]) == new:
                    column = start - text.rfind("\n", 0, start) - 1
                    return Edit(place.path, text.count("\n", 0, start) + 1, column, place.text, written)
    return None
