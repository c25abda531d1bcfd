"""Reads the edits that rustc suggests, which only its JSON messages hold."""

import contextlib
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from depbump.api.checking import Diagnostic, Recording
from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.system import programs

from ...common.suggestions import Dialect

TIMEOUT = 900
DIALECT = Dialect(
    open_import=r"(?:pub\S* )?use [\w\s:,{}*]*",
    risky=r"\b(?:unwrap\w*|expect|todo|unimplemented|transmute|allow|as [uif]\w+)\b",
)


class _Line(Struct):
    text: str
    highlight_start: int
    highlight_end: int


class _Span(Struct):
    file_name: str
    line_start: int
    column_start: int
    is_primary: bool
    text: list[_Line]
    suggested_replacement: str | None = None
    suggestion_applicability: str | None = None

    @property
    def edit(self) -> Edit:
        old = "\n".join(one.text[one.highlight_start - 1 : one.highlight_end - 1] for one in self.text)
        return Edit(
            self.file_name, self.line_start, self.column_start - 1, old, self.suggested_replacement or ""
        )


class _Message(Struct):
    level: str
    message: str
    spans: list[_Span]
    children: list["_Message"]


class _Event(Struct):
    message: _Message


def add_edits(failures: list[Diagnostic], recording: Recording, options: list[str]) -> None:
    """Check again, which only redoes what failed, and give each error the edits that go with it."""
    argv = ["cargo", "check", "--all-targets", "--keep-going", "--message-format=json", *options]
    with contextlib.suppress(DepbumpError):
        done = programs.run(argv, recording.root / recording.project.root, recording.variables, TIMEOUT)
        offers = dict(_offers(done.stdout))
        for failure in failures:
            for site in failure.frames[:1]:
                failure.edits = offers.get((site.path, site.line, failure.message.partition(": ")[2]), [])


def _offers(output: bytes) -> Iterator[tuple[tuple[str, int, str], list[Edit]]]:
    """Yield the place and the text of each error that has one suggestion, with its edits."""
    for line in output.splitlines():
        try:
            error = msgspec.json.decode(line, type=_Event).message
        except msgspec.DecodeError:
            continue
        helps = [
            spans
            for child in error.children
            if (spans := [span for span in child.spans if span.suggested_replacement is not None])
        ]
        sure = [one for one in helps if all(s.suggestion_applicability == "MachineApplicable" for s in one)]
        chosen = sure or [spans for spans in helps if _is_respelling(spans)]
        primary = next((span for span in error.spans if span.is_primary), None)
        if error.level == "error" and primary and len(chosen) == 1:
            edits = [span.edit for span in chosen[0]]
            if len({(edit.line, edit.column) for edit in edits}) == len(edits):  # else they are alternatives
                yield (primary.file_name, primary.line_start, error.message), edits


def _is_respelling(spans: list[_Span]) -> bool:
    return len(spans) == 1 and spans[0].edit.old.isidentifier() and spans[0].edit.new.isidentifier()
