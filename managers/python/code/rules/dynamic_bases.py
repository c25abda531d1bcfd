"""Overrides in a class whose base is the result of a call into the package, and so cannot be resolved."""

from collections.abc import Iterator
from functools import cache, partial
from posixpath import dirname

from ..model.calls import by_position
from ..model.definitions import Class, Function, Module
from ..model.evaluator import Evaluator
from ..model.package import changed_texts
from ..model.values import definition_of
from ..model.version_pair import VersionPair
from .change import Change
from .subclasses import NOT_CALLED_BY_BASE, Placed, filled


def makers(evaluator: Evaluator, of: Class) -> list[Module]:
    """The package's modules whose functions give it a base."""
    callees = (definition_of(evaluator.evaluate(base.parts[0])[0]) for base in of.bases if base.op == "call")
    return [each.module for each in callees if each and each.module.published]


class LikelyOverrides:
    """A method is taken to override those near the maker that have its name and its parameters."""

    def __init__(self, pair: VersionPair) -> None:
        self.pair = pair
        self._changed_in = cache(partial(changed_texts, pair.new.package, pair.old.package))

    def changes(self, of: Class, maker: Module) -> Iterator[Placed]:
        pair = self.pair
        for own in of.methods:
            mine = by_position(filled(pair.old, own))
            if pair.breaks_only or not mine or own.name in NOT_CALLED_BY_BASE:
                continue
            for old in self._namesakes(dirname(maker.path), own.name):
                new = pair.counterpart(old, pair.new)
                if isinstance(new, Function) and by_position(filled(pair.old, old)) == mine:
                    now = by_position(filled(pair.new, new))
                    if len(now) != len(mine):
                        yield own, own.line, _change(pair, new, now)

    def _namesakes(self, folder: str, name: str) -> Iterator[Function]:
        for home, text in sorted(self._changed_in(folder).items()):
            if f"def {name}(" in text and (module := self.pair.old.package.module(home)):
                classes = (each for each in module.definitions() if isinstance(each, Class))
                yield from (method for each in classes for method in each.methods if method.name == name)


def _change(pair: VersionPair, method: Function, parameters: list[str]) -> Change:
    return Change(
        effect="review",
        kind="override-changed",
        subject=method.qualified,
        summary=f"`{method.qualified}`, which this may override, now takes `({', '.join(parameters)})`",
        source=pair.cite(pair.new, method),
        fix="If it does, change the override to match.",
    )
