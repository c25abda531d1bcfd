"""What can be said of a macro without expanding it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ....common.syntax import child, fingerprint, text, walk
from ...manifest import identifier
from ...versions import VERSIONS
from ..model.items import Item, Scope
from ..model.modules import modules_mentioning
from ..model.nodes import ancestors, parts
from ..usage.references import Reference

_BUILDS_NAMES = re.compile(r"\b(include|paste|concat_idents)\s*!")
_DECLARING = (
    r"\b(pub|vis) ((const|unsafe|async) )*"
    r"(fn|struct|enum|union|type|const|static|trait|mod|use [^;]{0,400}) ?"
)
_EXPORTS_TYPES = re.compile(r"\b(pub|vis) (struct|enum|union|type|trait|mod|use)\b|\bimpl\b[^{]*\$")
_VALUE_HEAD = re.compile(
    r"\b(?:pub|vis) (?:(?:\w+ ){0,3}fn (?:\[[^\]]*\]|[^;])*|(?:const|static) [^=]*)"
    r"|# \[ cfg \([^\]]*\] (?=pub)"
)
_KEYWORD = re.compile(r"(?<![:$\w])\w+")
_MARK = re.compile(r"\w+|[@;#]|=>")
_BUILT_IN = frozenset(
    "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize Deserialize Error".split()
)


def generators(scopes: list[Scope], *words: str) -> set[bytes]:
    """A mark for each macro call that could make the last name, for the type that any other names.

    Equal marks mean that the macro, and the part of the call that has the name, are the same.
    """
    found = set()
    for crate, node in ((scope.crate, node) for scope in scopes for node in scope.invocations):
        definitions = crate.expansion(text(child(node, "macro")))
        source = " ".join(map(text, [node, *definitions]))
        builds = "!" in source and _BUILDS_NAMES.search(source)
        if words[0] not in source and not builds:
            continue
        owner = [_has(word, source) for word in words[:-1]]
        name = _has(words[-1], text(node)) or _has(
            words[-1], source, r"\b(fn|const|type) |\bimpl\b[^{;]{0,200}" if owner else _DECLARING
        )
        borrowed = [
            f"{key} {VERSIONS.series_of(required.version)}".encode()
            for key, required in crate.manifest.requirements
            if re.search(rf"\b{identifier(key)}(!|::)", source)
        ]
        opaque = owner and node.type != "ERROR" and (borrowed or not definitions)
        if all(owner) and (name or opaque or builds):
            unseen = [crate.label.encode()] if "include!" in source else []  # what a build script writes
            code = [node] if builds else _statement(node, words[-1])
            found.add(b"".join([*unseen, *borrowed, _exports(definitions), *map(fingerprint, code)]))
    return found


def _outline(definitions: list[Node]) -> str:
    """What macros declare."""
    code = " ".join(word for one in definitions for word in _declaring_tokens(one))
    return re.sub(r'# \[ doc = "(?:[^"\\]|\\.)*" \] ', "", code)


def _exports(definitions: list[Node]) -> bytes:
    """Where a crate's own macros export only functions and constants, the heads of those say it all."""
    code = _outline(definitions)
    heads = [] if _EXPORTS_TYPES.search(code) else _VALUE_HEAD.findall(code)
    return " ".join(heads or [code]).encode()


def _declaring_tokens(tree: Node) -> Iterator[str]:
    """Without comments and the bodies of functions."""
    in_function = False
    for token in tree.children:
        if in_function and text(token).startswith("{"):
            in_function = False
            yield ";"
        elif token.child_count and not token.is_extra and token.type != "string_literal":
            yield from _declaring_tokens(token)
        elif not token.is_extra:
            is_named = text(token) == "fn" and not text(token.next_sibling).startswith("(")
            in_function = is_named or (in_function and text(token) != ";")
            yield text(token)


def _has(word: str, source: str, before: str = "") -> bool:
    return word in source and bool(re.search(rf"(?:{before})\b{re.escape(word)}\b", source))


def _statement(call: Node, word: str) -> list[Node]:
    """The tokens around a name, as far as a `;`, a `,` or a body."""
    token = next((one for one in walk(call) if not one.child_count and text(one) == word), None)
    if not token or not token.parent or call.type == "ERROR":
        return [call] if call.type == "ERROR" else []
    found: list[Node] = []
    for one in (one for one in token.parent.children[1:-1] if not one.is_extra):
        ends = one.type in (";", ",") or text(one).startswith("{")
        if ends and token in found:
            break
        found = [] if ends else [*found, one]
    return found


def member_generators(owner: Item, name: str) -> set[bytes]:
    return generators(
        modules_mentioning(owner.crate, owner.name, not owner.crate.is_off_platform(owner.gates)),
        owner.name,
        name,
    )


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


def unchanged(before: Item, after: Item) -> bool:
    """A procedural macro is as much its crate as its own function."""
    if before.node.type != "macro_definition":
        return before.crate.label == after.crate.label
    old, new = (
        list(map(fingerprint, [item.node, *item.crate.expansion(item.name)])) for item in (before, after)
    )
    return old == new


def unmatched(reference: Reference, before: Item, after: Item) -> list[Node]:
    """The call's keywords that no rule knows any more; or the call, if it fits a rule that is gone."""
    if after.node.type != "macro_definition":
        return []
    old, new = _forms(before), _forms(after)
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


def declares_otherwise(reference: Reference, before: Item, after: Item) -> bool:
    """The items that a macro makes are used by other code, which its rules say nothing of."""
    if after.node.type != "macro_definition":
        return True
    in_body = any(node.type == "block" for node in ancestors(reference.syntax))
    return not in_body and _outline(_with_helpers(before)) != _outline(_with_helpers(after))


def _with_helpers(macro: Item) -> list[Node]:
    """Its definition, and those of the macros that it calls outside any function."""
    found = [macro.node]
    for node in found:
        called = dict.fromkeys(re.findall(r"(\w+) !", _outline([node])))
        found += [one for name in called for one in macro.crate.definitions(name) if one not in found]
    return found


def is_derived(item: Item) -> bool:
    """Whether a derive that is not well known may give a type methods."""
    derives = (one.partition("derive(")[2] for one in item.attributes)
    return any(set(re.findall(r"\b[A-Z]\w*", listed)) - _BUILT_IN for listed in derives)
