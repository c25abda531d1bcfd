"""Writes the brief on one upgrade, and sets up the tools that reach whatever does not fit into it."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from depbump.ai.agent import brief_room
from depbump.ai.case import Case, notes_text
from depbump.ai.file_tools import FileTools, Folder, as_data, clipped
from depbump.ai.package_files import TEST
from depbump.ai.privacy import Tracked
from depbump.records.findings import Site
from depbump.records.wording import count, join_names
from depbump.verify.redaction import redact

ITEMS, CHANGES, RELATED, NOTES = "@items", "@changes", "@related-notes", "@notes"
TESTS, ALL_CHANGES = "@tests", "@all-changes"
MOST_LISTED = 15
"""Changed files. Of more, only the number is given."""
_FURTHER = "more of ["
SITES_IN_PLACE = 4
"""An item's further lines come after all items, so that one busy name does not push the others out."""


class Brief:
    """The first message to a model on one upgrade, with the tools for reading on."""

    def __init__(self, case: Case, files: Tracked, window: int, room: int) -> None:
        """Write a brief whose data take about `room` characters, or less if the model's `window` is small."""
        self.case, self.files = case, files
        self.tools = package_tools(case, files, window)
        self.lines_of: dict[int, set[int]] = defaultdict(set)
        """For each item, the lines of `@items` that tell of it."""
        rows = []
        for number, row in self._item_rows():
            rows.append(row)
            self.lines_of[number].add(len(rows))
        room = min(room, brief_room(window))
        parts = [self._heading(), as_data("\n".join(self._background())[: room // 4])]
        if rows:
            whole = "\n".join(rows)
            main = whole if len(whole) <= room // 3 else whole.partition(f"\n{_FURTHER}")[0]
            parts += ["Items:", self.tools.excerpt(ITEMS, whole, min(len(main) + 1, room // 2))]
        if related := case.related_notes():
            listed = "\n".join(note.line(400) for note in related)
            parts += ["Other notes on what it uses:", self.tools.excerpt(RELATED, listed, room // 6)]
        parts += self._changes(max(room - sum(map(len, parts)), room // 3))
        self.text = "\n".join(parts)

    @property
    def inputs(self) -> object:
        """All that the tools can reach, to tell whether an earlier answer still holds."""
        moves = [(move.name, move.old_version, move.new_version) for move in self.case.other_moves]
        archives = [side.archive.key for side in (self.case.move.diff.old, self.case.move.diff.new)]
        return (
            self.files.repo.fingerprint,
            list(self.files.names),
            dict(self.tools.documents),
            moves,
            archives,
        )

    def _changes(self, room: int) -> list[str]:
        """Return the whole diff if it fits, and else the hunks behind the uses."""
        case, tools = self.case, self.tools
        hunks = "\n".join(map(str, case.code.hunks))
        whole = case.whole_diff if case.bodies else None
        if whole and (len(whole) <= room or not hunks):
            return ["All the changes to the package's code:", tools.excerpt(ALL_CHANGES, whole, room)]
        return ["The changed code behind its uses:", tools.excerpt(CHANGES, hunks, room)] if hunks else []

    def _heading(self) -> str:
        row, project = self.case.row, self.case.row.project
        runtime = f", on {row.ecosystem.runtime} {project.runtime}" if project.runtime else ""
        return (
            f"Upgrade: {row.name} {row.current} to {row.target}, in {row.dependency.manifest}"
            f" ({project.manager}{runtime})."
        )

    def _background(self) -> Iterator[str]:
        case = self.case
        yield redact(f"So far {case.assessment.verdict}: {case.assessment.decision.reason}")
        tops = Counter("".join(name.partition("/")[:2]) for name in self.files.names).most_common(12)
        listed = (f"{top} ({count(files, 'file')})" if "/" in top else top for top, files in tops)
        yield f"The repo holds {', '.join(listed)}."
        for label, sites in ("runs", case.analysis.runs), ("configures", case.analysis.configures):
            yield from (f"It {label} it at {cited(site, self.files)}" for site in sites[:SITES_IN_PLACE])
        changed = [name for name in case.code.files if not TEST.search(name)]
        if len(changed) > MOST_LISTED:
            yield f"{len(changed)} of the package's files changed."
        elif changed:
            yield f"The package's changed files: {', '.join(f'@diff/{name}' for name in changed)}"
        if moves := [f"{one.name} {one.old_version} to {one.new_version}" for one in case.other_moves]:
            yield f"These move with it, and have their folders under `@deps/NAME/`: {join_names(moves, 40)}."
        yield from case.remarks

    def _item_rows(self) -> Iterator[tuple[int, str]]:
        items = self.case.items
        for number, item in items.items():
            yield number, f"[{number}] {clipped(item.text, 1900)}".replace("\n", " ")
            yield from ((number, f"  {cited(site, self.files)}") for site in item.sites[:SITES_IN_PLACE])
            if more := len(item.sites[SITES_IN_PLACE:]):
                yield number, f"  and {more} more below"
        for number, item in items.items():
            yield from (
                (number, f"{_FURTHER}{number}] {cited(site, self.files)}")
                for site in item.sites[SITES_IN_PLACE:]
            )


def package_tools(case: Case, files: Tracked, window: int) -> FileTools:
    """Return tools that read the repo, the notes, and both versions of each package that moves."""
    folders: dict[str, Folder] = {"": files}
    for move in case.move, *case.other_moves:
        folders |= move.folders(case.prefix_of(move))
    tools = FileTools(folders, window)
    tools.documents[NOTES] = notes_text([*case.found_notes, *case.notes]) or "No notes were found."
    tools.on_demand[TESTS] = lambda: case.move.changed_tests(case.words or {case.row.name})
    tools.on_demand[ALL_CHANGES] = lambda: case.whole_diff or "It is not at hand. Read `@diff/`."
    return tools


def cited(site: Site, files: Tracked) -> str:
    """Return a place in the repo with its code, as `path:line|code`."""
    rows = files.lines(site.path)[site.line - 1 : site.line]
    return f"{site.path}:{site.line}|{clipped(rows[0].strip(), 200) if rows else '(withheld)'}"
