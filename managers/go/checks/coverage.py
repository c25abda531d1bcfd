"""Tells which lines of a Go module ran, from its coverage profile and the tests that passed."""

import contextlib
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from depbump.api.checking import Recording
from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.repo import Repo

from ...common import syntax

_BLOCK = re.compile(r"(?m)^(.+):(\d+)\.(\d+),(\d+)\.(\d+) \d+ (\d+)$")
Position = tuple[int, int]


def lines_of_profile(recording: Recording) -> Iterator[Site]:
    """Yield the watched lines that ran outside the test files."""
    profile, project = recording.folder / "profile", recording.project
    blocks: dict[str, dict[tuple[Position, Position], bool]] = defaultdict(dict)
    for name, *numbers in _BLOCK.findall(profile.read_text(errors="replace") if profile.exists() else ""):
        line, column, last_line, last_column, hits = map(int, numbers)
        known = blocks[posixpath.join(project.root, name.removeprefix(f"{project.name}/"))]
        span = (line, column), (last_line, last_column)
        known[span] = known.get(span, False) or hits > 0  # each package's tests list every block
    started = {posixpath.dirname(path) for path, spans in blocks.items() if any(spans.values())}
    repo = Repo(recording.root)
    for path, lines in recording.lines.items():
        if path not in blocks or posixpath.dirname(path) not in started:
            continue
        rows = repo.text(path).split("\n")
        for line in (line for line in lines if line <= len(rows)):
            start = line, len(rows[line - 1]) - len(rows[line - 1].lstrip()) + 1
            around = [hit for (first, last), hit in blocks[path].items() if first <= start < last]
            within = [hit for (first, last), hit in blocks[path].items() if first[0] == line]
            whole = [hit for (first, last), hit in blocks[path].items() if first[0] == line == last[0]]
            # A line in no block is a declaration, which takes effect as the package starts.
            is_declaration = not (around or within) and _is_declaration(rows, line)
            if is_declaration or (all(whole) and any(around or within)):
                yield Site(path, line)


def _is_declaration(rows: list[str], line: int) -> bool:
    opening = next(
        (row for row in reversed(rows[:line]) if re.match(r"(func|import|var|const|type)\b", row)), ""
    )
    return not opening.startswith("func")


def lines_of_tests(recording: Recording, passed: set[str]) -> Iterator[Site]:
    """Yield the watched lines that a passing test must have run. Go measures no coverage in test files."""
    repo = Repo(recording.root)
    for path, lines in recording.lines.items():
        if passed and path.endswith("_test.go"):
            with contextlib.suppress(Unreadable):
                ran = _certain_lines(repo.text(path), passed)
                yield from (Site(path, line) for line in lines if line in ran)


def _certain_lines(text: str, passed: set[str]) -> set[int]:
    """Return the imports, and the lines of the passed tests that are in no branch or closure."""
    root, lines = syntax.parse("go", text), set[int]()
    stack = [
        node
        for node in root.children
        if node.type == "function_declaration" and syntax.text(syntax.child(node, "name")) in passed
    ]
    if stack:
        stack += [node for node in root.children if node.type == "import_declaration"]
    while stack:
        node = stack.pop()
        call = node.parent.parent if node.parent else None
        is_subtest = call is not None and syntax.text(syntax.child(call, "function")).endswith(".Run")
        if node.type.endswith("_case") or (node.type == "func_literal" and not is_subtest):
            continue
        if not node.child_count:
            lines.add(syntax.line(node))
        branches = [syntax.child(node, field) for field in ("consequence", "alternative")]
        stack += [child for child in node.children if child not in branches]
    return lines
