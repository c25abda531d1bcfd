"""What can be said of a macro without expanding it."""

import re

from ..syntax import fingerprint, text
from .items import Item
from .nodes import ancestors, child, parts
from .walker import Reference

_BUILT_IN = frozenset(
    "Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd Serialize Deserialize Error serde".split()
)


def unchanged(before: Item, after: Item) -> bool:
    """A procedural macro is as much its crate as its own function."""
    if before.node.type != "macro_definition":
        return before.crate.label == after.crate.label
    old, new = (list(map(fingerprint, item.crate.expansion(item.name))) for item in (before, after))
    return old == new


def drops_a_form(reference: Reference, before: Item, after: Item) -> bool:
    """Whether a rule is gone whose fixed words the call has."""
    if after.node.type != "macro_definition":
        return False
    kept, call = _forms(after), set(re.findall(r"\w+|[@;#]|=>", text(reference.syntax)))
    takes_anything = any(re.fullmatch(r"\$\(\$:tt\)[*+]", form) for form in kept)
    dropped = (
        set(re.findall(r"\w+|[@;#]|=>", re.sub(r"\$:\w+|\$\(.*\)[^*+?]?[*?]", "", form)))
        for form in _forms(before) - kept
    )
    return not takes_anything and any(words <= call for words in dropped)


def _forms(macro: Item) -> set[str]:
    """Each rule's pattern, without its variables' names and its optional last comma."""
    patterns = (text(child(rule, "left"))[1:-1] for rule in parts(macro.node) if rule.type == "macro_rule")
    bare = (re.sub(r"\$\w+\s*:\s*", "$:", re.sub(r"//.*", "", pattern)) for pattern in patterns)
    return {re.sub(r"(\$\(,\)[?*]|,)$", "", re.sub(r"\s+(?!\w)|(?<!\w)\s+", "", pattern)) for pattern in bare}


def declares_items(reference: Reference, macro: Item) -> bool:
    """What such a macro makes is used by other code, which its rules say nothing of."""
    in_body = any(node.type == "block" for node in ancestors(reference.syntax))
    return macro.node.type != "macro_definition" or not in_body


def is_derived(item: Item) -> bool:
    """Whether a derive that is not well known may give a type methods."""
    derives = (one.partition("derive(")[2] for one in item.attributes)
    return any(set(re.findall(r"\w+", listed)) - _BUILT_IN for listed in derives)
