"""Ties the notes to the uses that they concern."""

import re
from collections import defaultdict
from collections.abc import Iterator

from depbump.assess.note_subjects import Name, ParsedNote, is_distinctive, names, spelt_out, split
from depbump.assess.verdict import merge
from depbump.records.analysis import Use
from depbump.records.findings import Finding, Site
from depbump.records.research import Research
from depbump.records.wording import count

QUOTE = 400
ROOT = "()"
"""Stands in the index for a call of the package itself."""
FEW = 3


def readings(research: Research) -> list[ParsedNote]:
    return [
        ParsedNote(entry, release.version)
        for release in research.releases
        for entry in release.entries
        if entry.kind in ("breaking", "deprecation")
    ]


def quote(reading: ParsedNote) -> str:
    return reading.lead[:QUOTE] + "…" * (len(reading.entry.text) > QUOTE)


def corroborate(finding: Finding, notes: list[ParsedNote]) -> None:
    """Gives a difference between the archives the publisher's own words on it, and their advice."""
    qualified, parameter = split(finding.subject), re.search(r"\((\w+)", finding.subject)
    is_of_api = finding.kind != "duplicate-copy" and (finding.effect != "review" or parameter)
    if finding.quote or not qualified or not is_of_api:
        return

    def is_about(reading: ParsedNote) -> bool:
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


def _advice(reading: ParsedNote) -> str:
    replacement = reading.entry.replacement
    return f"Use `{replacement.strip('`')}`." if replacement else ""


def tie(notes: list[ParsedNote], proven: list[Finding], uses: list[Use], compatible: bool) -> list[Finding]:
    """The differences between the archives, with the notes' words on them, and what only the notes tell."""
    for finding in proven:
        corroborate(finding, notes)
    told = {(one.quote, site): one.effect for one in proven for site in one.sites}
    index = _index(uses if notes else [])
    hits: dict[tuple[str, bool], list[tuple[ParsedNote, Use, Site]]] = defaultdict(list)
    for reading in notes:
        words = {mention[-1] for mention in reading.mentions} | reading.parameters | set(reading.spans)
        words |= reading.phrases | ({ROOT} if reading.parameters and not reading.mentions else set())
        near = {id(pair[0]): pair for word in sorted(words) for pair in index.get(word, [])}
        for use, qualified in near.values():
            if hit := _hit(reading, use, qualified):
                site = Site(use.site.path, hit[1])
                effect = told.get((quote(reading), site))
                # A remark that quotes a change of behaviour does not stand in for its review.
                if not effect or (
                    effect == "info" and reading.entry.kind == "breaking" and not reading.is_removal
                ):
                    hits[hit[0], reading.entry.kind == "deprecation"].append((reading, use, site))
    tied = merge(one for (subject, _), ours in hits.items() for one in _findings(subject, ours, compatible))
    guesses = [finding for finding in tied if finding.effect == "review" and not finding.by_model]
    if any(finding.effect == "breaks" for finding in proven):
        for finding in guesses:  # they would bury the lines to fix, and count again once those are fixed
            if len(guesses) > FEW or "(" not in finding.subject:
                finding.effect = "info"
    return proven + tied


def _index(uses: list[Use]) -> dict[str, list[tuple[Use, list[Name]]]]:
    """The uses, by any word that an entry could know them by."""
    index = defaultdict(list)
    for use in uses:
        if use.kind not in ("import", "type") and use.changed is not False:
            qualified = [name for name in map(split, [use.name, *use.aliases]) if name]
            words = {name[-1] for name in qualified}.union(
                use.keywords, use.literals, map(spelt_out, use.reaches)
            )
            for word in words | ({ROOT} if _is_root(use) else set()):
                index[word].append((use, qualified))
    return index


def _is_root(use: Use) -> bool:
    return use.kind == "call" and "." not in use.name


def _findings(subject: str, hits: list[tuple[ParsedNote, Use, Site]], compatible: bool) -> Iterator[Finding]:
    """Several entries on one name are one thing to read."""
    first, *others = dict.fromkeys(reading for reading, _, _ in hits)
    deprecation = first.entry.kind == "deprecation"
    # A name that many entries mention is where the package's changes happen, which says little of this line.
    is_hub = "(" not in subject and len(others) >= (1 if compatible or split(subject)[-1][0].isupper() else 3)
    more = f", and {count(len(others), 'more entry', 'more entries')} on it" * bool(others)
    for _, use, site in hits:
        yield Finding(
            effect="info" if deprecation or use.guarded or is_hub else "review",
            kind="deprecated" if deprecation else "noted-change",
            subject=subject,
            summary=f"`{subject}` {'is deprecated' if deprecation else 'changes'} in {first.version}{more}",
            source=first.entry.source,
            sites=[site],
            quote=quote(first),
            fix=_advice(first),
            by_model=first.entry.by_model,
        )


def _hit(reading: ParsedNote, use: Use, qualified: list[Name]) -> tuple[str, int] | None:
    """What the entry changes of this use, and on which line."""

    def among(mentions: set[Name]) -> bool:
        # The package's own name stands in many entries. It is an API only where it is called.
        apis = [name for name in qualified if len(name) > 1 or use.kind == "call"]
        return any(names(mention, name) for mention in mentions for name in apis)

    if reading.parameters:
        owned = among(reading.mentions) or (_is_root(use) and not reading.mentions)
        return _hit_parameter(reading, use, owned) if use.kind == "call" else None
    if reading.is_about_keywords and not use.keywords:
        return None
    if reading.entry.kind == "deprecation":
        return (use.name, use.site.line) if among(reading.focus & reading.subjects) else None
    for span in reading.spans:
        if len(span) > 3 and not span.isalpha() and span in use.literals and not reading.is_cosmetic:
            return f"{use.name}({span!r})", use.site.line
    if reading.is_removal:
        # Whether a name is gone is read from the archives, unless they left it undecided.
        hit = use.changed is None and among(reading.subjects)
    else:
        behaves = use.kind in ("call", "override") or use.changed is None
        reached = not reading.phrases.isdisjoint(map(spelt_out, use.reaches))
        hit = behaves and not reading.is_cosmetic and (reached or among(reading.focus))
    return (use.name, use.site.line) if hit else None


def _hit_parameter(reading: ParsedNote, use: Use, owned: bool) -> tuple[str, int] | None:
    passed = sorted(reading.parameters & {*use.keywords, *use.parameters})
    if reading.entry.kind == "breaking" and reading.is_cosmetic:
        return None
    if reading.hits_omission and not reading.is_removal and reading.entry.kind == "breaking":
        # Named parameters were compared in the code; the keys of a lone function's options often cannot be.
        hit = owned and not passed and (use.changed is None or _is_root(use) or reading.entry.by_model)
        return (f"{use.name}({min(reading.parameters)})", use.site.line) if hit else None
    for parameter in passed:
        if owned or (parameter in use.keywords and is_distinctive(parameter)):
            return f"{use.name}({parameter})", use.keywords.get(parameter, use.site.line)
    return None
