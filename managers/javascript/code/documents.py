"""What the README of the new version says that the old one's did not."""

import re
from collections.abc import Iterator
from functools import cached_property

from depbump.records.errors import Unreadable
from depbump.records.findings import Finding
from depbump.system.archives import Archive

from .difference import Difference
from .visit import Visit

_DOCUMENT = re.compile(
    r"(readme|changelog|changes|history|migrat\w*|upgrad\w*)(\.(md|markdown|txt))?", re.IGNORECASE
)
_DROPPED = re.compile(
    r"\b(?:remov|dropp?)(?:e|es|ed|s)?:? (?:support for (?:the )?`?(\w{4,30})|`?(\w{4,30})`? support)"
    r"|no longer supports? `?(\w{4,30})",
    re.IGNORECASE,
)
_RUNTIMES = frozenset("node nodejs browser legacy older commonjs typescript flow bower component".split())
_EXAMPLE = re.compile(r"(?m)^[ \t]*(\S[^\n]{3,200}?\));?\s{0,80}// ?(?:=>|→|->) ?([^\n]{1,200})$")


def documents(archive: Archive) -> dict[str, str]:
    try:
        return {name: archive.text(name)[:200_000] for name in archive.names if _DOCUMENT.fullmatch(name)}
    except Unreadable:
        return {}


class Documents:
    def __init__(self, old: Archive, new: Archive) -> None:
        self.archive = new
        self.before, self.after = "\n".join(documents(old).values()), documents(new)

    @cached_property
    def dropped(self) -> dict[str, tuple[str, str]]:
        """By the word for a feature, the place and the line that say that it is gone."""
        found: dict[str, tuple[str, str]] = {}
        known = set(self.before.split("\n"))
        for name, content in self.after.items():
            for number, line in enumerate(content.split("\n"), 1):
                for match in _DROPPED.finditer(line) if line not in known else ():
                    word = next(filter(None, match.groups())).lower().removesuffix("s")
                    found.setdefault(word, (self.archive.cite(name, number), line.strip("-* ")[:300]))
        return {word: said for word, said in found.items() if word not in _RUNTIMES}

    @cached_property
    def examples(self) -> list[tuple[str, str, str, str]]:
        """Each call that both versions show with different results, the results, and the place."""
        was, found = _results(self.before), []
        for name, content in self.after.items():
            for call, now in _results(content).items():
                if call in was and was[call] != now and _digits(was[call]) != _digits(now):
                    found.append((call, was[call], now, self.archive.cite(name)))
        return found

    def check(self, visit: Visit, difference: Difference) -> Iterator[Finding]:
        for word, (place, line) in self.dropped.items():
            was, now = (
                len(re.findall(rf"(?<![a-z]){word}(?![a-rt-z])|{word.title()}(?![a-rt-z])", one.code))
                for one in (difference.old, difference.new)
            )
            if was > 2 and not now and visit.parent and visit.parent.is_api:
                summary = f"{visit.pair.name} dropped its `{word}` support, which `{visit.name}` had"
                yield visit.finding("review", "feature-removed", summary, source=place, quote=line)
        callee = visit.callees[1]
        last = re.split(r"[./]", visit.name)[-1]
        own = {re.sub(r"\W", "", name).lower() for name in (last, callee.name if callee else last)}
        for call, was_shown, shown, place in self.examples:
            if call.partition("(")[0].rpartition(".")[2].lower() in own and "{" not in call:
                summary = f"The README's `{call}` gave `{was_shown}`, and now gives `{shown}`"
                yield visit.finding("review", "return-changed", summary, source=place)
                break


def _results(document: str) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for call, result in _EXAMPLE.findall(document):
        call = re.sub(r"^(?:console\.log\((.*)\)|(?:await )?(.*))$", r"\1\2", call).replace('"', "'")
        found.setdefault(call, set()).add(result.strip(" ;").replace('"', "'"))
    return {call: results.pop() for call, results in found.items() if len(results) == 1 and "()" not in call}


def _digits(result: str) -> str:
    """Without what differs between any two printings: spacing and numbers."""
    return re.sub(r"[\s\d]+", "", result)
