"""Looks for what a note names among the repo's settings, flags, config keys, templates and strings."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from posixpath import splitext

from depbump.assess.match_notes import Hit
from depbump.assess.note_subjects import ParsedNote, is_distinctive, split
from depbump.assess.repo_text import Line, RepoText
from depbump.records.analysis import Analysis
from depbump.records.findings import Site

_SETTING = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
_FLAG = re.compile(r"--[a-z][\w-]+")
_LITERAL_WORD = re.compile(r"-{0,2}[a-z][\w-]*")
_KEY = re.compile(r"\b(key|field|propert|event|entr(y|ies))")
_HOOK = re.compile(r"\b(hook|callback|overrid|no longer (be )?(called|invoked))")
_TEMPLATE = re.compile(r"\.(html?|jinja2?|j2|njk|hbs|handlebars|liquid|ejs|twig|tmpl|tpl)$", re.IGNORECASE)


class HeldNames:
    def __init__(
        self, package: str, analysis: Analysis, text: RepoText, covers: Callable[[str], bool]
    ) -> None:
        self.package, self.analysis, self.text, self.covers = package, analysis, text, covers
        self._users = {use.site.path for use in analysis.uses}
        self._suffixes = {splitext(path)[1] for path in self._users}

    def named_by(self, note: ParsedNote, apart_from: Callable[[str], bool]) -> Hit | None:
        """Return the first thing that the note changes and that the repo holds, with its lines.

        `apart_from` tells the names that are known uses, which have been matched more exactly.
        """
        if hit := self._command(note):
            return hit
        if note.entry.changes_default and not note.is_removal:
            return None  # a new default concerns those who leave the thing out
        for name in note.subject_spans:
            is_loose = name != self.package and (_SETTING.fullmatch(name) or not apart_from(name))
            if is_loose and (sites := tuple(line.site for line in self._holding(name, note))):
                return Hit(name, sites)
        return None

    def _command(self, note: ParsedNote) -> Hit | None:
        """Return the lines that run the tool in the form that the note gives, such as `tool run <path>`."""
        forms = [span for span in note.spans if span.startswith(f"{self.package} ")]
        if not forms:
            return None
        old, *others = ({word for word in form.split() if _LITERAL_WORD.fullmatch(word)} for form in forms)
        lines = {
            site: {*"".join(self.text.lines(site.path)[site.line - 1 : site.line]).split()}
            for site in self.analysis.runs
        }
        # A longer form that the note also gives is the one to move to.
        sites = tuple(
            site
            for site, words in lines.items()
            if old <= words and not any(old < new <= words for new in others)
        )
        return Hit(forms[0], sites) if sites and (len(old) > 1 or any(old < new for new in others)) else None

    def _holding(self, name: str, note: ParsedNote) -> Iterator[Line]:
        if _SETTING.fullmatch(name):
            yield from self._assignments(name)
        if _FLAG.fullmatch(name) or is_distinctive(name) or "-" in name:
            yield from self._tool_lines.get(name, [])
        if not note.entry.declared:
            return
        if re.search(r"\b(template|filter|tag)s?\b", note.lead) and name.isidentifier():
            found = (line for line in self._find(name) if _TEMPLATE.search(line.site.path))
            yield from _matching(rf"(\{{%-?|\|)\s*{name}\b", found)
        if not re.fullmatch(r"[\w$.#:]+", name):
            yield from _matching(rf"""["'`]{re.escape(name)}["'`]""", self._in_users(name))

    def sets(self, name: str) -> bool:
        """Return whether the repo gives this setting a value."""
        return bool(_SETTING.fullmatch(name) and self._assignments(name)) or name in self._tool_lines

    def unresolved(self, name: str, note: ParsedNote) -> Site | None:
        """Return a line that has the name on a value of unknown type, as a key, or as a hook of its own."""
        word = (split(name) or ("",))[-1]
        if not word or word.lower() == self.package.lower():
            return None
        if len(split(name)) > 1 and (written := self._in_users(name)):
            return written[0].site
        lines = [line for line in self._loose(word) if is_distinctive(word) or line.site.path in self._users]
        if is_distinctive(word) and _KEY.search(note.lead):
            lines += _matching(rf"""["']{re.escape(word)}["']""", self._find(word))
        if _HOOK.search(note.lead):
            lines += _matching(rf"(^|def|async|function)\s*{re.escape(word)} ?[(:]", self._in_users(word))
        return next((line.site for line in lines), None)

    def has_section(self, name: str) -> bool:
        """Return whether the repo names the part of the package that a heading stands for."""
        parts = split(name)
        used = (split(other) for use in self.analysis.uses for other in (use.name, *use.aliases))
        return any(parts[-1] in other for other in used) or bool(self._find(name))

    def mentions_product(self, name: str) -> bool:
        """Return whether the repo names a product, such as a database, in any letter case."""
        short = re.sub(r"(?<=\w{5})(ql|db)$", "", name.lower())  # as its image and its addresses are named
        return any(map(self._find, {name, name.lower(), short}))

    def _find(self, phrase: str) -> list[Line]:
        return [line for line in self.text.find(phrase) if self.covers(line.site.path)]

    def _in_users(self, phrase: str) -> list[Line]:
        return [line for line in self._find(phrase) if line.site.path in self._users]

    def _assignments(self, name: str) -> list[Line]:
        return _matching(rf"""{name}["'\]]*\s*[=:](?!=)|(ENV|export) {name}\b""", self._find(name))

    def _loose(self, word: str) -> list[Line]:
        """Return the lines with `.word` that are no known use, unless the repo defines that name itself."""
        lines = [line for line in self._find(word) if splitext(line.site.path)[1] in self._suffixes]
        name = re.escape(word)
        defined = (
            rf"\b(def|function|class|fn|func|self\.|this\.) ?{name}\b ?[(=:{{<]|^\s*{name} ?[=:(].*[^,]$"
        )
        if word in self._resolved or _matching(defined, lines):
            return []
        return _matching(rf"[\w)\]?]\.{name}\b", lines)

    @cached_property
    def _resolved(self) -> set[str]:
        return {word for use in self.analysis.uses for word in split(use.name)}

    @cached_property
    def _tool_lines(self) -> dict[str, list[Line]]:
        """Return where each word stands on the lines that run the tool, and in its sections of config."""
        words: dict[str, list[Line]] = {}
        for site in self.analysis.runs + self.analysis.configures:
            lines = self.text.lines(site.path)
            last = len(lines) if site in self.analysis.configures else min(site.line, len(lines))
            for number in range(site.line, last + 1):
                line = lines[number - 1]
                if number > site.line > 1 and line.startswith("["):
                    break
                for word in set(re.findall(r"[\w$-]+", line)):
                    words.setdefault(word, []).append(Line(Site(site.path, number), line))
        return words


def _matching(pattern: str, lines: Iterable[Line]) -> list[Line]:
    """Return the lines that have the pattern. Mostly there are no lines, and then it is not compiled."""
    return [line for line in lines if re.search(pattern, line.text)]
