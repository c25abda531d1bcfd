"""Decides what the move of a runtime does to each place that names it."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from depbump.records.findings import Edit, Site
from depbump.system.workers import once

from ..common.positions import Lines
from . import lists, ranges
from .lists import Replacement
from .places import Place, Places, Span, blocks, is_named, span_at
from .rules import AZURE, CI, CIRCLE, Role, lead
from .versions import FLOOR, mentioned, numbers, padded, quoted, respelled, spelled_like

_ENTRY = re.compile(r"(?m)^( *)- .*(?:\n\1 +\S.*)*\n?")
_CONDA_BUILD = re.compile(r"=[\w.*]+")
_LABEL = re.compile(r"- name:(.*)\n")
_NAMED_ENTRY = re.compile(r"(?m)^( +)[\w.-]+:[ \t]*(?:\n\1 +\S.*)+\n?")
"""An entry of Azure's matrix."""


class RuntimeMove:
    """The move of the dependency `name` to a line, whose latest release is `release` if that is known.

    Lists gain the line. They lose the older ones, and tools' targets move, unless a library keeps those.
    A library's floor moves only as its own dependency, or where nothing else names the runtime.
    """

    def __init__(self, places: Places, name: str, line: str, release: str = "") -> None:
        self.places, self.line, self.text = places, line, cache(places.files.text)
        self.release = release if re.fullmatch(rf"{re.escape(line)}(\.\d{{1,3}}){{1,2}}", release) else ""
        self.is_floor = name.endswith(FLOOR) or bool(places.deciding and places.deciding.role == "floor")
        self.kept = [] if self.is_floor else [one for one in places.library_floors if one.is_below(line)]
        """The libraries' floors that stay."""
        self.drops = self.is_floor or not (self.kept if places.of("floor") else places.serves_several)
        """Whether the older lines are no longer supported."""

    @cached_property
    def edits(self) -> list[Edit]:
        changes = {(one.path, change) for one in self.places.all for change in self._changes(one)}
        for path in {one.path for one in self.places.of("case")}:
            changes |= {(path, change) for change in self._cases(path)}
        changes |= set(self._labels())
        lines = {path: Lines(self.text(path)) for path in {path for path, _ in changes}}
        edits = (lines[path].edit(path, *change) for path, change in changes)
        return sorted(edit for edit in edits if edit.old != edit.new)

    def _labels(self) -> Iterator[tuple[str, Replacement]]:
        """Yield the changes to the names of the steps that set up a line which moves."""
        for place in (one for one in self.places.of("set-up") if one.is_below(self.line)):
            text, start = self.text(place.path), place.spans[0][0]
            step = text.rfind("- ", 0, start)
            if is_named(place.path, CI) and (label := _LABEL.match(text, step, start)):
                yield (
                    place.path,
                    (*label.span(1), respelled(self.places.name, label[1], place.version, self.line)),
                )

    def leftovers(self) -> list[Site]:
        """Return the lines that still name a version which the move leaves behind."""
        images = [one for one in self.places.of("image") if is_named(one.path, CI)]  # no registry was asked
        has_risen = any(one.is_below(self.line) and one not in self.kept for one in self.places.of("floor"))
        tested = self.places.of("tested") if has_risen and not self.drops else []
        stuck = [Site(one.path, one.line) for one in images + tested if one.is_below(self.line)]
        return sorted({*stuck, *self._mentions()})

    def _mentions(self) -> list[Site]:
        """Return the lines that name a dropped version in another way, such as the condition of a step."""
        name, sites = self.places.name, []
        moved = self.places.of("tested", "case", "set-up") if self.drops else []
        dropped = {version for one in moved for version in one.versions if self._is_older(version)}
        edited = {(one.path, one.line + n) for one in self.edits for n in range(one.old.count("\n") + 1)}
        for path in sorted({one.path for one in moved if not one.path.endswith((".toml", ".cfg"))}):
            lines = Lines(self.text(path))
            excluded = blocks(lines.text, "exclude")
            for number, line in enumerate(lines.text.split("\n"), 1):
                code = line.partition("#")[0]
                is_about_it = re.search("py|cp3" if name == "python" else "node", code, re.IGNORECASE)
                if (
                    is_about_it
                    and dropped.intersection(mentioned(name, code))
                    and (path, number) not in edited
                ):
                    sites += [] if span_at(lines.offset(number), excluded) else [Site(path, number)]
        return sites

    def _is_older(self, version: str) -> bool:
        return numbers(version) < numbers(self.line)

    def _changes(self, place: Place) -> Iterator[Replacement]:
        """Yield the changes to one place. An image is a dependency of its own, which follows."""
        if not place.is_below(self.line) or (place.role in ("target", "targets") and not self.drops):
            return
        text, name, (start, end) = self.text(place.path), self.places.name, place.spans[0]
        if place.role == "floor":
            rewrite = ranges.widened if place in self.kept else ranges.raised
            written = text[start:end].rstrip()
            yield start, start + len(written), rewrite(name, written, self.line)
        elif place.role in ("tested", "claimed", "targets"):
            yield from lists.edits(name, text, place.spans, self._change(place), is_named(place.path, CI))
        elif place.role in ("pin", "set-up", "target") or (place.role == "case" and self._moves_alone(place)):
            new = spelled_like(name, written := text[start:end], self.line)
            if place.needs_patch or (self.release and written.count(".") == 2):
                new = self.release or padded(self.line)
            is_bare = text[start - 2 : start] == ": " and text[end : end + 1] in " ,}\n"
            if build := _CONDA_BUILD.match(text, end):  # it belongs to the old release
                end = build.end()
            yield start, end, quoted(new) if is_bare else new

    def _change(self, place: Place) -> lists.Change:
        """Return what becomes of each line of a list.

        A list of one line is a job's choice of runtime, and one that others outdo is there for old lines.
        """
        older = [one for one in place.versions if self._is_older(one)]
        heir = older[-1] if self.line not in place.versions else ""
        floors = {one.version for one in self.kept}
        is_choice = place.role == "tested" and not place.versions[1:] and place.version not in floors
        drops = self.drops or (is_choice and bool(floors))
        if not drops and numbers(place.versions[-1]) < self._newest_listed(place.role, place.path):
            heir = ""

        is_tag = self.places.name == "node" and is_named(place.path, CIRCLE)  # its images have no bare major
        new = self.release or padded(self.line) if is_tag else self.line

        def change(line: str, is_plain: bool) -> list[str]:
            stays = [] if drops and self._is_older(line) else [line]
            return [*stays, new] if is_plain and line == heir else stays

        return change

    @once
    def _newest_listed(self, role: Role, path: str) -> tuple[int, ...]:
        several = (one for one in self.places.of(role) if one.path == path and one.versions[1:])
        return max((numbers(one.versions[-1]) for one in several), default=())

    def _moves_alone(self, case: Place) -> bool:
        return self.drops and not self._entry(case)

    def _entry(self, case: Place) -> Span | None:
        """Return where the entry of a matrix's `include` that holds a case stands, with its line end."""
        return span_at(case.spans[0][0], self._entries(case.path))

    @once
    def _entries(self, path: str) -> list[Span]:
        text = self.text(path)
        key, entry = ("matrix", _NAMED_ENTRY) if is_named(path, AZURE) else ("include", _ENTRY)
        return [
            one.span() for start, end in blocks(text, key) for one in entry.finditer(text, start + 1, end + 1)
        ]

    def _cases(self, path: str) -> Iterator[Replacement]:
        """Yield the changes to the entries of an `include`, which may name their version several times."""
        text, name = self.text(path), self.places.name
        here = [one for one in self.places.all if one.path == path]
        entries = {span: one.version for one in here if one.role == "case" and (span := self._entry(one))}
        older = {span: version for span, version in sorted(entries.items()) if self._is_older(version)}
        newest = max(older.values(), key=numbers, default="")
        is_the_list = len(set(entries.values())) > 1 or not any(one.role == "tested" for one in here)
        lacks_it = is_the_list and self.line not in entries.values()
        matrices = blocks(text, "matrix|include")
        seen = {(span_at(start, matrices), _identity(text[start:end])) for start, end in entries}
        for (start, end), version in older.items():
            new = respelled(name, old := text[start:end], version, self.line, lead(name))
            is_twin = (key := (span_at(start, matrices), _identity(new))) in seen
            if self.drops:
                yield start, end, "" if is_twin and _identity(new) != _identity(old) else new
                seen.add(key)
            elif lacks_it and version == newest and not is_twin:
                yield start, end, old + ("" if old.endswith("\n") else "\n") + new


def _identity(entry: str) -> tuple[str, ...]:
    """Return what no two entries of a matrix may share: their name, or else all of their words."""
    words = tuple(entry.split())
    return words if words[0] == "-" else words[:1]
