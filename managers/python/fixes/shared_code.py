"""Measures how much of its code a definition shares with one of another name."""

import re
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import takewhile

from ..code.model.calls import by_position
from ..code.model.definitions import Class, Definition, Function
from ..code.model.fingerprints import of_function

LEAST_SHARED = 0.8
"""The share at which one is likely to be the other, renamed."""
LONGEST = 400
"""Tokens of a function that is compared in part."""
NEARLY_ALL = 0.99


def shared_code(old: object, new: object) -> float:
    """Return a share from 0 to 1. It is 1 only for the same code, and 0 for code too slight to tell by."""
    if isinstance(old, Class) and isinstance(new, Class):
        return _of_classes(old, new)
    return _of_functions(old, new) if isinstance(old, Function) and isinstance(new, Function) else 0


def decoration(of: Definition) -> str:
    """Return the code of a definition's decorators, without its layout and the modules of their names."""
    if not of.decorators:
        return ""
    *above, head = of.module.text.split("\n", of.line)[: of.line]
    indent = head.removesuffix(head.lstrip())
    rows = takewhile(lambda row: not re.match(rf"{indent}\w", row), reversed(above))
    found = re.search(rf"(?ms)^{indent}@.*", "\n".join(reversed(list(rows))))
    code = re.sub(r"(?m)(^|\s)# .*|(?<=@)[\w.]+\.|\s|,(?=\s*\))", "", found[0] if found else "")
    return " ".join([*of.decorators, code.replace('"', "'")])


def _of_classes(old: Class, new: Class) -> float:
    before, after = ({each.name: each for each in of.methods} for of in (old, new))
    if len(before) < 2 or before.keys() != after.keys():
        return 0
    share = sum(
        1 if each.text == after[name].text else _of_functions(each, after[name])
        for name, each in before.items()
    )
    bases = ([base.data for base in of.bases] for of in (old, new))
    is_same_kind = next(bases) == next(bases) and old.scope.names.keys() == new.scope.names.keys()
    is_same_kind &= _attributes(old) == _attributes(new) and decoration(old) == decoration(new)
    is_same_kind &= all(decoration(each) == decoration(after[name]) for name, each in before.items())
    return min(share / len(before), 1 if is_same_kind else NEARLY_ALL)


def _attributes(of: Class) -> list[str]:
    written = (of.module.assignments.get(f"{of.inner}.{name}", "") for name in sorted(of.scope.names))
    return ["".join(each.split()) for each in written]


def _of_functions(old: Function, new: Function) -> float:
    if not (old.text and new.text) or len(old.body.parameters) != len(new.body.parameters):
        return 0
    with suppress(SyntaxError, RecursionError):
        before, after = of_function(old.text), of_function(new.text)
        if not (before.chains or before.selects):
            return 0
        if before.tokens == after.tokens:
            return 1 if decoration(old) == decoration(new) else NEARLY_ALL
        words = old.name.lower().split("_"), new.name.lower().split("_")
        is_related = set(words[0]) & set(words[1]) and by_position(old.body.parameters)[1:]
        if is_related and len(before.tokens) <= LONGEST:
            return min(SequenceMatcher(None, before.tokens, after.tokens).ratio(), NEARLY_ALL)
    return 0
