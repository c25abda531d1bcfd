"""What can be said of a macro without expanding it."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from ....common.syntax import child, text, walk
from ...manifest import identifier
from ..model.items import Item, Scope
from ..model.modules import modules_mentioning
from ..model.nodes import parts
from ..usage.references import Reference

_BUILDS_NAMES = re.compile(r"\b(include|paste|concat_idents)\s*!")
_DECLARING = (
    r"\b(pub|vis) ((const|unsafe|async) )*"
    r"(fn|struct|enum|union|type|const|static|trait|mod|use [^;]{0,400}) ?"
)
_KEYWORD = re.compile(r"(?<![:$\w])\w+")
_MARK = re.compile(r"\w+|[@;#]|=>")
_BUILT_IN = frozenset(
    "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize Deserialize Error".split()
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
    """Whether the type is handed to a macro that implements the trait for its input."""
    crate = trait.crate
    header = re.compile(rf"\bimpl\b[^{{;]{{0,200}}\b{re.escape(trait.name)}\s+for\s+\$")
    return any(
        header.search(text(definition))
        for scope in modules_mentioning(crate, trait.name)
        for call in scope.invocations
        if _has(name, text(call))
        for definition in crate.definitions(text(child(call, "macro")))
    )


def unmatched(reference: Reference, before: Item, after: Item) -> list[Node]:
    """The call's keywords that no rule knows any more; or the call, if it fits a rule that is gone."""
    old, new = _forms(before), _forms(after)
    if after.node.type != "macro_definition" or old <= new:
        return []
    lost = set(_KEYWORD.findall(" ".join(old))) - set(_KEYWORD.findall(" ".join(new)))
    if stale := [one for one in walk(reference.syntax) if one.type == "identifier" and text(one) in lost]:
        return stale
    if any(re.fullmatch(r"\$\(\$:tt\)[*+]", form) for form in new):
        return []
    call = set(_MARK.findall(text(reference.syntax)))
    fixed = (set(_MARK.findall(re.sub(r"\$:\w+|\$\(.*\)[^*+?]?[*?]", "", form))) for form in old - new)
    return [reference.written[-1]] if any(marks <= call for marks in fixed) else []


def _forms(macro: Item) -> set[str]:
    """Each rule's pattern, without its variables' names and its optional last comma."""
    patterns = (text(child(rule, "left"))[1:-1] for rule in parts(macro.node) if rule.type == "macro_rule")
    bare = (re.sub(r"\$\w+\s*:\s*", "$:", re.sub(r"//.*", "", pattern)) for pattern in patterns)
    return {re.sub(r"(\$\(,\)[?*]|,)$", "", re.sub(r"\s+(?!\w)|(?<!\w)\s+", "", pattern)) for pattern in bare}


def is_derived(item: Item) -> bool:
    """Whether a derive that is not well known may give a type methods."""
    derives = (one.partition("derive(")[2] for one in item.attributes)
    return any(set(re.findall(r"\b[A-Z]\w*", listed)) - _BUILT_IN for listed in derives)
