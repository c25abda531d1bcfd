"""Fixes for a name or a member that is gone or deprecated."""

import re
from collections.abc import Iterator
from itertools import chain

from msgspec.structs import replace

from depbump.records.wording import folded

from ...analysis.replacements import Replacement, Trial
from ..code.model.overloads import signatures
from ..code.model.values import UNKNOWN
from ..code.rules.names import DEFINED
from ..code.rules.visit import Visit, function_of, names_in, parameter_names
from . import inlining, successors
from .source_file import SourceFile
from .successors import History
from .trials import Attempt, Place, Proposal, all_hold, fits, takes_calls

MOST_SIBLINGS = 80
_SAME_THING = "alias", "forwarder", "same-body"


class Member:
    """A member that the repo takes, and the places in which its replacement may stand."""

    def __init__(self, file: SourceFile, visit: Visit, history: History, quote: str = "") -> None:
        self.file, self.visit, self.history, self.quote = file, visit, history, quote
        self.name, self.label = visit.reference.name, file.node_at(visit.reference)
        self.owners: list[Visit] = []
        """Its owner, then that one's, as far back as the repo takes only members."""
        while visit.parent and visit.reference.step == "member" and (visit.reference.name != "default"):
            self.owners.append(visit := visit.parent)

    def proposals(self) -> Iterator[Proposal]:
        """Yield what the two versions and the notes offer, the surest first."""
        visit, history, owner = self.visit, self.history, Place.of(self.owners[0])
        yield from self._tried(self._once("code", successors.by_code(visit, owner)))
        own = [(self.quote, True), *successors.own_warnings(visit)]
        yield from self._advised(iter(own))
        yield from inlining.of_wrapper(self.file, visit, owner)
        yield from self._advised(history.said_of(self.name, visit))
        yield from self._tried(history.noted(visit.name))
        yield from self._through_members()
        if owner.at([self.name], visit) is None:  # a name that still works is not replaced on a guess
            yield from self._tried(history.described_alike(self.name))
            yield from self._tried(self._once("place", self._moved_beside()))
            yield from self._tried(self._once("likeness", successors.by_likeness(visit, owner)))

    def _once(self, search: str, found: Iterator[Replacement]) -> Iterator[Replacement]:
        """Return a search's result, which all lines that reach the member in the same way share."""
        visit = self.visit
        question = search, visit.first, visit.is_called, visit.checked, visit.reference.typed
        return iter(visit.pair.once(question, lambda: list(found)))

    def from_versions_between(self) -> Iterator[Proposal]:
        return self._advised(self.history.said_of(self.name, self.visit, is_between=True))

    def _advised(self, messages: Iterator[tuple[str, bool]]) -> Iterator[Proposal]:
        for message, is_sure in messages:
            yield from inlining.of_message(self.file, self.visit, Place.of(self.owners[0]), message)
            for replacement, trial in self._tried(successors.advised(iter([(message, is_sure)]), self.name)):
                yield (
                    replacement,
                    Trial(" ".join(message.split())[:300]) if successors.is_choice(message) else trial,
                )

    def _tried(self, replacements: Iterator[Replacement]) -> Iterator[Proposal]:
        for replacement in replacements:
            names = [one for one in re.split(r"[.#]", replacement.new) if one != "prototype"]
            if inlining.is_standard(replacement.new):
                yield from inlining.by_global(self.file, self.visit, replacement)
            elif found := next(self._ways(names, replacement.ground == "message"), None):
                levels, way, place, is_whole = found
                holds = fits(self.visit, place)
                if holds is False and replacement.ground in _SAME_THING and takes_calls(self.visit, place):
                    holds = None  # the steps that fail on it are breaks of their own
                if replacement.ground in ("forwarder", "message", "note") and successors.differs(
                    self.visit, way[-1], place
                ):
                    holds = False
                if (
                    holds
                    and replacement.ground == "message"
                    and successors.is_in_doubt(self.visit, way[-1], place)
                ):
                    holds = None
                if way[0] in (self.owners[levels].reference.own or ()):  # the repo's subclass has that name
                    holds = False
                is_guess, spelt = replacement.ground == "likeness", ".".join(way)
                sentence = (
                    f"Perhaps `{spelt}`, its closest match in the new version."
                    if is_guess
                    else f"Use `{spelt}`."
                )
                edits = self.file.rename(self.label, spelt, levels) if holds is not False else []
                then = self.visit.moved_to(place.outcome, place.shape).children if edits else []
                yield (
                    replace(replacement, exact=replacement.exact and is_whole),
                    Attempt(sentence, edits, holds, then),
                )

    def _ways(self, names: list[str], is_stated: bool) -> Iterator[tuple[int, list[str], Place, bool]]:
        """Yield how a dotted name can be reached: from how many owners back, by which names, and to what.

        The last value is False where a part of the name was left out that may stand for something else.
        """
        visit = self.visit
        is_ours = len(names) == 1 or folded(names[-2]) in successors.known_as(visit)
        last = len(names) - 1
        for start in range(last, -1, -1) if is_ours else (*range(last - 1, -1, -1), last):
            way = names[start:]
            for levels, owner in enumerate(self.owners if is_ours or way[1:] else self.owners[:1]):
                is_same = way == [one.reference.name for one in reversed([visit, *self.owners][: levels + 1])]
                if not is_same and (place := Place.of(owner).at(way, visit)):
                    yield levels, way, place, is_ours or len(way) > 1
        old, new, name = visit.pair.old, visit.pair.new, names[-1]
        is_open = new.has(visit.after.owner, name) is None and not any(self.owners[0].shape(new))
        is_other = is_open and is_ours and name != self.name and name.isidentifier()
        # A name that the makers advise, and that the code never spelt out, is made as the program runs.
        is_made = is_stated and not old.mentions(name, DEFINED) and new.mentions(name)
        if is_other and (is_made or new.mentions(name, DEFINED)):
            yield 0, [name], Place(new, UNKNOWN, [None]), False

    def _through_members(self) -> Iterator[Proposal]:
        """Yield a fix for a group that is gone, such as `utils`, if each member in use has a new place."""
        steps, trials = self.visit.children, []
        if not steps or self.visit.reference.is_read or any(one.reference.step != "member" for one in steps):
            return
        beside = self.visit.pair.once(self.owners[0].first, lambda: Place.of(self.owners[0]).names)
        for step in steps:
            inner = Member(self.file, step, self.history)
            joined = {folded(self.name + inner.name), folded(inner.name + self.name)}
            alike = [one for one in beside if folded(one) in joined]
            guesses = (Replacement("name", inner.name, one, "likeness") for one in (*alike, inner.name))
            said = chain(successors.own_warnings(step), self.history.said_of(inner.name, step))
            found = chain(
                inner._advised(said), inner._tried(self.history.noted(step.name)), inner._tried(guesses)
            )
            if not (trial := next((one for _, one in found if one.edits and one.fits is not False), None)):
                return
            trials.append(trial)
        edits = [edit for one in trials for edit in one.edits]
        listed = ", ".join(dict.fromkeys(re.findall(r"`[^`]+`", " ".join(one.sentence for one in trials))))
        yield (
            Replacement("name", self.name, listed, "moved", exact=False),
            Trial(f"Use {listed}.", edits, all_hold(one.fits for one in trials)),
        )

    def _moved_beside(self) -> Iterator[Replacement]:
        """Yield the one group beside or above the owner that has a function of this name and parameters."""
        visit, found = self.visit, []
        was = function_of(visit.before.value)
        for owner in self.owners[:2] if visit.is_api and (visit.is_called or was) else ():
            start = Place.of(owner)
            for way in ([self.name], *([one, self.name] for one in start.names[:MOST_SIBLINGS])):
                place = start.at(way, visit) if way[0] != "default" else None
                if place and _is_declared_alike(visit, place):
                    found.append((".".join(way), successors.has_same_body(was, function_of(place.value))))
        for spelt, is_same in found if len(found) == 1 else ():
            yield Replacement("name", self.name, spelt, "same-body" if is_same else "likeness")


def _is_declared_alike(visit: Visit, place: Place) -> bool:
    was, now = function_of(visit.before.value), function_of(place.value)
    if was and now:
        return parameter_names(was) == parameter_names(now)
    old, new = (signatures(one, constructs=False) for one in (visit.shape(visit.pair.old), place.shape))
    return bool(old and new and names_in(old[0]) == names_in(new[0]))
