"""Finds the arguments that make a function do what a retired keyword made it do.

A version that takes both the old and the new keyword is specialised to each, and the two are compared.
"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping

from ..code.model.definitions import Function, FunctionNode
from ..code.model.parsing import parse_function
from .residual import Specialiser, Variables, keyword_dict, spelled
from .wrappers import defaults

GIVEN = "_1_"
"""Stands for the value that the caller passes for the retired keyword."""
LONGEST = 12_000
"""Characters of a function that is compared with itself."""
MOST_TRIALS = 30


class Equivalents:
    """Compares what one function does with a retired keyword and with others.

    `front` is the function that is called, and `function` that or a helper that it hands the keyword to.
    `given` has the call's keywords, each with its literal value or `...`.
    """

    def __init__(
        self, front: Function, function: Function, keyword: str, given: Mapping[str, object]
    ) -> None:
        self.node, self.keyword, self.given = parse_function(function.text), keyword, given
        self.defaults = defaults(self.node) | defaults(parse_function(front.text))
        self.named = {each.arg for each in ast.walk(self.node.args) if isinstance(each, ast.arg)}
        marks = (ast.unparse(each) for each in self.defaults.values() if not isinstance(each, ast.Constant))
        self.specialiser = Specialiser({GIVEN: given.get(keyword, ...)}, frozenset(marks))
        self.related = _related(self.node, keyword)

    @staticmethod
    def can_read(function: Function) -> bool:
        is_open = re.search(r"\b(locals|vars)\(\)", function.text) or function.module.is_stub
        return 0 < len(function.text) <= LONGEST and not (is_open or function.body.unreadable)

    def has_no_effect(self, *, but_stored: bool = False) -> bool:
        """Return whether the keyword changes nothing, or nothing but an attribute of its own name."""
        stores = rf"(?m)^ *(self\.)?{self.keyword} = .*\n" if but_stored else "^$"
        for left_out in (), self.related:
            sides = (self._work(each, left_out) for each in (self._passed, {}))
            passed, absent = (re.sub(stores, "", "\n".join([*each, ""])) for each in sides)
            if passed != absent or "NotImplemented" in passed:
                return False
        return True

    def find(self, wanted: Collection[str], retired: Collection[str]) -> Iterator[tuple[str, str, list[str]]]:
        """Yield a `wanted` keyword that does the same, with its value and the keywords that it replaces.

        `retired` are the call's other keywords that have to go. Several may have set one thing together.
        """
        others = [each for each in retired if each in self.related]
        trials = [(name, value) for name in wanted for value in self._values(name)][:MOST_TRIALS]
        is_joint = others and all(self.given[each] is not ... for each in others)
        for replaced, today in ((others, ()), ([], others)) if is_joint else (([], others),):
            work = self._work(self._passed, today)
            for name, value in trials:
                if self._work({name: value}, others) == work:
                    yield name, ast.unparse(value), [self.keyword, *replaced]
                    return

    @property
    def _passed(self) -> Variables:
        return {self.keyword: ast.Name(GIVEN, ast.Load())}

    def _values(self, name: str) -> Iterator[ast.expr]:
        """Yield the caller's value, and if that is a literal, those that the function knows for `name`."""
        yield ast.Name(GIVEN, ast.Load())
        if (value := self.given[self.keyword]) is ...:
            return
        yield from [ast.Constant(not value)] if isinstance(value, bool) else []
        for node in ast.walk(self.node):
            match node:
                case ast.Compare(ast.Name(subject), _, [options]) | ast.Assign([ast.Name(subject)], options):
                    listed = getattr(options, "elts", [options]) if subject == name else []
                    yield from (each for each in listed if isinstance(each, ast.Constant))

    def _work(self, keywords: Mapping[str, ast.expr], left_out: Collection[str] = ()) -> list[str]:
        """Return what the function does with these keywords, and the call's others that bear on them."""
        passed: Variables = {
            name: ast.Name(name, ast.Load()) if value is ... else ast.Constant(value)  # type: ignore[arg-type]
            for name, value in self.given.items()
            if name in self.related and name not in left_out
        }
        passed.update(keywords)
        variables = {
            name: self.defaults[name] for name in {*self.related, self.keyword} & self.defaults.keys()
        }
        variables |= {name: value for name, value in passed.items() if name in self.named}
        if rest := self.node.args.kwarg:
            variables[rest.arg] = keyword_dict(
                {name: value for name, value in passed.items() if name not in self.named}
            )
        given = self.specialiser.given[GIVEN]
        work = spelled(self.specialiser.run(self.node, variables))
        return work if given is ... else [each.replace(GIVEN, repr(given)) for each in work]


def _related(function: FunctionNode, keyword: str) -> set[str]:
    """Return the other words of the statements that name a keyword."""
    statements = [set(re.findall(r"\w+", ast.unparse(each))) for each in function.body]
    return set().union(*(words for words in statements if keyword in words)) - {keyword}
