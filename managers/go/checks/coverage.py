"""Tells which lines of a Go module ran, by building the watched files with probes in them.

Go's own coverage leaves out test files, and counts the right side of `&&` as run with its left. The
probes reach the compiler through `-overlay`, so the files stay as they are, and so do their line numbers.
"""

import contextlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from depbump.api.checking import Recording
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.repo import Repo

from ...common import syntax
from ..sources import Source, field_text, is_damaged

_IMPORTS = '; import (depbumpOS "os"; depbumpSync "sync")'
_RECORDER = """
var {name}Seen [{count}]depbumpSync.Once
func init() {{ {name}(0, "0") }}
func {name}(number int, suffix string) int {{
    {name}Seen[number].Do(func() {{ _ = depbumpOS.Mkdir({prefix}+suffix, 0700) }})
    return 0
}}
"""


def overlay(recording: Recording) -> Path:
    """Write the watched files with their probes, and return the list that `-overlay` takes."""
    replaced: dict[str, str] = {}
    for file in _probed_files(recording):
        file.copy.write_bytes(file.code)
        original = recording.root / file.path
        replaced |= dict.fromkeys([str(original), os.path.realpath(original)], str(file.copy))
    listing = recording.folder / "overlay.json"
    listing.write_text(json.dumps({"Replace": replaced}))
    return listing


def lines_that_ran(recording: Recording) -> set[Site]:
    """Return the watched lines all of whose code ran."""
    files, marks = list(_probed_files(recording)), set(os.listdir(recording.folder))
    if not all(file.copy.name in marks and file.copy.read_bytes() == file.code for file in files):
        return set()  # the check rewrote a file, as `go generate` does, and the overlay hid that
    return {
        Site(file.path, line)
        for file in files
        for line in recording.lines[file.path]
        if all(f"{file.copy.name}-{probe}" in marks for probe in file.probes.get(line, [0]))
    }


def _probed_files(recording: Recording) -> Iterator["_ProbedFile"]:
    repo = Repo(recording.root)
    for number, path in enumerate(sorted(path for path in recording.lines if path.endswith(".go"))):
        with contextlib.suppress(Unreadable):
            source = Source(path, repo.text(path))
            if source.package and not is_damaged(source.root):
                yield _ProbedFile(source, set(recording.lines[path]), recording.folder / f"depbump{number}")


class _ProbedFile:
    """One file, with a probe for each stretch of code that has a name on a watched line.

    A probe makes a folder when it is first passed. Probe 0 fires as the package starts, and stands for
    the declarations.
    """

    def __init__(self, source: Source, lines: set[int], copy: Path) -> None:
        self.path, self.copy = source.path, copy
        self.probes: dict[int, set[int]] = defaultdict(set)
        """By line."""
        numbers = {source.root: 0}
        for node in syntax.walk(source.root):
            if not node.child_count and not node.is_extra and node.is_named and syntax.line(node) in lines:
                self.probes[syntax.line(node)].add(numbers.setdefault(_stretch(node), len(numbers)))
        clause = next(one for one in source.root.children if one.type == "package_clause")
        insertions = [(clause.end_byte, _IMPORTS)]
        for node, number in list(numbers.items())[1:]:
            insertions += _insertions(node, f'{copy.name}({number}, "{number}")')
        code, pieces, start = source.text.encode(), list[bytes](), 0
        for place, text in sorted(insertions, key=lambda one: one[0]):
            pieces += code[start:place], text.encode()
            start = place
        prefix = json.dumps(f"{copy}-", ensure_ascii=False)
        recorder = _RECORDER.format(name=copy.name, count=len(numbers), prefix=prefix)
        self.code = b"".join([*pieces, code[start:], recorder.encode()])


def _stretch(node: Node) -> Node:
    """Return the innermost code around a node that can be skipped. A body stands for its heading."""
    operand = None
    while parent := node.parent:
        if parent.type == "statement_list":
            return operand or node
        if parent.type == "const_spec":
            operand = None  # a constant cannot hold a probe
        elif node == syntax.child(parent, "right") and field_text(parent, "operator") in ("&&", "||"):
            operand = operand or node
        elif node.type == "if_statement" and node == syntax.child(parent, "alternative"):
            return operand or syntax.child(node, "condition") or node
        elif node == syntax.child(parent, "update"):
            return operand or syntax.child(parent.parent or parent, "body") or node
        elif parent.type.endswith("_case"):
            return operand or parent
        elif parent.type in ("function_declaration", "method_declaration"):
            return syntax.child(parent, "body") or parent.parent or parent
        node = parent
    return operand or node


def _insertions(node: Node, probe: str) -> list[tuple[int, str]]:
    """Return the text to put at offsets in bytes, so that the probe fires when the stretch starts."""
    if node.parent and node.parent.type == "statement_list":
        return [(node.start_byte, f"{probe}; ")]
    if node.type == "block" or node.type.endswith("_case"):
        opening = next(one for one in node.children if one.type in ("{", ":"))
        return [(opening.end_byte, f" {probe}; ")]
    return [(node.start_byte, f"({probe} == 0 && "), (node.end_byte, ")")]
