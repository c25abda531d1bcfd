"""Splits one release's text into items: each bullet, paragraph and table row, with what stands above it."""

import re
from dataclasses import dataclass, field

from depbump.research.notes import kinds
from depbump.research.notes.outline import UNMARKED, Heading, fence_end, is_rule

DEEPEST = 8
_BULLET = re.compile(r"(?:[-*+•]|\d{1,2}[.)]|#\.)\s+(?=\S)|\.\. change::|[-*]$")
_DIRECTIVE = re.compile(r"\.\. ([\w:-]+)::\s*(.*)")
_NOT_TEXT = re.compile(
    r"\[[^\]]{1,100}\]: |\.\.( |$)|:[\w -]{1,30}:( |$)|:::|!!! |\([\w.-]+\)=$|\|?[-=:|+ ]{3,}$|\{[%{]|__ http"
    r"|\[!\w+\]$|</?\w+>$|import .* from |\+[-=]{3}"
)
_CODE_DIRECTIVES = {
    "code",
    "code-block",
    "sourcecode",
    "doctest",
    "testcode",
    "ipython",
    "parsed-literal",
    "raw",
}
_SILENT_DIRECTIVES = {"toctree", "contents", "image", "figure", "contributors", "seealso", "only", "meta"}
_FOLLOWS = re.compile(
    r"[a-z]+ [a-z]+ |\(|[*_]*(?:This|These|It|Use|Instead|If you|To |For example|Before|After|Previously|See|"
    r"Related|References?:|Note|However|Now:|Old|New behavio|You (?:can|should|will|may))"
)
_OLD_AND_NEW = re.compile(
    r"(?i)\b(?:old|before|previous|former|legacy|removed|deprecated|from|v?\d)[^|]{0,60}\|"
    r"|\|[^|]{0,60}\b(?:new|now|after|replace|instead|renamed|alternative)"
)
_LABEL = re.compile(r"(?:\*\*|__)[^*]{2,80}(?:\*\*|__):?|[^.`]{2,50}:[*_]?")


@dataclass(eq=False)
class Item:
    """A bullet, a paragraph or a table's row, as it is written."""

    line: int
    headings: tuple[str, ...]
    indent: int = -1
    """That of its bullet; -1 for a paragraph."""
    parent: "Item | None" = None
    paragraphs: list[list[str]] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    tags: str = ""
    opens: bool = False
    """It is the first under its heading."""
    children: int = 0
    cells: list[str] = field(default_factory=list)
    """Those of a table's row."""
    renames: bool = False
    """Its table gives old names and then new ones."""


class Splitter:
    """Splits the lines of one release into items."""

    def __init__(self, lines: list[str], markdown: bool) -> None:
        self.lines, self.markdown = lines, markdown
        self.items: list[Item] = []
        self.trail: list[tuple[int, str]] = []
        self.open: list[Item] = []
        """The last paragraph and the bullets below it that may still go on, outermost first."""
        self.apart = self.fresh = True
        self.renames = False

    def split(self, start: int, end: int, headings: dict[int, Heading]) -> list[Item]:
        index = start
        while index < end:
            heading = headings.get(index)
            if heading and heading.level < UNMARKED:
                self._enter(heading.level, heading.title)
                index = heading.end
            else:
                index = self._take(index, end)
        return [item for item in self.items if item.paragraphs]

    def _enter(self, level: int, title: str) -> None:
        self.trail = [*(step for step in self.trail if step[0] < level), (level, title)]
        self.open, self.apart, self.fresh = [], True, True

    def _label(self, title: str) -> None:
        """Enter a label such as "Fixes:", which follows "Breaking changes" as its peer at any level."""
        last = self.trail[-1][1] if self.trail else ""
        is_peer = kinds.is_group_name(last) and kinds.is_group_name(title)
        self._enter(self.trail[-1][0] if is_peer else UNMARKED, title)

    def _take(self, index: int, end: int) -> int:
        """Read what starts at this line, and return the next line to read."""
        line = self.lines[index].expandtabs(4).rstrip()
        line = line.lstrip("> ") if line.startswith(">") and not line.startswith(">>>") else line
        text = line.lstrip()
        indent = len(line) - len(text)
        if not text or (is_rule(text) and not fence_end(self.lines, index)):
            self.apart = True
        elif after := fence_end(self.lines, index):
            return self._code(index + 1, after - 1) + 1
        elif bullet := _BULLET.match(text):
            self._start(index, indent, text[bullet.end() :])
        elif directive := _DIRECTIVE.match(text):
            return self._directive(directive, index, indent, end)
        elif _NOT_TEXT.match(text) and (self.apart or text[0] in ":[.|+-" or not self.open):
            if text.startswith(":tags:") and self.open:
                self.open[-1].tags = text.removeprefix(":tags:")
        elif text[0] == "|" and text.count("|") > 2:
            self._row(index, text)
        else:
            self._prose(index, indent, text)
            if text.endswith("::") and not self.markdown:
                return self._code(index + 1, self._block_end(index, indent, end))
        return index + 1

    def _directive(self, directive: re.Match[str], index: int, indent: int, end: int) -> int:
        self.apart = True
        if directive[1] in _CODE_DIRECTIVES:
            return self._code(index + 1, self._block_end(index, indent, end))
        if directive[1] in _SILENT_DIRECTIVES:
            return self._block_end(index, indent, end)
        if directive[1] == "rubric":
            self._enter(UNMARKED, directive[2])
        elif directive[1] in ("note", "warning", "important") and directive[2]:
            self._prose(index, indent, directive[2])
        return index + 1

    def _prose(self, index: int, indent: int, text: str) -> None:
        label = not indent and self._is_label(index, text)
        if self.open and not self.apart and not label:
            self._extend(self.open[-1], text)
            return
        holders = [item for item in self.open if 0 <= item.indent < indent]
        if holders:
            self.open = self.open[: self.open.index(holders[-1]) + 1]
            self.open[-1].paragraphs.append([text])
        elif label:
            self._label(text.strip("*_: "))
            return
        elif (
            len(self.open) == 1
            and self.open[0].indent < 0
            and len(self.open[0].paragraphs) < 4
            and _FOLLOWS.match(text)
        ):
            self.open[0].paragraphs.append([text])
        else:
            self.open = []
            self._start(index, -1, text)
        self.apart = False

    def _is_label(self, index: int, text: str) -> bool:
        """Return whether a line such as "Bug fixes:" or "**Removed**" does a heading's job."""
        below = self.lines[index + 1].strip() if index + 1 < len(self.lines) else ""
        if len(text) > 84 or (below and not _BULLET.match(below) and not text.endswith((":", "**", ":*"))):
            return False
        if _LABEL.fullmatch(text):
            is_bold = self.apart and text[0] in "*_"
            return kinds.is_group_name(text) or (
                (is_bold or bool(kinds.group(text))) and not _FOLLOWS.match(text)
            )
        return self.apart and len(text.split()) < 4 and text[-1] != "." and kinds.is_group_name(text)

    def _start(self, index: int, indent: int, text: str) -> None:
        self.open = [item for item in self.open if item.indent < indent][:DEEPEST]
        parent = self.open[-1] if self.open else None
        if parent and parent.indent < 0 and not parent.paragraphs[-1][-1].endswith(":"):
            parent = None
        item = Item(index, tuple(title for _, title in self.trail), indent, parent, opens=self.fresh)
        if text:
            item.paragraphs.append([text])
        if parent:
            parent.children += 1
        self.items.append(item)
        self.open.append(item)
        self.apart = self.fresh = False

    def _extend(self, item: Item, text: str) -> None:
        if item.paragraphs:
            item.paragraphs[-1].append(text)
        else:
            item.paragraphs.append([text])

    def _row(self, index: int, text: str) -> None:
        below = self.lines[index + 1].strip() if index + 1 < len(self.lines) else ""
        cells = [cell.strip() for cell in text.strip("|").split("|")]
        if re.fullmatch(r"[-=:|+ ]+", below) and "-+-" not in below:
            self.renames = bool(_OLD_AND_NEW.search(" | ".join(cells[:2])))
        elif not cells[0] and self.open and self.open[-1].cells:
            self._extend(self.open[-1], " ".join(cells))
        else:
            row = " | ".join(cells)
            self._start(index, 0, row.replace(" | ", " → ", 1) if self.renames else row)
            self.open[-1].cells, self.open[-1].renames = cells, self.renames
        self.apart = True

    def _code(self, start: int, end: int) -> int:
        if self.open:
            self.open[-1].code += [line for line in self.lines[start:end] if line.strip()]
        self.apart = True
        return end

    def _block_end(self, index: int, indent: int, end: int) -> int:
        deeper = " " * (indent + 1)
        following = (at for at in range(index + 1, end) if self.lines[at].strip())
        return next((at for at in following if not self.lines[at].expandtabs(4).startswith(deeper)), end)
