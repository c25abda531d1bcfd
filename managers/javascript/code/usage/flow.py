"""Follows each import of a file forwards, through every place that its value gets to."""

import re
from collections.abc import Callable

from tree_sitter import Node

from depbump.records.findings import Site

from ....common.syntax import line, text
from ..source import (
    CLASSES,
    FUNCTIONS,
    INTEROP,
    STAR_HELPER,
    child,
    field,
    first,
    key_of,
    parameters,
    parts,
    string,
)
from . import arguments, guards
from .bindings import Bindings
from .references import Argument, Reference, Step, Wrap
from .scopes import enclosing, is_assigned

MOST_STEPS, MOST_DEEP_STEPS = 60_000, 10_000
DEEP = 3
"""Methods that return their own object make endless ways this long to one value, which shorter ones reach."""
_TRANSPARENT = frozenset(
    "parenthesized_expression as_expression satisfies_expression non_null_expression type_assertion"
    " instantiation_expression".split()
)
_RETURNS = re.compile(r"\breturn (?!null|undefined)")
_TYPE_SHELLS = frozenset("generic_type union_type parenthesized_type".split())


class Flow(Bindings):
    def finish(self) -> bool:
        """Follow the current import. Return False if the code is too tangled, or is not all parsed."""
        while nearest := next(filter(None, self._todo), None):
            if len(self._seen) > (MOST_STEPS if len(nearest[-1][2]) < DEEP else MOST_DEEP_STEPS):
                break
            node, reference, wrap, self.is_mixed = nearest.pop()
            exports = reference.exports
            self._advance(node, reference, wrap)
            reference.exports_mixed |= self.is_mixed and reference.exports is not exports
        unparsed = {word for error in self.source.errors for word in re.findall(r"[\w$]+", text(error))}
        is_whole = not any(self._todo[:DEEP]) and unparsed.isdisjoint(self.names)
        self._seen.clear()
        for left in self._todo:
            left.clear()
        guards.mark(self.placed, b"catch" in self.source.data)
        for _, reference in self.placed:
            reference.children.sort(key=lambda one: (one.line, one.column))
        return is_whole

    def _advance(self, node: Node, reference: Reference, wrap: Wrap) -> None:
        parent = node.parent
        if not parent:
            return None
        if (
            node.type in ("type_identifier", "nested_type_identifier")
            and parent.type != "nested_type_identifier"
        ):
            return self._annotate(node, reference)
        if parent.type in _TRANSPARENT:
            return self.follow(parent, reference, wrap)
        if node.type == "shorthand_property_identifier":
            return self.follow(parent, reference, (f".{text(node)}", *wrap))
        if parent.type == "expression_statement" and self.source.is_markup and node.type != "call_expression":
            return self.note(node, reference, wrap, "passed")  # all that is kept of an expression in markup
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
                reference.meet("looked up")
        elif wrap[:1] == ("await",) and text(label) == "then":
            callback = self.scopes.definition(first(field(parent.parent, "arguments")))
            self.bind(next(iter(parameters(callback)), None) if callback else None, reference, wrap[1:])
        elif found := self.member(
            reference,
            wrap,
            label,
            typed=parent.type in ("nested_type_identifier", "nested_identifier"),
        ):
            if not wrap and field(parent.parent, "optional_chain"):
                found[0].guard = "tested"
            if is_assigned(parent):
                self.note(node, *found, "written")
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
        described += (Argument("function"),) if reference.step == "promisify" else ()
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
                name = text(field(parameter, "pattern") or parameter)[:40]
                self.bind(
                    parameter, self.step(call, "parameter", parameter, name=name, position=(position, place))
                )

    def _argument(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        call = parent.parent
        callee = field(call, "function") or field(call, "constructor")
        spelt = text(callee) if callee and callee.end_byte - callee.start_byte < 60 else ""
        if INTEROP.fullmatch(spelt) and call:
            return self._interop(call, spelt, reference, wrap)
        if spelt.rstrip(")").endswith(("promisify", "denodeify", "pify")) and not wrap:
            self.note(node, reference, wrap, "passed")
            return self.follow(call, self.step(reference, "promisify", node))
        if STAR_HELPER.fullmatch(spelt) or spelt.endswith("__export"):
            return reference.export(wrap)
        if spelt.endswith("inherits") and not wrap and (heir := first(parent)) and heir != node:
            return self._subclass(self.scopes.definition(heir), node, reference)
        if call and self._through_language(node, call, spelt, reference, wrap):
            return None
        function = self.scopes.definition(callee)
        if function and function.type in CLASSES:
            function = _method(function, "constructor")
        elif text(field(callee, "object")) == "this":
            function = _method(enclosing(node, CLASSES), text(field(callee, "property")))
        listed = parameters(function) if function and function.type in FUNCTIONS else []
        if (position := parts(parent).index(node)) < len(listed):
            self.is_mixed |= not self._has_one_caller(callee)
            self.bind(listed[position], reference, wrap)
        elif all(step[0] == "." for step in wrap) and node.type != "this":
            self.note(node, reference, () if node.type == "object" else wrap, "passed")
        else:
            reference.is_stored |= bool(wrap)
        return None

    def _has_one_caller(self, callee: Node | None) -> bool:
        if not callee or callee.type != "identifier":
            return bool(callee and callee.type == "parenthesized_expression")
        is_exported = enclosing(
            self.scopes.declaration(callee), frozenset(("export_statement", "statement_block"))
        )
        return not self.scopes.uses(callee) and not (is_exported and is_exported.type == "export_statement")

    def _through_language(
        self, node: Node, call: Node, callee: str, reference: Reference, wrap: Wrap
    ) -> bool:
        """Follow a value through a built-in function that gives it back. Return False for others."""
        method, given = text(field(field(call, "function"), "property")), parts(field(call, "arguments"))
        if method == "reduce" and given[1:] == [node]:
            function = self.scopes.definition(given[0])
            self.bind(next(iter(parameters(function)), None) if function else None, reference, wrap)
            self.follow(call, reference, wrap)
        elif method == "then" and wrap[:1] == ("()",):
            self.follow(call, reference, ("await", *wrap[1 + (wrap[1:2] == ("await",)) :]))
        elif callee == "Promise.resolve":
            self.follow(call, reference, ("await", *wrap))
        else:
            if callee.endswith("assign") and wrap and wrap[0][0] == "." and given[0] != node:
                self.follow(call, reference, wrap)
                if given[0].type == "this":
                    self.on_this(given[0], reference, wrap)
            return False
        return True

    def _interop(self, call: Node, helper: str, reference: Reference, wrap: Wrap) -> None:
        """Follow a `require` through a compiler's wrapper, after which it reads as an `import` does."""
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
        self.on_this(field(heir, "body") or heir, instance, ())

    def _annotate(self, node: Node, reference: Reference) -> None:
        reference.reads += (Site(reference.path, line(node)),)
        while node.parent and node.parent.type in _TYPE_SHELLS:
            node = node.parent
        is_cast = node.parent is not None and node.parent.type in ("as_expression", "satisfies_expression")
        is_annotation = node.parent is not None and node.parent.type == "type_annotation"
        holder = node.parent if is_cast else node.parent.parent if node.parent and is_annotation else None
        if not holder:
            return
        instance = self.step(reference, "instance", node)
        if holder.type != "as_expression":  # a cast allows other keys
            self._keys_given(first(holder) if is_cast else field(holder, "value"), instance)
        if is_cast:
            self.follow(holder, instance)
        elif holder.type in FUNCTIONS:
            self.defined(holder, instance, ("()",))
        elif holder.type == "public_field_definition":
            self.on_this(holder, instance, (f".{text(field(holder, 'name'))}",))
        else:
            self.bind(field(holder, "name") if holder.type == "variable_declarator" else holder, instance)

    def _keys_given(self, literal: Node | None, owner: Reference) -> None:
        """Take each key of an object that is declared with the package's type as a member of that."""
        for member in parts(literal) if literal and literal.type == "object" else ():
            label = field(member, "key") or field(member, "name") or member
            if label.type != "spread_element" and (name := key_of(label)):
                self._keys_given(
                    field(member, "value"), self.step(owner, "member", label, name=name, typed=True)
                )

    def _narrow(self, test: Node, reference: Reference) -> None:
        """Follow the `a` of `a instanceof B` as an instance, in the code that runs if the test holds."""
        subject, choice = field(test, "left"), test.parent
        while choice and (
            choice.type == "parenthesized_expression" or text(field(choice, "operator")) == "&&"
        ):
            test, choice = choice, choice.parent
        end = (field(choice, "consequence") or test).end_byte
        if subject and subject.type == "identifier":
            uses = [one for one in self.scopes.uses(subject) if subject.end_byte < one.start_byte < end]
            instance = self.step(reference, "instance", subject)
            for use in uses:
                self.follow(use, instance)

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
            self.on_this(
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
        self.note(node, reference, wrap, "returned")
        if function:
            self.is_mixed |= len(_RETURNS.findall(text(function))) > 1
            self.defined(function, reference, ("()", *(["await"] if is_async else []), *wrap))

    def _choice(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        sign, leads = text(field(parent, "operator")), parent.children[0] == node
        if parent.type == "sequence_expression" and parts(parent)[-1] != node:
            return
        decides = leads and (parent.type == "ternary_expression" or sign in ("&&", "||", "??"))
        if not wrap and (decides or sign not in ("", "&&", "||", "??")):
            self.note(node, reference, wrap, "tested" if decides else "used")
        if sign == "instanceof" and not wrap and not leads:
            self._narrow(parent, reference)
        elif sign in ("||", "??") or (sign in ("", "&&") and not decides):
            others = (one for one in parts(parent)[-2:] if one != node)
            is_choice = parent.type == "ternary_expression" or sign in ("||", "??")
            self.is_mixed |= is_choice and any(one.type not in ("null", "undefined") for one in others)
            self.follow(parent, reference, wrap)
        elif sign == "in" and not wrap and (name := field(parent, "left")) and string(name):
            self.step(reference, "member", name, name=string(name), fates=frozenset({"tested"}))

    def _export(self, node: Node, parent: Node, reference: Reference, wrap: Wrap) -> None:
        if parent.type == "export_specifier":
            reference.export((f".{key_of(field(parent, 'alias') or node)}", *wrap))
        else:
            reference.export((".default", *wrap), *([wrap] if child(parent, "=") else []))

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
    "spread_element": "passed",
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
