"""What can be said of a macro without expanding it."""

import re
from collections.abc import Iterable

from ....common.syntax import child, text
from ...manifest import identifier
from ..model.items import Item, Scope
from ..model.modules import modules_mentioning

_BUILDS_NAMES = re.compile(r"\b(include|paste|concat_idents)\s*!")
_DECLARING = (
    r"\b(pub|vis) ((const|unsafe|async) )*"
    r"(fn|struct|enum|union|type|const|static|trait|mod|use [^;]{0,400}) ?"
)


def may_generate(scopes: Iterable[Scope], *words: str) -> bool:
    """Return whether some macro call could make the last name, for the type that any other names."""
    for crate, node in ((scope.crate, node) for scope in scopes for node in scope.invocations):
        definitions = crate.expansion(text(child(node, "macro")))
        source = " ".join(map(text, [node, *definitions]))
        owners = words[:-1]
        if not all(_has(word, source) for word in owners):
            continue
        declaring = r"\b(fn|const|type) |\bimpl\b[^{;]{0,200}" if owners else _DECLARING
        if _has(words[-1], text(node)) or _has(words[-1], source, declaring) or _BUILDS_NAMES.search(source):
            return True
        others = (identifier(key) for key, _ in crate.manifest.requirements)
        is_unseen = not definitions or any(re.search(rf"\b{other}(!|::)", source) for other in others)
        if owners and node.type != "ERROR" and is_unseen:
            return True
    return False


def _has(word: str, source: str, before: str = "") -> bool:
    return word in source and bool(re.search(rf"(?:{before})\b{re.escape(word)}\b", source))


def may_generate_member(owner: Item, name: str) -> bool:
    usual = not owner.crate.is_off_platform(owner.gates)
    return may_generate(modules_mentioning(owner.crate, owner.name, usual), owner.name, name)


def implements(trait: Item, name: str) -> bool:
    """Return whether the type is handed to a macro that implements the trait for its input."""
    crate = trait.crate
    header = re.compile(rf"\bimpl\b[^{{;]{{0,200}}\b{re.escape(trait.name)}\s+for\s+\$")
    return any(
        header.search(text(definition))
        for scope in modules_mentioning(crate, trait.name)
        for call in scope.invocations
        if _has(name, text(call))
        for definition in crate.definitions(text(child(call, "macro")))
    )
