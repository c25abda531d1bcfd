"""Follows each import of a file forwards, through every place that its value gets to."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from depbump.records.impact import Site

from ....syntax import line, text
from ..resolution import Mode
from ..source import CLASSES, FUNCTIONS, Source, child, field, first, key_of, parameters, parts, string
from . import arguments, guards
from .references import Argument, Reference, Step, Wrap
from .scopes import Scopes, enclosing, is_assigned

LONGEST_WRAP = 4
MOST_STEPS = 60_000
MOST_SOURCES = 3
"""How many values of one import are followed through the same expression."""
_TRANSPARENT = frozenset(
    "parenthesized_expression as_expression satisfies_expression non_null_expression type_assertion"
    " instantiation_expression".split()
)
_TYPE_SHELLS = frozenset("generic_type union_type parenthesized_type".split())
_INTEROP = re.compile(r"(?:\(0, )?(?:\w+\.)?_+(?:interop\w+|import(?:Default|Star)|toESM)(?:\$\d+)?\)?")
_OWNS_THIS = (FUNCTIONS - {"arrow_function"}) | CLASSES


class Flow:
    def __init__(self, source: Source) -> None:
        self.source, self.scopes = source, Scopes(source)
        self.placed: guards.Placed = []
        self._todo: list[tuple[Node, Reference, Wrap]] = []
        self._seen: set[tuple[int, Reference, Wrap]] = set()
        self._sources: Counter[tuple[int, Step, Reference]] = Counter()

    def start(self, specifier: Node, mode: Mode) -> Reference:
        root = Reference("import", self.source.path, line(specifier), name=string(specifier) or "", mode=mode)
        root.column = self.source.column(specifier) + 1
        self.placed = [(specifier, root)]
        return root

    def finish(self) -> bool:
        """False if the file is too tangled to follow to the end."""
        while self._todo and len(self._seen) < MOST_STEPS:
            self._advance(*self._todo.pop())
        guards.mark(self.placed, b"catch" in self.source.data)
        for _, reference in self.placed:
            reference.children.sort(key=lambda one: (one.line, one.column))
        return not self._todo

    def follow(self, node: Node | None, reference: Reference, wrap: Wrap = ()) -> None:
        if node and len(wrap) <= LONGEST_WRAP and (node.id, reference, wrap) not in self._seen:
            self._seen.add((node.id, reference, wrap))
            self._todo.append((node, reference, wrap))

    def note(self, node: Node, reference: Reference, wrap: Wrap, fate: str) -> None:
        if not wrap:
            reference.fates.add(fate)
            reference.whole_uses += [Site(reference.path, line(node))] * (fate in ("passed", "indexed"))

    def step(self, parent: Reference, step: Step, node: Node, **facts: Any) -> Reference:
        made = Reference(step, parent.path, line(node), self.source.column(node), parent=parent, **facts)
        made.typed |= parent.typed and step != "instance"
        self._sources[node.id, step, root := parent.root] += 1
        if self._sources[node.id, step, root] <= MOST_SOURCES or step == "parameter":
            parent.children.append(made)
            self.placed.append((node, made))
        else:
            made.parent = None  # cut off, which also ends a loop such as `x = x.next()`
        return made

    def member(
        self, owner: Reference, wrap: Wrap, label: Node, **facts: Any
    ) -> tuple[Reference, Wrap] | None:
        name = key_of(label) or ""
        if wrap:
            return (owner, wrap[1:]) if wrap[0] == f".{name}" else None
        if owner.own and name in owner.own:
            return None
        made = self.step(owner, "member", label, name=name, **facts)
        return (made, ()) if made.parent else None

    def bind(self, pattern: Node | None, reference: Reference, wrap: Wrap = (), after: int = 0) -> None:
        """`after` is where an assignment ends: earlier uses in the same function do not see it."""
        kind = pattern.type if pattern else ""
        if pattern and kind in ("identifier", "shorthand_property_identifier_pattern", "type_identifier"):
            home = enclosing(pattern, FUNCTIONS) if after else None
            for use in self.scopes.uses(pattern):
                if not (use.start_byte < after and enclosing(use, FUNCTIONS) == home) and not is_assigned(
                    use
                ):
                    self.follow(use, reference, wrap)
            self._export_declared(pattern, reference, wrap)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.bind(field(pattern, "left"), reference, wrap)
        elif pattern and kind in ("required_parameter", "optional_parameter"):
            self.bind(name := field(pattern, "pattern"), reference, wrap)
            if child(pattern, "accessibility_modifier", "readonly"):
                self._on_this(pattern, reference, (f".{text(name)}", *wrap))
        elif kind == "object_pattern":
            for part in parts(pattern):
                label = field(part, "key") or field(part, "left") or part
                spelling = "aliased" if part.type == "pair_pattern" else "bound"
                if part.type != "rest_pattern" and (
                    found := self.member(reference, wrap, label, spelling=spelling)
                ):
                    found[0].guard = "tested" if part.type == "object_assignment_pattern" else found[0].guard
                    self.bind(field(part, "value") or part, *found)
        elif pattern and kind == "member_expression":
            holder = field(pattern, "object")
            declared = self.scopes.declaration(holder) if holder and holder.type == "identifier" else None
            if declared and declared.parent and declared.parent.type != "variable_declarator":
                self.note(pattern, reference, wrap, "passed")  # onto a parameter, so out to the caller
            self._store(pattern, reference, wrap)
        elif not wrap:
            reference.fates.add("used")

    def _export_declared(self, name: Node, reference: Reference, wrap: Wrap) -> None:
        holder = self.scopes.declaration(name)
        while holder and holder.type not in ("export_statement", "statement_block", "formal_parameters"):
            holder = holder.parent
        if holder and holder.type == "export_statement":
            reference.exports.append((".default" if child(holder, "default") else f".{text(name)}", *wrap))

    def _store(self, target: Node, reference: Reference, wrap: Wrap) -> None:
        """`a.b.c = value` makes `a` hold it."""
        holder: Node | None = target
        while holder and holder.type == "member_expression" and text(holder) != "module.exports":
            name = text(field(holder, "property"))
            wrap, holder = ("()" if name == "prototype" else f".{name}", *wrap), field(holder, "object")
        if text(holder) in ("module.exports", "exports"):
            reference.exports += [wrap, (".default", *wrap)]
            self._on_each("exports", None, reference, wrap)
        elif holder and holder.type == "this":
            self._on_this(holder, reference, wrap)
        else:
            self.bind(holder, reference, wrap)

    def _on_this(self, inside: Node, reference: Reference, wrap: Wrap) -> None:
        """Every `this` of the same class or object holds it, and so do the class's instances."""
        owner = enclosing(inside, _OWNS_THIS)
        if owner and owner.type == "method_definition":
            owner = enclosing(owner, CLASSES | {"object"})
        is_loose = (
            not owner or owner.type in FUNCTIONS
        )  # a constructor function, whose methods stand anywhere
        self._on_each("this", None if is_loose else owner, reference, wrap)
        if owner and owner.type != "object":
            self._defined(owner, reference, ("()", *wrap))

    def _on_each(self, word: str, owner: Node | None, reference: Reference, wrap: Wrap) -> None:
        holders = self.scopes.holders(word, owner)
        for name in ("", wrap[0]) if wrap else holders:
            for node in holders.get(name, ()):
                self.follow(node, reference, wrap)

    def _defined(self, definition: Node, reference: Reference, wrap: Wrap) -> None:
        """A function or a class holds it."""
        name = field(definition, "name")
        if definition.type == "method_definition":
            wrap = (f".{key_of(name)}", *wrap[bool(child(definition, "get")) :])
            if definition.parent and definition.parent.type == "object":
                self.follow(definition.parent, reference, wrap)
            elif child(definition, "static") and (owner := enclosing(definition, CLASSES)):
                self._defined(owner, reference, wrap)
            self._on_this(field(definition, "body") or definition, reference, wrap)
        elif definition.type.endswith("declaration"):
            self.bind(name, reference, wrap)
        else:
            self.follow(definition, reference, wrap)

    def _advance(self, node: Node, reference: Reference, wrap: Wrap) -> None:
        parent = node.parent
        if not parent:
            return
        if parent.type in _TRANSPARENT and node.type != "type_identifier":
            return self.follow(parent, reference, wrap)
        if node.type == "shorthand_property_identifier":
            return self.follow(parent, reference, (f".{text(node)}", *wrap))
        if node.type in ("type_identifier", "nested_type_identifier") or parent.type in _TYPE_SHELLS:
            return self._annotate(node, reference)
        handler = _HANDLERS.get(parent.type)
        if handler:
            return handler(self, node, parent, reference, wrap)
        is_void = text(field(parent, "operator")) == "void"
        return self.note(node, reference, wrap, "dropped" if is_void else _FATES.get(parent.type, "used"))

    def _access(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        label = field(parent, "property") or field(parent, "index") or parent.children[-1]
        if label == node or (parent.type == "subscript_expression" and string(label) is None):
            self.note(node, reference, wrap, "used" if label == node else "indexed")
            if (
                not wrap
                and label != node
                and (not parent.parent or parent.parent.type not in ("call_expression", "new_expression"))
            ):
                reference.fates.add("looked up")
        elif wrap[:1] == ("await",) and text(label) == "then":
            callback = self.scopes.definition(first(field(parent.parent, "arguments")))
            self.bind(next(iter(parameters(callback)), None) if callback else None, reference, wrap[1:])
        elif found := self.member(
            reference,
            wrap,
            label,
            spelling="" if label.type == "string" else "dotted",
            typed=parent.type in ("nested_type_identifier", "nested_identifier"),
        ):
            if not wrap and field(parent.parent, "optional_chain"):
                found[0].guard = "tested"
            if is_assigned(parent):
                found[0].fates.update(() if wrap else ["written"])
            else:
                self.follow(parent, *found)

    def _call(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if wrap:
            return self.follow(parent, reference, wrap[1:]) if wrap[0] == "()" else None
        listed, lines = field(parent, "arguments"), dict[str, int]()
        given = parts(listed) if listed and listed.type == "arguments" else []
        described = tuple(arguments.describe(one, self.scopes, lines) for one in given)
        if listed and listed.type != "arguments":
            described = (Argument("array"), Argument("spread"))
        described += (Argument("function"),) * (reference.step == "promisify")
        step: Step = "new" if parent.type == "new_expression" else "call"
        made = self.step(
            reference, step, field(node, "property") or node, arguments=described, keywords=lines
        )
        if made.parent and reference.step != "promisify":
            self.follow(parent, made)
            self._callbacks(given, made)
        return None

    def _callbacks(self, given: list[Node], call: Reference) -> None:
        for position, argument in enumerate(given):
            function = (
                self.scopes.definition(argument) if call.arguments[position].kind == "function" else None
            )
            for place, parameter in enumerate(parameters(function) if function else ()):
                self.bind(parameter, self.step(call, "parameter", parameter, position=(position, place)))

    def _argument(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        call = parent.parent
        callee = field(call, "function") or field(call, "constructor")
        spelt = text(callee) if callee and callee.end_byte - callee.start_byte < 60 else ""
        if _INTEROP.fullmatch(spelt) and call:
            return self._interop(call, spelt, reference, wrap)
        if spelt.rstrip(")").endswith(("promisify", "denodeify")) and not wrap:
            self.note(node, reference, wrap, "passed")
            return self.follow(call, self.step(reference, "promisify", node))
        if spelt.endswith(("exportStar", "__export")):
            return reference.exports.append(wrap)
        if spelt.endswith("inherits") and not wrap and (heir := first(parent)) and heir != node:
            return self._subclass(self.scopes.definition(heir), node, reference)
        function = self.scopes.definition(callee)
        if function and function.type in CLASSES:
            function = _method(function, "constructor")
        elif text(field(callee, "object")) == "this":
            function = _method(enclosing(node, CLASSES), text(field(callee, "property")))
        listed = parameters(function) if function and function.type in FUNCTIONS else []
        if (position := parts(parent).index(node)) < len(listed):
            self.bind(listed[position], reference, wrap)
        elif all(step[0] == "." for step in wrap) and node.type != "this":
            self.note(node, reference, () if node.type == "object" else wrap, "passed")
        return None

    def _interop(self, call: Node, helper: str, reference: Reference, wrap: Wrap) -> None:
        """A compiler's wrapper, after which a `require` reads as an `import` does."""
        if wrap:
            return self.follow(call, reference, wrap)
        made = self.step(reference, "interop", call)
        if re.search(
            r"""\[['"]default['"]\] : \w+[;\s]""", text(self.scopes.definition(field(call, "function")))
        ):
            made = self.step(made, "member", call, name="default")
        return self.follow(call, made)

    def _heritage(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if not wrap:
            self._subclass(enclosing(parent, CLASSES), node, reference)

    def _subclass(self, heir: Node | None, base: Node, reference: Reference) -> None:
        if not heir:
            return
        members = parts(field(heir, "body")) if heir.type in CLASSES else []
        labels = [label for one in members if (label := field(one, "name") or field(one, "property"))]
        pattern = r"(?:this|prototype)\.([\w$]+)\s*=[^=]"
        assigned = re.findall(pattern, text(heir) if members else self.source.content)
        supers = self.source.words("super", heir)
        calls = [one.parent for one in supers if one.parent and one.parent.type == "call_expression"]
        lines = dict[str, int]()
        listed = parts(field(calls[0], "arguments")) if calls else None
        given = (
            (Argument("spread"),)
            if listed is None
            else tuple(arguments.describe(one, self.scopes, lines) for one in listed)
        )
        instance = self.step(reference, "new", base, arguments=given, keywords=lines)
        for label in labels:
            if text(label) != "constructor" and label.parent and label.parent.type == "method_definition":
                taken = tuple(Argument() for _ in parameters(label.parent))
                self.step(instance, "override", label, name=key_of(label) or "", arguments=taken)
        for one in supers:
            if one.parent and one.parent.type == "member_expression":
                self._access(one, one.parent, instance, ())
        instance.own = frozenset([*map(text, labels), *assigned])
        self._on_this(field(heir, "body") or heir, instance, ())

    def _annotate(self, node: Node, reference: Reference) -> None:
        while node.parent and node.parent.type in _TYPE_SHELLS:
            node = node.parent
        holder = node.parent.parent if node.parent and node.parent.type == "type_annotation" else None
        if not holder:
            return
        instance = self.step(reference, "instance", node)
        if holder.type in FUNCTIONS:
            self._defined(holder, instance, ("()",))
        elif holder.type == "public_field_definition":
            self._on_this(holder, instance, (f".{text(field(holder, 'name'))}",))
        else:
            self.bind(field(holder, "name") if holder.type == "variable_declarator" else holder, instance)

    def _await(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if wrap:
            self.follow(parent, reference, wrap[wrap[0] == "await" :])
        elif (made := self.step(reference, "await", parent)).parent:
            self.follow(parent, made)

    def _assign(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if parent.type in ("assignment_expression", "augmented_assignment_expression"):
            self.bind(field(parent, "left"), reference, wrap, parent.end_byte)
            if parent.parent and parent.parent.type != "expression_statement":
                self.follow(parent, reference, wrap)
        elif parent.type.endswith("field_definition"):
            self._on_this(
                parent, reference, (f".{text(field(parent, 'name') or field(parent, 'property'))}", *wrap)
            )
        else:
            self.bind(field(parent, "name") or field(parent, "left"), reference, wrap)

    def _pair(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        self.note(node, reference, wrap, "used")
        self.follow(parent.parent, reference, (f".{key_of(field(parent, 'key'))}", *wrap))

    def _return(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        function = parent if parent.type == "arrow_function" else enclosing(parent, FUNCTIONS)
        is_async = bool(child(function, "async"))
        if is_async and not wrap:
            reference = self.step(reference, "await", node)
        reference.fates.update(() if wrap else ["returned"])
        if function:
            self._defined(function, reference, ("()", *["await"] * is_async, *wrap))

    def _choice(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        sign, leads = text(field(parent, "operator")), parent.children[0] == node
        if parent.type == "sequence_expression" and parts(parent)[-1] != node:
            return
        decides = leads and (parent.type == "ternary_expression" or sign in ("&&", "||", "??"))
        if not wrap and (decides or sign not in ("", "&&", "||", "??")):
            reference.fates.add("tested" if decides else "used")
        if sign in ("||", "??") or (sign in ("", "&&") and not decides):
            self.follow(parent, reference, wrap)
        elif sign == "in" and not wrap and (name := field(parent, "left")) and string(name):
            self.step(reference, "member", name, name=string(name), fates={"tested"})

    def _export(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if parent.type == "export_specifier":
            reference.exports.append((f".{key_of(field(parent, 'alias') or node)}", *wrap))
        else:
            reference.exports += [(".default", *wrap), *[wrap] * bool(child(parent, "="))]

    def _element(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if not wrap and not text(node).islower():
            lines = dict[str, int]()
            props = arguments.attributes(parent, self.scopes, lines)
            self.step(reference, "call", node, arguments=(props,), keywords=lines, rendered=True)


_FATES = {
    "expression_statement": "dropped",
    "if_statement": "tested",
    "unary_expression": "tested",
    "array": "passed",
    "jsx_expression": "passed",
}
_HANDLERS: dict[str, Callable[[Flow, Node, Node, Reference, Wrap], None]] = {
    kind: handler
    for handler, kinds in (
        (Flow._access, "member_expression subscript_expression nested_type_identifier nested_identifier"),
        (Flow._call, "call_expression new_expression"),
        (Flow._argument, "arguments"),
        (Flow._heritage, "class_heritage extends_clause"),
        (Flow._await, "await_expression yield_expression"),
        (Flow._assign, "variable_declarator assignment_expression augmented_assignment_expression"),
        (Flow._assign, "field_definition public_field_definition assignment_pattern"),
        (Flow._pair, "pair"),
        (Flow._return, "return_statement arrow_function"),
        (Flow._choice, "ternary_expression binary_expression sequence_expression"),
        (Flow._export, "export_specifier export_statement"),
        (Flow._element, "jsx_opening_element jsx_self_closing_element"),
    )
    for kind in kinds.split()
}


def _method(owner: Node | None, name: str) -> Node | None:
    return next((one for one in parts(field(owner, "body")) if text(field(one, "name")) == name), None)
