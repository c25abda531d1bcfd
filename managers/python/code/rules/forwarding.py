"""Checks the keywords of calls that reach the package by a way which the scan does not follow."""

from collections.abc import Collection, Iterator
from functools import cache

from msgspec.structs import replace

from ..model.calls import keyword_handling, onward_calls, targets
from ..model.definitions import Arguments, Class, Event, Module
from ..model.terms import Term, attribute, known
from ..model.values import Instance, is_vague
from ..model.version_pair import VersionPair, public_name
from .change import Change, unproven
from .signatures import Call


def refused_keywords(
    pair: VersionPair, handled: Collection[Class], calls: Collection[tuple[Event, Module]]
) -> Iterator[tuple[Change, Event, Module]]:
    """Yield the keywords that the package no longer takes. `handled` are the classes that the code uses."""

    @cache
    def methods(name: str) -> list[tuple[Term, Term]]:
        owners = (Instance(of) for of in handled if pair.old.member(Instance(of), name).published)
        twins = ((owner, pair.counterpart(owner, pair.new)) for owner in owners)
        return [(attribute(known(old), name), attribute(known(new), name)) for old, new in twins if new]

    for event, module in calls:
        assert event.arguments
        given, is_untyped = event.arguments, is_vague(pair.old.evaluate(event.target))
        guessed = methods(event.name) if is_untyped and event.target.op == "attribute" else []
        # Where several classes have the method, each of them has to refuse the keyword.
        refusals = [_refused(pair, event, *each, given.keywords) for each in guessed]
        found = refusals[0] if refusals and all(refusals) else []
        for handed in given.positional[:1]:  # as to `partial` or `submit`
            found += _refused(pair, event, handed, handed, given.keywords)
        for wrapper in targets(pair.new, event.target):
            if onward := onward_calls(wrapper):
                lost = [
                    each for each in given.keywords if keyword_handling(pair.new, wrapper, each) == "rejected"
                ]
                found += (
                    one for call in onward for one in _refused(pair, event, call.target, call.target, lost)
                )
        yield from ((change, event, module) for change in found)


def _refused(
    pair: VersionPair, event: Event, was: Term, now: Term, keywords: Collection[str]
) -> list[Change]:
    olds = targets(pair.old, was) if keywords else []
    if not (olds and olds[0].definition.module.published and (news := targets(pair.new, now))):
        return []
    assert event.arguments
    given = Arguments(keywords={each: event.arguments.keywords[each] for each in keywords}, starred=True)
    name = public_name(pair.old, olds[0].definition).removesuffix(".__init__")
    misfits = Call(pair, replace(event, arguments=given), name, olds[0], news[0]).misfits()
    # With no `about`, it gets no edit: the call on that line is another function's.
    return [replace(unproven(each), about=None) for each in misfits if each.rule == "keyword-removed"]
