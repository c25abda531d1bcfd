"""Picks the files to read of a dependency that is assessed as a client. Some are many megabytes of code."""

import re
from collections.abc import Iterator

from .client import Client
from .definitions import Module
from .pair import Pair
from .terms import Term, attribute, term

BUDGET = 300_000
"""Characters that are read in full, beside the files that spell a name which is gone."""


def worth_reading(client: Client, pair: Pair, paths: list[str]) -> list[str]:
    texts, kept, size = client.texts(), [], 0
    for path in sorted(paths, key=lambda path: len(texts[path])):
        size += len(texts[path])
        if size <= BUDGET or any(_is_lost(pair, name) for name in _spelled(texts[path], pair.old.roots)):
            kept.append(path)
    return sorted(kept)


def _spelled(text: str, roots: list[str]) -> Iterator[Term]:
    """The package's names in its imports, and the attributes that are read from what those bind."""
    for root in map(re.escape, roots):
        bound: dict[str, Term] = {}
        for name, alias in re.findall(rf"import ({root}[\w.]*+)(?: as (\w+))?", text):
            bound[alias or name] = term("module", name)
        for name, listed in re.findall(rf"from ({root}[\w.]*+) import (\([^()]*+|[^\n]*+)", text):
            for member, alias in re.findall(r"(\w+)(?: as (\w+))?", listed):
                bound[alias or member] = attribute(term("module", name), member)
                yield term("module", name)
        for alias, owner in bound.items():
            yield owner
            yield from (attribute(owner, name) for name in sorted(set(re.findall(rf"{alias}\.(\w+)", text))))


def _is_lost(pair: Pair, name: Term) -> bool:
    if name.op == "module":
        return pair.old.library.has(name.data) and not pair.new.library.has(name.data)
    owner = pair.new.evaluate(name.parts[0])[0]
    if isinstance(owner, Module) and pair.new.binds(owner, name.data):
        return False
    return bool(pair.old.resolves(name)) and not pair.new.member(owner, name.data).present
