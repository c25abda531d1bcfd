"""Makes the edits of one file's changes fit together."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace
from tree_sitter import Node

from depbump.records.findings import Edit

from ...analysis.replacements import ChangeT
from ..code.model.parsing import parse
from .rebinding import may_be_rebound
from .references import Move, References
from .source_file import enclosing, reference


class FileEdits:
    def __init__(self, references: References) -> None:
        self.references = references
        self.moves: dict[Node, dict[str, tuple[Move, bool]]] = defaultdict(dict)
        """For each `from` import, where its broken names go, and whether that is proven."""

    def reconciled(self, found: Sequence[tuple[ChangeT, Node | None, str]]) -> list[ChangeT]:
        """Return the changes, each given with its node and name, with edits that can all be made at once."""
        changes = self._without_overlaps(
            [self._with_imports(self._graded(change, node), node, name) for change, node, name in found]
        )
        if not self._keep_syntax(changes) and self._keep_syntax([]):
            changes = [
                each if self._keep_syntax([each]) else replace(each, edits=[], likely_edits=[])
                for each in changes
            ]
        unused: dict[Edit, list[Edit]] = {}
        for is_optional in False, True:  # a deprecation's edits are made only on request
            made = (each for each in changes if (each.kind == "deprecated") == is_optional)
            unused |= self.references.unused_imports([edit for each in made for edit in each.edits])
        return [
            replace(each, edits=each.edits + [one for edit in each.edits for one in unused.get(edit, ())])
            for each in changes
        ]

    def _graded(self, change: ChangeT, node: Node | None) -> ChangeT:
        if not (change.edits and node):
            return change
        file, written = self.references.file, (edit.new for edit in change.edits)
        is_in_doubt = file.may_be_anothers(node, written) or may_be_rebound(file, reference(node))
        return as_likely(change) if is_in_doubt else change

    def _keep_syntax(self, changes: list[ChangeT]) -> bool:
        """Return whether the file parses with all these changes' edits."""
        lines, pieces, done = self.references.file.lines, [], 0
        edits = sorted({edit for each in changes for edit in (*each.edits, *each.likely_edits)})
        if changes and not edits:
            return True
        for edit in edits:
            start = lines.offset(edit.line, edit.column)
            pieces += [lines.text[done:start], edit.new]
            done = start + len(edit.old)
        try:
            parse("".join([*pieces, lines.text[done:]]))
        except SyntaxError:
            return False
        return True

    def _with_imports(self, change: ChangeT, node: Node | None, name: str) -> ChangeT:
        """Give all the names of one `from` import the same edits, which mend them together.

        Its likely edits would overlap its proven ones, so they wait until those are made.
        """
        statement = enclosing(node, "import_from_statement") if change.edits or change.likely_edits else None
        if change.kind == "deprecated" or not (statement and (moves := self.moves.get(statement))):
            return change
        proven = {name: to for name, (to, is_proven) in moves.items() if is_proven}
        edits = self.references.reimport(statement, proven or {name: to for name, (to, _) in moves.items()})
        if change.edits:
            return replace(change, edits=edits)
        return replace(change, likely_edits=[] if proven and name not in proven else edits)

    def _without_overlaps(self, changes: list[ChangeT]) -> list[ChangeT]:
        """Take the edits from a change if they overlap surer or earlier ones. A new plan has them again."""
        taken, kept = dict[int, Edit](), changes[:]
        for at in sorted(
            range(len(changes)), key=lambda at: (changes[at].kind == "deprecated", not changes[at].edits)
        ):
            places: dict[int, Edit] = {}
            for edit in (*changes[at].edits, *changes[at].likely_edits):
                # Odd places are characters, and even ones the gaps where text is inserted.
                start = 2 * self.references.file.lines.offset(edit.line, edit.column)
                places |= dict.fromkeys(range(start + 1, start + 2 * len(edit.old)) or [start], edit)
            if all(_agree(taken.get(place, edit), edit) for place, edit in places.items()):
                taken |= places
            else:
                kept[at] = replace(changes[at], edits=[], likely_edits=[])
        return kept


def as_likely(change: ChangeT) -> ChangeT:
    """Return the change with edits that a run has to confirm."""
    return replace(change, edits=[], likely_edits=change.edits or change.likely_edits)


def _agree(one: Edit, other: Edit) -> bool:
    """Return whether two edits of one place can both be made, as two new lines can."""
    return one == other or all(not each.old and "\n" in each.new for each in (one, other))
