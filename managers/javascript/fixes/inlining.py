"""Fixes that write an expression in place of a call: a wrapper's body, or the code that a message gives."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from depbump.records.findings import Edit

from ...analysis.replacements import Ground, Replacement, Trial
from ...common.syntax import parse, text
from ..code.model import overloads
from ..code.model.declarations import member
from ..code.rules.visit import Visit, function_of, names_in, parameter_names
from ..code.source import child, field, first, parameters, parts
from .imports import without_binding
from .source_file import SourceFile, bound_by
from .successors import is_sibling, returned_by
from .trials import Place, Proposal

LONGEST = 120
_STANDARD = {
    "Array": "from isArray of",
    "Buffer": "alloc byteLength compare concat from isBuffer",
    "Date": "now parse",
    "JSON": "parse stringify",
    "Math": "abs ceil floor max min pow random round sign sqrt trunc",
    "Number": "isFinite isInteger isNaN isSafeInteger parseFloat parseInt",
    "Object": "assign create entries freeze fromEntries getPrototypeOf is keys setPrototypeOf values",
    "Promise": "all allSettled any race reject resolve",
    "console": "error log warn",
}
"""Functions that every maintained runtime has."""
_PLAIN = frozenset(
    "arguments array binary_expression call_expression false identifier member_expression new_expression null"
    " number object pair parenthesized_expression property_identifier string subscript_expression this true"
    " ternary_expression unary_expression undefined".split()
)
_TIGHT = frozenset(
    "array call_expression false identifier member_expression new_expression null parenthesized_expression"
    " string subscript_expression template_string this true undefined".split()
)
"""Expressions that need no brackets as an operand."""
_ROOMY = frozenset(
    "arguments array assignment_expression arrow_function jsx_expression pair parenthesized_expression"
    " return_statement template_substitution variable_declarator".split()
)
"""Places in which any expression may stand without brackets."""


def is_standard(name: str) -> bool:
    holder, _, function = name.partition(".")
    return function in _STANDARD.get(holder, "").split()


def by_global(file: SourceFile, visit: Visit, replacement: Replacement) -> Iterator[Proposal]:
    """Yield one of the language's own functions in place of the package's."""
    if visit.is_api and visit.before.kind in ("function", "") and all(one.is_call for one in visit.children):
        uses, edits = _uses(file, visit)
        is_hidden = file.declares(replacement.new.partition(".")[0])
        respelt = None if is_hidden or not uses else file.respell(uses, replacement.new)
        yield replacement, Trial(f"Use `{replacement.new}`.", [*edits, *respelt] if respelt else [], None)


def of_wrapper(file: SourceFile, visit: Visit, owner: Place) -> Iterator[Proposal]:
    """Yield the body of an old function that only called what the new version still has."""
    function = function_of(visit.before.value)
    body = returned_by(function)
    if not function or not function.node or not body or child(function.node, "async"):
        return
    names = parameter_names(function)
    if [text(one) for one in parameters(function.node)] != names:
        return  # defaults and patterns do more than pass an argument on
    words = re.findall(r"[\w$]+", text(body)[:LONGEST])
    siblings = {name for name in words if is_sibling(visit, function, name)}
    is_public = any(one.is_call for one in visit.children) and "(" in text(body)
    if is_public and not any(function.scope.owner(one) for one in _STANDARD if one in text(body)):
        code = _Code(text(body), names, {"this", "exports"}, siblings)
        yield from code.proposals(file, visit, owner, "forwarder")


def of_message(file: SourceFile, visit: Visit, owner: Place, message: str) -> Iterator[Proposal]:
    """Yield the expression that a message advises, if it names the old parameters or has one blank."""
    advised = re.findall(r"(?i)\buse (?:`([^`]+)`|([\w$.]+\(\S+(?:, \S+)*\)) instead)", message)
    written = "".join(advised[0]) if len(advised) == 1 else ""
    name = visit.reference.name
    if written.removesuffix("()") == name:  # "use `isArray`" can only mean the language's own
        standard = [f"{one}.{name}" for one in _STANDARD if is_standard(f"{one}.{name}") and one in name]
        for one in standard:
            yield from by_global(file, visit, Replacement("name", name, one, "message"))
    if re.fullmatch(r"[\w$.#]*(\(\))?", written):
        return
    free = set(
        re.findall(r"""(?<![\w$.'"])(?!typeof|null|undefined|true|false|new)[a-z]\w*\b(?![('":])""", written)
    )
    names = parameter_names(function_of(visit.before.value)) or _declared_parameters(visit)
    receiver = re.match(r"([\w$]+)\.[\w$]+\(", written)
    holders = {receiver[1]} - set(names) - _STANDARD.keys() if receiver else set()
    if len(names) == len(free - holders) == 1:
        names = list(free - holders)
    siblings = set(re.findall(r"^([\w$]+)\(", written))
    yield from _Code(written, names, holders, siblings).proposals(file, visit, owner, "message")


def _declared_parameters(visit: Visit) -> list[str]:
    signatures = overloads.signatures(visit.shape(visit.pair.old), constructs=False) or []
    return names_in(signatures[0]) if signatures else []


def _uses(file: SourceFile, visit: Visit) -> tuple[list[Node], list[Edit]]:
    """Return where a member is written, and the edits that drop the variable which it is bound to."""
    label = file.node_at(visit.reference)
    if not label or not label.parent or file.is_in_markup(label):
        return [], []
    if local := bound_by(label):
        dropping = without_binding(file, label)
        return (file.scopes.uses(local), dropping) if dropping else ([], [])
    return [label.parent] if label.parent.type == "member_expression" else [], []


class _Code:
    """An expression in the package's terms.

    `holders` are its words for the member's owner, and `siblings` are members of that which it names bare.
    """

    def __init__(self, written: str, names: list[str], holders: set[str], siblings: set[str]) -> None:
        self.written, self.names, self.holders, self.siblings = (
            " ".join(written.split()),
            names,
            holders,
            siblings,
        )
        root = parse("javascript", f"({self.written[:LONGEST]})")
        is_whole = len(self.written) <= LONGEST and not root.has_error
        self.node = first(first(first(root))) if is_whole else None
        self.nodes = list(_below(self.node)) if self.node else []

    def proposals(self, file: SourceFile, visit: Visit, owner: Place, ground: Ground) -> Iterator[Proposal]:
        if not self.node or not all(self._holds(one, visit, owner) for one in self.nodes):
            return
        uses, edits = _uses(file, visit)
        made = [self._at(file, one) for one in uses]
        is_hidden = any(file.declares(one) for one in _STANDARD if f"{one}." in self.written)
        edits = (
            [*edits, *(edit for one in made for edit in one)] if made and all(made) and not is_hidden else []
        )
        yield Replacement("call", "", self.written, ground), Trial(f"Write `{self.written}`.", edits, None)

    def _holds(self, node: Node, visit: Visit, owner: Place) -> bool:
        """Return whether a part of the expression is plain, and names only what the repo can reach."""
        word, taken = text(node), text(field(node.parent, "property"))
        if node.type in ("identifier", "this") and word not in self.names:
            name = taken if word in self.holders else word if word in self.siblings else ""
            is_public = name[:1] not in ("", "_") and name != visit.reference.name
            is_offered = bool(owner.at([name], visit)) and (
                not any(owner.shape) or any(member(owner.shape, name))
            )
            return (is_public and is_offered) or is_standard(f"{word}.{taken}")
        return node.type in _PLAIN and not (node.type == "property_identifier" and word.startswith("_"))

    def _at(self, file: SourceFile, callee: Node) -> list[Edit]:
        """Return the edits that write the expression in place of one call."""
        call = callee.parent
        listed = field(call, "arguments") if field(call, "function") == callee else None
        given = parts(listed)
        has_effects = any(one.type in ("spread_element", "update_expression") for one in given)
        if (
            not call
            or not listed
            or listed.type != "arguments"
            or has_effects
            or len(given) > len(self.names)
        ):
            return []
        assert self.node
        values, receiver = dict(zip(self.names, given, strict=False)), field(callee, "object")
        is_plain = bool(re.fullmatch(r"[\w$.]+|require\([^()]*\)", text(receiver)))
        source = f"({self.written})".encode()
        template: list[str | Node] = []
        done = self.node.start_byte
        for node in (one for one in self.nodes if one.type in ("identifier", "this")):
            word, start, end = text(node), node.start_byte, node.end_byte
            if word in values:
                is_bare = values[word].type in _TIGHT or bool(node.parent and node.parent.type in _ROOMY)
                new: list[str | Node] = [values[word]] if is_bare else ["(", values[word], ")"]
            elif word in self.names:  # an argument that is not given can only be left out at the end
                rest = parts(node.parent)[parts(node.parent).index(node) :]
                is_last = all(text(one) in self.names and text(one) not in values for one in rest)
                if not (is_last and node.parent and node.parent.type == "arguments"):
                    return []
                new, start = [], (node.prev_named_sibling.end_byte if node.prev_named_sibling else start)
            elif word in _STANDARD and word not in self.holders | self.siblings:
                continue
            elif not receiver or child(callee, "optional_chain"):
                return []
            else:
                new = [text(receiver) if is_plain else receiver, "" if word in self.holders else f".{word}"]
            template += [source[done:start].decode(), *new]
            done = end
        template.append(source[done : self.node.end_byte].decode())
        if self.node.type not in _TIGHT and not self._stands_free(call):
            template = ["(", *template, ")"]
        if "(" in template[:2] and file.may_join_line_before(call):
            return []
        return file.editor.rewrite(call, [receiver, *given] if receiver and not is_plain else given, template)

    def _stands_free(self, call: Node) -> bool:
        """Return whether the expression binds as tightly as the place of this call needs."""
        holder, sign = call.parent, text(field(self.node, "operator"))
        is_test = sign in ("===", "!==", "==", "!=", "instanceof")
        is_logical = text(field(holder, "operator")) in ("&&", "||")
        if holder and holder.type == "ternary_expression":
            return bool(sign)
        return bool(holder and holder.type in _ROOMY and self.node and self.node.type != "object") or (
            is_test and is_logical
        )


def _below(node: Node) -> Iterator[Node]:
    yield node
    for one in parts(node) if node.type != "string" else ():
        yield from _below(one)
