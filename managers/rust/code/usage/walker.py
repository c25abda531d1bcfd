"""Finds where code reaches the dependency, following values by their types."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tree_sitter import Node

from ....common.syntax import child, text
from ..model import standard
from ..model.inference import UNKNOWN, Bindings, Inference, Type, is_published
from ..model.items import KINDS, Import, Item, Scope, names
from ..model.nodes import WORDS, fields_of, parts, segments, token_paths, tokens
from ..model.resolver import Found, Namespace
from .references import Reference, Role

_PATHS = WORDS | {"scoped_identifier", "scoped_type_identifier"}
_DECLARES = {*KINDS, "use_declaration", "extern_crate_declaration"}
_INERT = frozenset(
    "line_comment block_comment string_literal raw_string_literal lifetime label visibility_modifier"
    " use_declaration extern_crate_declaration mod_item inner_attribute_item".split()
)


class Walker:
    def __init__(self, inference: Inference, scope: Scope) -> None:
        self.inference, self.scope = inference, scope
        self._bodies: list[tuple[Node, ChainMap[str, Type], Bindings]] = []
        self.locals: ChainMap[str, Type] = ChainMap()
        self.bindings: Bindings = {}
        self._is_quoted = False
        self.references: list[Reference] = []

    def walk_declarations(self) -> None:
        self._imports()
        for node in self.scope.node.named_children:
            self.visit(node)

    def walk_bodies(self, matters: Callable[[Node], bool]) -> None:
        """Walk the bodies of the functions that matter. Bodies are most of the work."""
        for function, parameters, bindings in self._bodies:
            if matters(function):
                self.locals, self.bindings = parameters, bindings
                self.visit(child(function, "body"))

    def visit(self, node: Node | None, expected: Type = UNKNOWN) -> Type:
        """Note the references in a node, and return the type of its value."""
        if node is None or node.type in _INERT:
            return UNKNOWN
        if node.type in _PATHS:
            return self._read(node)
        if node.type == "closure_expression":
            return self._closure(node, expected)
        if handler := getattr(self, f"_on_{node.type}", None):
            return handler(node) or UNKNOWN
        if node.type in KINDS:
            return self._declaration(node)
        types = [self.visit(part) for part in node.named_children]
        if node.type == "tuple_expression":
            return Type("()", tuple(types))
        return types[-1] if types and node.type in _TRANSPARENT else UNKNOWN

    @contextmanager
    def _nested(self) -> Iterator[None]:
        outer = self.scope, self.locals, self.bindings
        self.locals = self.locals.new_child()
        yield
        self.scope, self.locals, self.bindings = outer

    def _imports(self) -> None:
        uses: list[Import] = [use for uses in self.scope.imports.values() for use in uses if use.path]
        for use in uses:
            found = self.inference.resolve(self.scope, use.path, "any")
            self._note(Reference("import", self.scope, use.written, use.written[-1], use.path, "any", found))

    def _note(self, reference: Reference) -> None:
        found = reference.found
        if found.route or (found.item.crate.published if found.item else is_published(reference.owner)):
            self.references.append(reference)

    def _path(
        self, written: list[Node], namespace: Namespace, role: Role, syntax: Node
    ) -> tuple[Found, Type]:
        path = names(written)
        if not path:
            return Found(), UNKNOWN
        if owner := self.bindings.get(path[0]):
            if not path[1:]:
                return owner.found, owner
            if path[2:]:  # `T::Error::new` is a member of a type that only the caller knows
                self._path(written[:2], "type", "read", written[1])
                return Found(), UNKNOWN
            found, path = self.inference.member(owner, path[1], self.scope), ()
        else:
            found, owner = self.inference.locate(self.scope, path, namespace)
            if role != "macro" and found.item and found.item.kind == "macro":
                return Found(), UNKNOWN  # a bare word among tokens, which only shares the macro's name
            if owner != UNKNOWN:
                self._path(written[:-1], "type", "type", syntax)
        self._note(Reference(role, self.scope, written, syntax, path, namespace, found, owner))
        return found, owner

    def _read(self, node: Node) -> Type:
        if node.type in ("identifier", "self") and text(node) in self.locals:
            return self.locals[text(node)]
        if node.type in ("self", "primitive_type"):
            return UNKNOWN
        self._arguments_of(node)
        path = names(segments(node))
        # What a macro is handed parses as a value, but may be a type.
        quoted = self._is_quoted and path and not self.inference.resolve(self.scope, path, "value").exists
        if "type" in node.type or (
            quoted and path[-1][0].isupper() and self.inference.resolve(self.scope, path, "type").item
        ):
            self._path(segments(node), "type", "type", node)
            return UNKNOWN
        found, owner = self._path(segments(node), "value", "read", node)
        return (
            self.inference.value(found.item, owner)
            if found.item and found.item.kind != "function"
            else UNKNOWN
        )

    def _arguments_of(self, path: Node | None) -> None:
        """Visit the types that a path holds: `A::<B>::c`, `<A as B>::c`."""
        while path and path.type not in WORDS:
            self.visit(child(path, "type_arguments"))
            if path.type == "bracketed_type":
                self.visit(path.named_child(0))
            path = child(path, "path") or child(path, "type") or child(path, "function")

    def _type(self, node: Node | None) -> Type:
        self.visit(node)
        return self.inference.evaluate(node, self.scope, self.bindings)

    def _declaration(self, node: Node) -> Type:
        with self._nested():
            self.bindings = self.inference.generics(node, self.scope, self.bindings)
            skipped = [child(node, "name")]
            if node.type == "impl_item":
                self.bindings["Self"] = self.inference.evaluate(
                    child(node, "type"), self.scope, self.bindings
                )
                self._arguments_of(trait := child(node, "trait"))
                self._path(segments(trait), "type", "impl", node)
                skipped = [trait]
            elif node.type == "function_item":
                self.locals = ChainMap({"self": self.bindings.get("Self", UNKNOWN)})
                if not self.scope.is_block:
                    self._bodies.append((node, self.locals, self.bindings))
                    skipped.append(child(node, "body"))
            elif node.type == "trait_item":
                self.bindings["Self"] = self.inference.evaluate(child(node, "name"), self.scope, {})
            for part in node.named_children:
                if part not in skipped:
                    self.visit(part)
        return UNKNOWN

    def _on_parameter(self, node: Node) -> None:
        self._bind(child(node, "pattern"), self._type(child(node, "type")))

    def _on_type_binding(self, node: Node) -> None:
        self.visit(child(node, "type"))

    def _on_block(self, node: Node) -> Type:
        with self._nested():
            if any(part.type in _DECLARES for part in node.named_children):
                self.scope = Scope(self.scope.crate, self.scope.file, node, self.scope)
                self._imports()
            types = [self.visit(part) for part in node.named_children]
        return types[-1] if types else UNKNOWN

    def _on_let_declaration(self, node: Node) -> None:
        stated, value = self._type(child(node, "type")), self.visit(child(node, "value"))
        self.visit(child(node, "alternative"))
        self._bind(child(node, "pattern"), stated if stated != UNKNOWN else value)

    _on_let_condition = _on_let_declaration

    def _on_if_expression(self, node: Node) -> Type:
        with self._nested():
            self.visit(child(node, "condition"))
            value = self.visit(child(node, "consequence") or child(node, "body"))
        self.visit(child(node, "alternative"))
        return value

    _on_while_expression = _on_if_expression

    def _on_for_expression(self, node: Node) -> None:
        with self._nested():
            self._bind(
                child(node, "pattern"), standard.element(self.inference, self.visit(child(node, "value")))
            )
            self.visit(child(node, "body"))

    def _on_match_expression(self, node: Node) -> Type:
        subject, types = self.visit(child(node, "value")), []
        for arm in parts(child(node, "body")):
            with self._nested():
                if pattern := child(arm, "pattern"):
                    self._bind(pattern.child(0), subject)
                    self.visit(child(pattern, "condition"))
                types.append(self.visit(child(arm, "value")))
        return next((one for one in types if one != UNKNOWN), UNKNOWN)

    def _on_try_expression(self, node: Node) -> Type:
        types = [self.visit(part) for part in parts(node)]
        return UNKNOWN if types[0].bare.item else standard.element(self.inference, types[0])

    _on_index_expression = _on_try_expression

    def _on_await_expression(self, node: Node) -> Type:
        future = self.visit(node.named_child(0))
        output = self.inference.associated(future, "Output")
        if future.bare.name == "impl":
            return standard.element(self.inference, future)
        return future if output.name.startswith("_") else output

    def _closure(self, node: Node, expected: Type) -> Type:
        signature = next((one for one in expected.all() if one.name == "Fn"), UNKNOWN)
        with self._nested():
            listed = child(node, "parameters")
            for position, one in enumerate(
                one for one in (listed.children if listed else []) if one.type not in "|,"
            ):
                if one.type == "parameter":
                    self.visit(one)
                else:
                    self._bind(one, signature.argument(position))
            self.visit(child(node, "return_type"))
            return self.visit(child(node, "body"))

    def _on_field_expression(self, node: Node) -> Type:
        owner, name = self.visit(child(node, "value")).bare, text(child(node, "field"))
        if owner.name == "()" and name.isdigit():
            return owner.argument(int(name))
        item = self._member("field", owner, child(node, "field"), node)
        return self.inference.value(item, owner) if item else UNKNOWN

    def _member(self, role: Role, owner: Type, name: Node | None, syntax: Node) -> Item | None:
        if name is None:
            return None
        found = self.inference.member(owner, names([name])[0], self.scope, role)
        self._note(Reference(role, self.scope, [name], syntax, (), "value", found, owner))
        return found.item

    def _on_call_expression(self, node: Node) -> Type:
        callee, given = child(node, "function"), []
        if callee and callee.type == "generic_function":
            given = [self._type(one) for one in parts(child(callee, "type_arguments"))]
            callee = child(callee, "function")
        arguments, path = parts(child(node, "arguments")), names(segments(callee))
        if callee and callee.type == "field_expression":
            owner = self.visit(child(callee, "value")).bare
            item = self._member("method", owner, child(callee, "field"), node)
        elif path and text(callee) not in self.locals:
            self._arguments_of(callee)
            found, owner = self._path(segments(callee), "value", "call", node)
            item = found.item
        else:
            item, owner = None, self.visit(callee)
        method = text(child(callee, "field")) if callee else ""
        types = self._pass(arguments, item, owner, method)
        if item:
            return self.inference.value(item, owner, tuple(given))
        if method:
            return standard.result(self.inference, owner, method, (types or [UNKNOWN])[-1])
        if path[-1:] in (("default",), ("new",), ("from",)) and owner.item:
            return owner
        return standard.constructed(path, types) if path else UNKNOWN

    def _pass(self, arguments: list[Node], function: Item | None, owner: Type, method: str) -> list[Type]:
        expected: list[Type] = []
        if any(one.type == "closure_expression" for one in arguments):
            if function:
                expected = [kind for _, kind in self.inference.parameters(function, owner)[bool(method) :]]
            elif method and len(arguments) == 1:
                failing = method.endswith(("_err", "or_else"))
                expected = [
                    Type("Fn", (owner.argument(1) if failing else standard.element(self.inference, owner),))
                ]
        expected += [UNKNOWN] * len(arguments)
        return [self.visit(one, kind) for one, kind in zip(arguments, expected, strict=False)]

    def _on_struct_expression(self, node: Node) -> Type:
        self._arguments_of(child(node, "name"))
        found, _ = self._path(segments(child(node, "name")), "type", "build", node)
        for field in parts(child(node, "body")):
            self.visit(child(field, "value") or field)
        return self.inference.instance(found) if found.item and not found.item.parent else UNKNOWN

    def _bind(self, pattern: Node | None, kind: Type) -> None:
        if pattern is None:
            return
        if pattern.type in ("identifier", "shorthand_field_identifier") and not text(pattern)[:1].isupper():
            self.locals[text(pattern)] = kind
        elif pattern.type in _PATHS:
            self._path(segments(pattern), "value", "pattern", pattern)
        elif pattern.type in ("tuple_struct_pattern", "struct_pattern", "tuple_pattern"):
            self._destructure(pattern, kind.bare)
        else:
            for part in parts(pattern):
                self._bind(part, kind.bare.argument() if pattern.type == "slice_pattern" else kind)

    def _destructure(self, pattern: Node, kind: Type) -> None:
        head = child(pattern, "type")
        item = self._path(segments(head), "type", "pattern", pattern)[0].item
        for position, part in enumerate(fields_of(pattern)):
            name = text(child(part, "name")) if part.type == "field_pattern" else str(position)
            field = next(item.member(name), None) if item else None
            inner = self.inference.value(field, kind) if field else UNKNOWN
            if not item and (not head or text(head) in ("Some", "Ok", "Err")):
                inner = kind.argument(1 if text(head) == "Err" else position)
            named = part.type == "field_pattern"
            self._bind(child(part, "pattern") or child(part, "name") if named else part, inner)

    def _on_macro_invocation(self, node: Node) -> Type:
        name, tree = child(node, "macro"), tokens(node)
        self._path(segments(name), "macro", "macro", node)
        if tree is None or tree.child_count < 3:
            return UNKNOWN
        if code := self.scope.crate.sources.quoted(tree):
            outer, self._is_quoted = self._is_quoted, True
            self.visit(code)
            self._is_quoted = outer
        else:
            self._scan(tree, "any")
        return UNKNOWN

    def _on_macro_definition(self, node: Node) -> None:
        self._scan(node, "any")

    def _on_attribute(self, node: Node) -> None:
        name, arguments = text(node.named_child(0)), child(node, "arguments")
        self._path(segments(node.named_child(0)), "macro", "macro", node)
        if arguments and name not in ("cfg", "doc", "allow", "warn", "deny"):
            self._scan(arguments, "macro" if name in ("derive", "cfg_attr") else "any")
            for quoted in re.findall(r'"(\w+(?:::\w+)+)"', text(arguments)):
                path = tuple(quoted.split("::"))
                found, owner = self.inference.locate(self.scope, path, "any")
                self._note(Reference("read", self.scope, [arguments], node, path, "any", found, owner))

    def _scan(self, tree: Node, namespace: Namespace) -> None:
        """Note the paths and the `.name`s among tokens that are not plain code."""
        for written in token_paths(tree):
            before, after = written[0].prev_sibling, written[-1].next_sibling
            if text(before).endswith(".") and text(before) != "..":
                receiver = self.locals.get(text(before and before.prev_sibling), UNKNOWN)
                if before and before.prev_sibling and text(before.prev_sibling.prev_sibling) == ".":
                    receiver = UNKNOWN
                self._member("method" if text(after)[:1] == "(" else "field", receiver.bare, written[0], tree)
            elif text(after) == "!" or namespace == "macro":
                self._path(written, "macro", "macro", tree)
            elif written[1:] or (text(written[0]) not in self.locals and text(after) not in (":", "=")):
                self._path(written, namespace, "read", tree)


_TRANSPARENT = frozenset(
    "parenthesized_expression reference_expression unary_expression unsafe_block".split()
)
