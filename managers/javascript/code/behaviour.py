"""Findings on changed code that leaves a call's signature alone."""

import re
from collections.abc import Iterator

from depbump.records.findings import Finding, FindingKind

from . import patterns
from .calls import takes
from .difference import GONE, OPTIONS, SMALL, Difference
from .model.values import Object, Value, spelt
from .visit import Visit, function_of, parameter_names

TRY_IT = "Test it with real input."
_INVALID = re.compile("(?i)invalid|malformed")


def check(visit: Visit, difference: Difference) -> Iterator[Finding]:
    yield from _options_dropped(visit, difference)
    yield from _options_refused(visit, difference)
    yield from _defaults_changed(visit, difference)
    # Within a major, refusing what was never valid is a fix.
    grave = [one for one in difference.throws if not (visit.pair.compatible and _INVALID.match(one.message))]
    for thrown in grave[:1]:
        facts = {"source": thrown.where.place, "quote": thrown.message}
        yield visit.finding("review", "raise-added", f"`{visit.name}` now throws on some input", **facts)


def _options_dropped(visit: Visit, difference: Difference) -> Iterator[Finding]:
    for key in () if difference.delegates else visit.reference.keywords:
        is_gone = key in difference.old.words and key not in difference.new.words
        if is_gone and not visit.pair.new.mentions(key) and _reads(difference.old.code, key):
            summary = f"`{visit.name}` no longer reads the option `{key}`"
            facts = {"subject": f"{visit.name}({key})", "sites": [visit.key_site(key)]}
            yield visit.finding("review", "parameter-removed", summary, **facts)


def _options_refused(visit: Visit, difference: Difference) -> Iterator[Finding]:
    for key in visit.reference.keywords:
        for message in difference.farewells:
            if re.search(rf"\b{re.escape(key)}\b", GONE.split(message)[0][-len(key) - 16 :]):
                summary = f"`{visit.name}` now says that the option `{key}` is gone"
                facts = {"subject": f"{visit.name}({key})", "sites": [visit.key_site(key)], "quote": message}
                yield visit.finding("review", "parameter-removed", summary, **facts)
                break


def _defaults_changed(visit: Visit, difference: Difference) -> Iterator[Finding]:
    reference, old, new = visit.reference, difference.gone.defaults, difference.added.defaults
    was, now = ({name: min(found) for name, found in one.items() if len(found) == 1} for one in (old, new))
    was, now = _settings(visit.before.value) | was, _settings(visit.after.value) | now
    for name in sorted(was.keys() & now.keys() - reference.keywords.keys()):
        if was[name] != now[name]:
            yield visit.finding(
                "review",
                "default-changed",
                f"The default of `{name}` went from `{was[name]}` to `{now[name]}`",
                subject=f"{visit.name}({name})",
                source=new[name][now[name]].place if now[name] in new.get(name, ()) else visit.place,
                fix=f"Pass `{name}: {was[name]}` to keep the old behaviour.",
            )
    for name in [name for name in difference.limits if name not in reference.keywords][:1]:
        (literal, where), *_ = difference.new.defaults[name].items()
        summary = f"`{visit.name}` now holds more of its input to `{name}`, which is {literal} by default"
        yield visit.finding(
            "review",
            "code-changed",
            summary,
            subject=f"{visit.name}({name})",
            source=where.place,
            fix=f"Set `{name}` to fit the largest input.",
        )


def _settings(made: Value) -> dict[str, str]:
    """The options that a new object keeps, however their defaults were worked out."""
    slots = made.slots if isinstance(made, Object) else {}
    kept = [one for name, one in slots.items() if isinstance(one, Object) and re.fullmatch(OPTIONS, name)]
    return {
        name: f'"{value}"' if isinstance(value, str) else spelt(value) or ""
        for one in kept
        for name, value in one.slots.items()
        if isinstance(value, str | bool | float) and "version" not in name.lower()
    }


def _reads(code: str, key: str) -> bool:
    return bool(
        re.search(rf"\.{re.escape(key)}\b|[{{,]\s*{re.escape(key)}\s*[,=}}]|['\"]{re.escape(key)}['\"]", code)
    )


def redesigned(visit: Visit, difference: Difference) -> Iterator[Finding]:
    """Changes that are too broad to name their effect, which count only across a major bump."""
    old, new = difference.old, difference.new
    was, now = difference.ranges(difference.before.tables, difference.after.tables)
    moved = [name for name, wanted in sorted(now.items()) if was.get(name, wanted) != wanted]
    if moved:
        name = moved[0]
        ranges = f"{was[name]} to {now[name]}"
        summary = f"`{visit.name}` looks its answers up in {name}, which goes from {ranges}"
        yield visit.finding(
            "review", "code-changed", summary, fix="Check the answers that the repo relies on."
        )
    elif (
        max(len(old.code) / 2, len(new.code)) < SMALL
        and not difference.delegates
        and (
            how := patterns.change(
                old.nodes, new.nodes, difference.before.patterns | difference.after.patterns, new.size
            )
        )
    ):
        yield visit.finding("review", "code-changed", f"`{visit.name}` {how}", fix=TRY_IT)
    elif visit.reference.arguments and len(difference.refusals) > 1:
        yield _broad(visit, "raise-added", "has new ways to fail", difference.refusals[0][:300])
    elif helper := difference.moved_helper:
        summary = f"`{visit.name}` leaves its work to {helper}, which moves to a new major"
        yield visit.finding("review", "code-changed", summary, fix=TRY_IT)
    elif difference.is_replaced or difference.has_new_logic:
        yield _broad(visit, "rewritten", "has changed widely")


def _broad(visit: Visit, kind: FindingKind, what: str, quote: str = "") -> Finding:
    """One finding for an object and all the calls on it."""
    start = visit.origin
    sites = [visit.reference.site, start.reference.site]
    summary = f"The code behind `{start.name}` {what}"
    return start.finding("review", kind, summary, sites=sites, quote=quote, fix=TRY_IT)


def handed_on(visit: Visit, difference: Difference) -> Iterator[Finding]:
    """For a function that other code calls, in ways that are not seen."""
    old, new = function_of(visit.before.value), function_of(visit.after.value)
    was, now = parameter_names(old), parameter_names(new)
    sites = sorted(visit.reference.whole_uses) or [visit.reference.site]
    if was[-1:] in (["cb"], ["callback"], ["done"]) and not takes(new, len(was) - 1) and was[-1] not in now:
        summary = f"`{visit.name}` no longer takes a callback"
        yield visit.finding("review", "signature-changed", summary, sites=sites)
    elif difference.is_replaced:
        summary = f"The code behind `{visit.name}` has changed widely"
        yield visit.finding("review", "rewritten", summary, sites=sites, fix=TRY_IT)
