"""Writes findings and notes for a terminal, in the manner of a compiler."""

from collections.abc import Iterator, Sequence

from depbump.records.wording import count

from ..outline.details import Depth, Item, with_repeats
from ..outline.diffs import Diff
from ..wording import line, place
from .screen import Screen, stack


def items(screen: Screen, shown: Sequence[Item], depth: Depth, indent: str) -> Iterator[str]:
    """Yield one block an item. Lines of the repo that the item before has shown are not repeated."""
    for item, is_repeat in with_repeats(shown):
        yield stack(_item(screen, item, depth, indent, is_repeat=is_repeat))


def diff(screen: Screen, one: Diff, indent: str) -> str:
    return stack(indent + screen.paint(text, text[:1]) for text in one.lines)


def _item(screen: Screen, item: Item, depth: Depth, indent: str, *, is_repeat: bool) -> Iterator[str]:
    label = f"{item.label}[{item.kind}]" if item.kind and (item.sites or depth.is_complete) else item.label
    most = None if depth.is_complete else 2
    yield screen.wrap(f"{indent}{label}: " if label else f"{indent}- ", item.text, item.label, most=most)
    inner = f"{indent}  "
    arrow = screen.paint(f"{inner}--> ", "gutter")
    sites = [] if is_repeat else item.sites[: depth.sites]
    for site in sites:
        hidden = len(item.sites) - len(sites) if site is sites[-1] else 0
        rest = f"  (and {count(hidden, 'more line')})" if hidden else ""
        code = line(site.code, max(screen.width - len(f"{inner}--> {place(site)} | {rest}"), 20))
        excerpt = screen.paint(" | ", "gutter") + screen.paint(code) if code else ""
        yield arrow + screen.paint(place(site)) + excerpt + screen.paint(rest, "dim")
    if is_repeat:
        yield f"{arrow}the same {'lines' if item.sites[1:] else 'line'}"
    notes = {"open": item.remark if depth.is_complete else "", "fix": item.fix}
    if depth.quote:
        notes = {"says": line(item.quote, depth.quote), "source": "; ".join(item.sources)} | notes
        printed = item.output.splitlines()[None if depth.is_complete else -6 :]
        yield from (screen.paint(f"{inner}{one}", "dim") for one in printed)
    for name, text in notes.items():
        if text:
            yield screen.wrap(f"{inner}= {name}: ", text, "gutter", most=most)
    for edit in item.edits[: None if depth.is_complete else 1] if depth.quote else ():
        yield screen.wrap(f"{inner}= ", f"{item.edits_title}, at {edit.caption}:", "gutter")
        yield diff(screen, edit, f"{inner}  ")
    if item.command and depth.is_complete:
        yield screen.command(inner, item.command)
