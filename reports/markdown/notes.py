"""One upgrade's research, and all of it consolidated."""

import re
import textwrap
from collections.abc import Iterator

from depbump.records.plan import Consolidated
from depbump.records.research import Advisory, Entry, Research
from depbump.records.wording import count, join_names

from ..outline import appendices, grouped
from ..outline.details import advisory_facts
from ..outline.terms import ENTRY_KINDS, WEIGHTY
from ..wording import quoted
from .syntax import bullets, code, fence, item, link, text

_FENCE = re.compile(r"^[ \t]*(?:```|~~~).*\n?", re.MULTILINE)


def research(document: Research) -> Iterator[str]:
    yield f"# {code(document.name)} {text(document.current)} → {text(document.target)}"
    yield f"{appendices.contents(document).capitalize()}."
    if document.advisories:
        yield "## Known vulnerabilities"
        yield bullets(
            [
                f"{advisory(one)} ({text(advisory_facts(one))}): {text(one.summary, 200)}"
                for one in document.advisories
            ]
        )
    for release in document.releases:
        yield f"## {text(release.version)}"
        for same in grouped(appendices.weightiest_first(release.entries), lambda entry: entry.kind):
            yield f"### {ENTRY_KINDS[same[0].kind]}"
            yield "\n".join(map(_entry, same))
    for title, lines in appendices.limits(document):
        yield f"## {title}"
        yield bullets([text(one) for one in lines])


def consolidated(document: Consolidated) -> Iterator[str]:
    yield "# What changes, across all upgrades"
    for title, lines in ("Interactions", document.interactions), ("Gaps", document.gaps):
        if lines:
            yield f"## {title}"
            yield bullets([text(one) for one in lines])
    for kind, title in ENTRY_KINDS.items():
        changes = [change for change in document.changes if change.entry.kind == kind]
        yield f"## {title} ({len(changes):,})" if changes else ""
        limit = None if kind in WEIGHTY else 3
        for same in grouped(changes, lambda change: tuple(change.packages)):
            yield f"### {join_names([code(name) for name in same[0].packages], 6)}"
            yield "\n".join(f"- {text(one.version)}: {_brief(one.entry, 600)}" for one in same[:limit])
            if limit and same[limit:]:
                yield f"The research has {count(len(same) - limit, 'more entry', 'more entries')}."


def advisory(known: Advisory) -> str:
    """Return an advisory's id, as a link if it has an address."""
    return link(code(known.id), known.url) if known.url else code(known.id)


def _brief(entry: Entry, limit: int) -> str:
    return f"{text(quoted(entry.text, limit))} {_credit(entry)}"


def _entry(entry: Entry) -> str:
    """Return the whole entry, with its paragraphs and its code."""
    blocks = []
    for number, part in enumerate(_FENCE.split(entry.text)):
        if number % 2:
            blocks.append(fence([textwrap.dedent(part).rstrip()]))
        else:
            blocks += filter(None, (text(quoted(one)) for one in re.split(r"\n\n+|\n(?= *[-*] )", part)))
    if blocks and not blocks[0].startswith("```"):
        return item([f"{blocks[0]} {_credit(entry)}", *blocks[1:]])
    return item([_credit(entry), *blocks])


def _credit(entry: Entry) -> str:
    is_news = entry.replacement and entry.replacement not in entry.text
    instead = f"Instead: {code(entry.replacement or '')}. " if is_news else ""
    return f"{instead}({link('source', entry.source)}{'; read by a model' if entry.by_model else ''})"
