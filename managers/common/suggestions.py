"""Turns what a compiler or an interpreter suggests into edits, in each language's own wording."""

import contextlib
import re
from collections.abc import Iterator
from difflib import get_close_matches

from msgspec import Struct
from msgspec.structs import replace

from depbump.api.checking import CheckReport, Diagnostic, OwnSites, Recording
from depbump.records.errors import Unreadable
from depbump.records.findings import Edit, Site
from depbump.system.files import Files
from depbump.system.repo import Repo

MOST_SUGGESTIONS = 500
LONGEST_IMPORT = 100
"""Lines of one statement that are searched for a name. Python names only the first."""
NAME = r"[A-Za-z_$][\w$]{0,100}"
_RISKY = "unsafe|insecure|danger|unchecked"


class Dialect(Struct, kw_only=True):
    """The patterns of one language. An empty one matches nothing."""

    offer: str = ""
    """The words of a message that name one other spelling, in a group."""
    of_keyword: str = ""
    """What a message says before those if it means a keyword or a key, and not a member."""
    open_import: str = ""
    """An import from its start up to a name that could take an alias."""
    risky: str = ""
    """What makes an error go away by a choice that is the owner's, such as a panic or a lossy cast."""

    def add_edits(self, report: CheckReport, recording: Recording) -> CheckReport:
        """Leave each failure with the edits that may be tried, and return the report."""
        code = Repo(recording.root)
        for number, one in enumerate(filter(None, [report.crash, *report.failures])):
            offered, one.edits = replace(one), []
            with contextlib.suppress(Unreadable):  # a check may have removed the file
                one.edits = (
                    self.edits(offered, recording.own_sites, code) if number <= MOST_SUGGESTIONS else []
                )
        return report

    def edits(self, failure: Diagnostic, own_sites: OwnSites, code: Files) -> list[Edit]:
        """Return the tool's own fix, or else the spelling that its message offers."""
        edits = [
            replace(edit, path=site.path)
            for edit in failure.edits
            for site in own_sites([Site(edit.path, edit.line)])
        ]
        offer = self.offer and not failure.edits and re.search(self.offer, failure.message[:2000])
        if offer and (sites := own_sites(failure.frames)):
            edits += self._respelled(failure.message[: offer.start()], offer[1], sites[0], code)
        risky = re.compile("|".join(filter(None, [_RISKY, self.risky])), re.IGNORECASE)
        is_risky = any(risky.search(one.new) and not risky.search(one.old) for one in edits)
        return (
            [] if is_risky or len(edits) < len(failure.edits) else [self._aliased(one, code) for one in edits]
        )

    def _respelled(self, said: str, new: str, site: Site, code: Files) -> Iterator[Edit]:
        """Yield the edit that puts in the `new` name, if the old one has one place there."""
        text = _statement(code, site)
        # The old name is the one in both the message and the code that is alike.
        shared = {*re.findall(NAME, said)} & {*re.findall(NAME, text)} - {new}
        names = {name.lower(): name for name in sorted(shared)}
        for old in map(names.__getitem__, get_close_matches(new.lower(), names, n=1)):
            found = list(re.finditer(rf"(?<![\w$]){re.escape(old)}(?![\w$])", text))
            # `name=name` and `name = thing.name` hold it twice, and only the keyword or the member is meant.
            members = [one for one in found if text.endswith(".", 0, one.start())]
            keywords = [one for one in found if re.match("=(?!=)|:", text[one.end() :])]
            meant = (keywords if self.of_keyword and self.of_keyword in said else members) or found
            if len(meant) == 1:
                *above, start = text[: meant[0].start()].split("\n")
                yield Edit(site.path, site.line + len(above), len(start), old, new)

    def _aliased(self, edit: Edit, code: Files) -> Edit:
        """Import a new name under the old one, as the file may use that on lines that no check runs."""
        *above, line = code.text(edit.path).split("\n")[max(edit.line - LONGEST_IMPORT, 0) : edit.line] or [
            ""
        ]
        before, after = "\n".join([*above, line[: edit.column]]), line[edit.column + len(edit.old) :]
        is_renamed = edit.old.isidentifier() and edit.new.isidentifier()
        is_imported = self.open_import and re.search(rf"(?m)^[ \t]*(?:{self.open_import})\Z", before)
        if is_renamed and is_imported and not after.startswith((" as ", "::")):
            return replace(edit, new=f"{edit.new} as {edit.old}")
        return edit


def _statement(code: Files, site: Site) -> str:
    """Return a line with those that its open parentheses take in."""
    lines, depth = [], 0
    for line in code.text(site.path).split("\n")[site.line - 1 : site.line - 1 + LONGEST_IMPORT]:
        lines.append(line)
        if (depth := depth + line.count("(") - line.count(")")) <= 0:
            break
    return "\n".join(lines)
