"""The assessor and the second look, which read the repo and the package but not the web.

Both only make claims. `depbump.assess.policy` draws the verdict.
"""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from depbump.ai.brief import ALL_CHANGES, ITEMS, Brief
from depbump.ai.case import Case, Item, UsedName
from depbump.ai.citations import ABSENT, Citation, check_line, check_quote
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import find_quote, squeezed
from depbump.ai.privacy import Tracked
from depbump.ai.task import Effort, Stage, Task
from depbump.records.analysis import Gap
from depbump.records.findings import Site

LONGEST = 500
"""Characters of a reason, a question or a draft."""


class Hit(Struct, kw_only=True):
    """The claim that a change breaks a line of the repo, or may."""

    item: int = 0
    effect: Literal["breaks", "review"]
    path: str
    line: int
    code: str
    reason: str
    source: str = ""
    quote: str = ""
    new: str = ""


class Dismissal(Struct):
    """The claim that some items do not affect the repo."""

    items: list[int]
    reason: str
    source: str
    quote: str


class Question(Struct):
    question: str


class CheckedHit(Struct):
    item: int
    effect: Literal["breaks", "review"]
    site: Site
    reason: str
    draft: str
    citation: Citation | None


class Opinion(Struct):
    """The claims that passed their checks. Items are known by their numbers."""

    hits: list[CheckedHit] = []
    dismissed: dict[int, str] = {}
    questions: list[str] = []


class SecondLook(Task[Opinion]):
    """A short look at an upgrade that is safe by its version number. It can only find something."""

    stage: ClassVar[Stage] = "recheck"
    claims: ClassVar[dict[str, type[Struct]]] = {"hits": Hit}
    turns = 3
    effort: ClassVar[Effort] = "low"
    room = 6000
    """Characters of data in the brief."""

    def __init__(self, case: Case, files: Tracked, window: int) -> None:
        self.case, self.shown = case, Brief(case, files, window, self.room)
        row = case.row
        name = f"{row.ecosystem.name}-{row.name}-{row.current}-{row.dependency.manifest}"
        super().__init__(name, self.shown.text, Opinion(), self.shown.tools)
        self.inputs = self.shown.inputs

    def admit(self, claim: Hit) -> None:
        check_line(self.shown.files, claim.path, claim.line, claim.code)
        item = self._item(claim.item) if claim.item else None
        citation = check_quote(self.shown, claim.source, claim.quote) if claim.source or claim.quote else None
        has_own_evidence = item and not isinstance(item.subject, UsedName | Gap)
        if not has_own_evidence and (not citation or citation.kind == "repo"):
            raise RejectedClaim(
                "Give `source` and `quote`: the package's code, or the note, that shows the change."
            )
        draft = (
            f"`{squeezed(claim.new)[:LONGEST]}` in place of `{squeezed(claim.code)}`"
            if claim.new.strip()
            else ""
        )
        site, effect = Site(claim.path, claim.line), claim.effect if self.stage == "assess" else "review"
        self.result.hits.append(CheckedHit(claim.item, effect, site, _short(claim.reason), draft, citation))

    def _item(self, number: int) -> Item:
        if number not in self.case.items:
            raise RejectedClaim(f"There is no item {number}.")
        return self.case.items[number]


class Assessor(SecondLook):
    """Answers each item of an upgrade that code could not settle: the lines it breaks, or why it does not."""

    stage = "assess"
    claims = {"hits": Hit, "dismissals": Dismissal, "questions": Question}
    turns = 20
    effort = "medium"
    usual_reads = 3
    room = 11_000

    def __init__(self, case: Case, files: Tracked, window: int) -> None:
        super().__init__(case, files, window)
        self._why_uses_stay = case.why_uses_stay(files) if case.bodies else ""
        if self._why_uses_stay:
            self.brief += (
                f"\nIts uses cannot be dismissed, as {self._why_uses_stay}. Look for what breaks them."
            )
        elif case.bodies and case.whole_diff and self.shown.tools.unseen(ALL_CHANGES):
            self.brief += f"\nTo dismiss its uses, read all of `{ALL_CHANGES}`."

    def admit(self, claim: Hit | Dismissal | Question) -> None:
        if isinstance(claim, Hit):
            super().admit(claim)
        elif isinstance(claim, Question):
            self.result.questions.append(_short(claim.question))
        else:
            self._admit_dismissal(claim)

    def is_same(self, name: str, one: Any, other: Any) -> bool:
        """A hit is mended only by one on the same item and file, with the same line or the same code."""
        if name != "hits":
            return True
        if not (isinstance(one, dict) and isinstance(other, dict)):
            return False
        same = {key for key in Hit.__struct_fields__ if (one.get(key) or 0) == (other.get(key) or 0)}
        return same >= {"item", "path"} and bool(same & {"line", "code"})

    def finish(self) -> None:
        if any(name not in ("dismissals", "questions") for name, _ in self.dropped):
            self.result.dismissed = {}  # it may have been a real break, miscited

    def _admit_dismissal(self, claim: Dismissal) -> None:
        if not claim.items or not claim.reason.strip():
            raise RejectedClaim("Give the items' numbers, and a reason.")
        citation = check_quote(self.shown, claim.source, claim.quote)
        for number in claim.items:
            self._check_dismissal(number, self._item(number), citation)
        if claim.source == ABSENT and self.shown.files.may_hold(claim.quote):
            self.dropped.append(("dismissals", claim))  # to say so would let the model probe for secrets
            return
        grounds = f"no file has `{citation.quote}`" if citation.place == "the repo" else citation.place
        self.result.dismissed |= dict.fromkeys(
            claim.items, f"{_short(claim.reason).rstrip('.')} ({grounds})."
        )

    def _check_dismissal(self, number: int, item: Item, citation: Citation) -> None:
        if item.is_proven:
            raise RejectedClaim(f"Item {number} is a proven break, and cannot be dismissed.")
        if not all(self.shown.files.lines(site.path) for site in item.sites):
            raise RejectedClaim(f"Item {number} has lines that you may not read, so it cannot be dismissed.")
        self._require_read(ITEMS, self.shown.lines_of[number])
        if isinstance(item.subject, UsedName):
            self._check_clearing(citation)
        elif citation.kind == "notes" and find_quote(citation.quote, item.text):
            raise RejectedClaim(f"Item {number} is no evidence against itself. Cite the repo or the code.")

    def _check_clearing(self, citation: Citation) -> None:
        """Check that the model has read the changed code behind the uses, and cites it."""
        if self._why_uses_stay:
            raise RejectedClaim(f"A use cannot be dismissed, as {self._why_uses_stay}.")
        if citation.kind != "package":
            raise RejectedClaim("To dismiss a use, quote the package's code.")
        if self.case.whole_diff:
            self._require_read(ALL_CHANGES)

    def _require_read(self, document: str, lines: set[int] | None = None) -> None:
        unseen = self.shown.tools.unseen(document)
        if missing := unseen if lines is None else unseen & lines:
            raise RejectedClaim(f"First read `{document}`, from line {min(missing)} to line {max(missing)}.")


def _short(text: str) -> str:
    return squeezed(text)[:LONGEST]
