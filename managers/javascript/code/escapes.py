"""Objects that the client hands to code that cannot be followed, and the events that they emit."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from depbump.records.analysis import Use
from depbump.records.findings import Finding, FindingKind, Site

from .difference import Difference
from .model.values import Function, Object, kind_of, options
from .side import Outcome, Side
from .undecided import EVERYWHERE
from .usage.index import Index
from .usage.references import LISTENS, Argument
from .visit import Pair, Visit

_EMITS = re.compile(rb"""\bemit\(\s*['"]([\w:-]+)['"]([^()]*)\)""")
_OF_STREAMS = "error", "close", "end", "data", "finish", "drain", "readable"


class Escapes:
    def __init__(self, pair: Pair, index: Index) -> None:
        self.pair, self.index = pair, index
        self.escaped: dict[int, Visit] = {}

    def note(self, visit: Visit) -> None:
        for value in options(visit.before.value) if "passed" in visit.reference.fates else ():
            if isinstance(value, Object) and (
                isinstance(value.proto, Object) or (visit.is_api and value.kind != "function")
            ):
                self.escaped.setdefault(id(value if visit.is_api else value.proto), visit)

    @cached_property
    def changed_events(self) -> dict[str, str]:
        was, now = _events(self.pair.old), _events(self.pair.new)
        found = {}
        for name, counts in was.items():
            if name in now and min(counts) and not counts & now[name]:
                found[name] = f"The event `{name}` is now emitted with other arguments"
            elif name not in now and name not in _OF_STREAMS and not self.pair.new.mentions(name):
                found[name] = f"The event `{name}` is no longer emitted"
        return found

    def event(self, call: Visit) -> Finding | None:
        name = call.reference.arguments[0].value if call.reference.arguments else None
        if isinstance(name, str) and call.parent and call.parent.reference.name in LISTENS:
            return self._event(call, name, [call.reference.site]) if name in self.changed_events else None
        return None

    def _event(self, visit: Visit, name: str, sites: list[Site]) -> Finding:
        subject = f"{self.pair.name}({name})"
        return visit.finding(
            "review", "signature-changed", self.changed_events[name], subject=subject, sites=sites
        )

    def findings(self, uses: list[Use]) -> Iterator[Finding]:
        """Where the repo's text has a method or an event that such an object lost, or that was rewritten."""
        followed = {use.site for use in uses}
        for visit in list(self.escaped.values())[:20]:
            events = self.changed_events if self.pair.old.has(visit.before.value, "on") else {}
            wanted = {name: rf"(?<!console)\.{re.escape(name)}\(" for name in _methods(self.pair.old, visit)}
            wanted |= {
                name: rf"""\.(?:{"|".join(LISTENS)})\(\s*['"]{re.escape(name)}['"]""" for name in events
            }
            for name, sites in self.index.search(wanted, self.pair.subject.covers).items():
                if not (sites := [site for site in sites if site not in followed]):
                    continue
                if name in events:
                    yield self._event(visit, name, sites)
                elif change := self._change(visit, name):
                    kind: FindingKind = "member-removed" if change == "is gone" else "rewritten"
                    summary = f"`{name}` of `{visit.name}` {change}, and may be called here"
                    yield visit.finding("review", kind, summary, subject=f"{visit.name}.{name}", sites=sites)

    def _change(self, visit: Visit, method: str) -> str:
        if self.pair.new.has(visit.after.value, method) is False:
            return "is gone"
        before, after = (
            side.call(Outcome(side.member(owner, method), owner), "call", (Argument("spread"),)).trace
            for side, owner in ((self.pair.old, visit.before.value), (self.pair.new, visit.after.value))
        )
        return "has changed widely" * Difference(self.pair, before, after).is_replaced


def _methods(side: Side, visit: Visit) -> list[str]:
    holders = [
        one
        for one in side.lineage(visit.before.value)
        if isinstance(one, Object) and kind_of(one) == "object"
    ]
    found = {name for one in holders for name, value in one.slots.items() if isinstance(value, Function)}
    return sorted(name for name in found - EVERYWHERE if len(name) > 3 and name[0].isalpha())


def _events(side: Side) -> dict[str, set[int]]:
    """With the numbers of arguments that each is emitted with."""
    found: dict[str, set[int]] = defaultdict(set)
    for line in side.modules.lines("emit("):
        for name, rest in _EMITS.findall(line):
            found[name.decode()].add(rest.count(b","))
    return found
