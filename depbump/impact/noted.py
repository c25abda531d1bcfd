"""Ties the notes to the uses that they concern."""

import re
from collections import defaultdict
from collections.abc import Iterator

from depbump.impact.mentions import Name, Reading, is_distinctive, names, split
from depbump.records.impact import Finding, Site, Use
from depbump.records.research import Research

QUOTE = 400


def readings(research: Research) -> list[Reading]:
    return [
        Reading(entry, release.version)
        for release in research.releases
        for entry in release.entries
        if entry.kind in ("breaking", "deprecation")
    ]


def quote(reading: Reading) -> str:
    return reading.lead[:QUOTE] + "…" * (len(reading.entry.text) > QUOTE)


def corroborate(finding: Finding, notes: list[Reading]) -> None:
    """Gives a difference between the archives the publisher's own words on it, and their advice."""
    qualified, parameter = split(finding.subject), re.search(r"\((\w+)", finding.subject)
    if finding.quote or not qualified or (finding.effect == "review" and not parameter):
        return

    def is_about(reading: Reading) -> bool:
        owned = any(names(mention, qualified) for mention in reading.mentions)
        if parameter:
            return parameter[1] in reading.parameters and (owned or not reading.mentions)
        return any(names(subject, qualified) for subject in reading.subjects) and not reading.parameters

    about = sorted(
        filter(is_about, notes), key=lambda one: (one.entry.kind != "breaking", not one.is_removal)
    )
    if about:
        finding.quote, finding.quote_source = quote(about[0]), about[0].entry.source
        finding.fix = finding.fix or next(filter(None, map(_advice, about)), "")


def _advice(reading: Reading) -> str:
    replacement = reading.entry.replacement
    return f"Use `{replacement.strip('`')}`." if replacement else ""


class Uses:
    """The uses of one package, found by any word that an entry could know them by."""

    def __init__(self, uses: list[Use]) -> None:
        self.by_word: dict[str, list[tuple[Use, list[Name]]]] = defaultdict(list)
        for use in uses:
            if use.kind not in ("import", "type"):
                qualified = [name for name in map(split, [use.name, *use.aliases]) if name]
                words = {name[-1] for name in qualified}.union(use.keywords, use.reaches, use.literals)
                for word in words:
                    self.by_word[word].append((use, qualified))

    def findings(self, reading: Reading) -> Iterator[Finding]:
        words = {mention[-1] for mention in reading.mentions} | reading.parameters | set(reading.spans)
        near = {id(pair[0]): pair for word in sorted(words) for pair in self.by_word.get(word, [])}
        deprecation = reading.entry.kind == "deprecation"
        for use, qualified in near.values():
            if use.changed is False or not (hit := _hit(reading, use, qualified)):
                continue
            subject, line = hit
            yield Finding(
                effect="info" if deprecation or use.guarded else "review",
                kind="deprecated" if deprecation else "noted-change",
                subject=subject,
                summary=f"`{subject}` {'is deprecated' if deprecation else 'changes'} in {reading.version}",
                source=reading.entry.source,
                sites=[Site(use.site.path, line)],
                quote=quote(reading),
                fix=_advice(reading),
                by_model=reading.entry.by_model,
            )


def _hit(reading: Reading, use: Use, qualified: list[Name]) -> tuple[str, int] | None:
    """What the entry changes of this use, and on which line."""

    def among(mentions: set[Name]) -> bool:
        return any(names(mention, name) for mention in mentions for name in qualified if _is_api(name, use))

    if reading.parameters:
        return _hit_parameter(reading, use, among(reading.mentions)) if use.kind == "call" else None
    if reading.entry.kind == "deprecation":
        return (use.name, use.site.line) if among(reading.focus & reading.subjects) else None
    if reading.is_removal:
        # Whether a name is gone is read from the archives, unless they left it undecided.
        hit = use.changed is None and among(reading.subjects)
    else:
        inner = {mention[-1] for mention in reading.focus if is_distinctive(mention[-1])}
        hit = not reading.is_cosmetic and (among(reading.focus) or not inner.isdisjoint(use.reaches))
    literal = any(len(span) > 3 and not span.isalpha() and span in use.literals for span in reading.spans)
    return (use.name, use.site.line) if hit or literal else None


def _is_api(name: Name, use: Use) -> bool:
    """The package's own name stands in many entries. It is an API only where it is called."""
    return len(name) > 1 or use.kind == "call"


def _hit_parameter(reading: Reading, use: Use, owned: bool) -> tuple[str, int] | None:
    passed = sorted(reading.parameters & {*use.keywords, *use.parameters})
    if reading.hits_omission and not reading.is_removal and reading.entry.kind == "breaking":
        return (f"{use.name}({min(reading.parameters)})", use.site.line) if owned and not passed else None
    for parameter in passed:
        by_keyword = parameter in use.keywords and (not reading.mentions or is_distinctive(parameter))
        if owned or by_keyword:
            return f"{use.name}({parameter})", use.keywords.get(parameter, use.site.line)
    return None
