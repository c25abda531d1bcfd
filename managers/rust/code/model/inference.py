"""As much of Rust's types as it takes to follow a value to the method that is called on it."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from depbump.system.workers import once

from ....common.syntax import child, text
from .items import Item, Scope, names
from .modules import modules_mentioning
from .nodes import parts, segments
from .resolver import Found, Namespace, Path, Resolver


class Type(NamedTuple):
    """A named type, or one of `&`, `&mut`, `()`, `[]`, `Fn`, `impl` (its arguments are bounds) and `_`."""

    name: str = "_"
    arguments: tuple["Type", ...] = ()
    found: Found = Found()

    @property
    def item(self) -> Item | None:
        return self.found.item

    def argument(self, position: int = 0) -> "Type":
        return self.arguments[position] if position < len(self.arguments) else UNKNOWN

    @property
    def bare(self) -> "Type":
        """What method calls see through references and smart pointers."""
        return self.argument().bare if self.name in _POINTERS and not self.item else self

    def all(self) -> Iterator["Type"]:
        yield self
        for argument in self.arguments:
            yield from argument.all()

    def __str__(self) -> str:
        if self.name == "Fn" and self.arguments:
            return f"Fn{Type('()', self.arguments[:-1])} -> {self.arguments[-1]}"
        inner = {"impl": " + ", "[]": "; "}.get(self.name, ", ").join(map(str, self.arguments))
        forms = {
            "&": "&{}",
            "&mut": "&mut {}",
            "()": "({})",
            "[]": "[{}]",
            "impl": "impl {}" if inner else "_",
        }
        return forms.get(self.name, self.name + ("<{}>" if inner else "")).format(inner)


UNKNOWN = Type()
Bindings = dict[str, Type]
_POINTERS = frozenset("& &mut Box Rc Arc Cow Pin Ref RefMut MutexGuard Lazy LazyLock".split())
_RESULTS = ("std", "io", "Result"), ("std", "fmt", "Result")
"""Aliases that fill in their module's `Error`."""
_C_TYPES = {
    "c_char": "i8",
    "c_schar": "i8",
    "c_short": "i16",
    "c_int": "i32",
    "c_long": "i64",
    "c_longlong": "i64",
    "c_uchar": "u8",
    "c_ushort": "u16",
    "c_uint": "u32",
    "c_ulong": "u64",
    "c_ulonglong": "u64",
    "c_float": "f32",
    "c_double": "f64",
}
STANDARD_METHODS = frozenset(
    "as_mut as_ref borrow cause chain clone cmp collect count default description enumerate eq filter find"
    " flat_map flatten fmt fold for_each from into into_iter is_empty iter last len map map_err max min next"
    " or and and_then parse rev skip source sum take to_owned to_string try_from try_into zip".split()
)
"""The standard library has these on so many types that the name alone says nothing."""
DEEPEST = 8


class Inference(Resolver):
    def evaluate(self, node: Node | None, scope: Scope, bindings: Bindings, depth: int = 0) -> Type:
        def inner(part: Node | None) -> Type:
            return self.evaluate(part, scope, bindings, depth + 1)

        if node is None or depth > DEEPEST:
            return UNKNOWN
        match node.type:
            case "reference_type" | "pointer_type":
                mutable = any(part.type == "mutable_specifier" for part in node.children)
                mark = "&" if node.type == "reference_type" else "*"
                return Type(f"{mark}mut" if mutable else mark, (inner(child(node, "type")),))
            case "tuple_type" | "unit_type":
                return Type("()", tuple(map(inner, parts(node))))
            case "array_type":
                length = [Type(text(size))] if (size := child(node, "length")) else []
                return Type("[]", (inner(child(node, "element")), *length))
            case "abstract_type" | "dynamic_type" | "bounded_type" | "trait_bounds":
                return bounded([inner(part) for part in parts(node) if part.type not in _NO_BOUNDS])
            case "function_type":
                given = [
                    child(part, "type") or part if part.type == "parameter" else part
                    for part in parts(child(node, "parameters"))
                ]
                result = inner(child(node, "return_type")) if child(node, "return_type") else Type("()")
                return Type("Fn", (*map(inner, given), result))
            case "type_binding" | "higher_ranked_trait_bound":
                return inner(child(node, "type"))
        if not (path := names(segments(node))):
            return Type(text(node))
        if path[0] in bindings:
            return self.associated(bindings[path[0]], path[1], depth) if path[1:] else bindings[path[0]]
        given = [part for part in parts(child(node, "type_arguments")) if part.type != "lifetime"]
        found = Found() if node.type == "primitive_type" else self.resolve(scope, path, "type")
        return self.instance(found, tuple(map(inner, given)), path[-1], depth)

    def instance(
        self, found: Found, arguments: tuple[Type, ...] = (), name: str = "_", depth: int = 0
    ) -> Type:
        item = found.item
        if not item or found.rest:
            name = found.foreign[-1] if found.foreign else name
            if found.foreign in _RESULTS:
                error = Type("Error", (), Found(foreign=(*found.foreign[:-1], "Error")))
                arguments = (*(arguments or [Type("()")]), error)
            return Type(_C_TYPES.get(name, name), arguments, Found(foreign=found.foreign))
        parameters = type_parameters(item.node)
        if item.kind != "type":
            defaults = [child(one, "default_type") for one in parameters[len(arguments) :]]
            given = {text(child(one, "name")): kind for one, kind in zip(parameters, arguments, strict=False)}
            arguments += tuple(
                self.evaluate(one, item.scope, given, depth + 3) for one in defaults if all(defaults)
            )
            return Type(item.name, arguments, found)
        bindings = {
            text(child(one, "name")): self.evaluate(child(one, "default_type"), item.scope, {}, depth + 1)
            for one in parameters
        }
        bindings |= dict(zip(bindings, arguments, strict=False))
        return self.evaluate(child(item.node, "type"), item.scope, bindings, depth + 1)

    def bindings(self, item: Item, owner: Type = UNKNOWN) -> Bindings:
        """Return what an item's generic names stand for when it is reached through an `owner`."""
        parent = item.parent
        bindings = self.bindings(parent, owner) if parent else {}
        bindings = self.generics(item.node, item.scope, bindings)
        if item.kind == "impl":
            listed = (target := _target(item)) and child(target, "type_arguments")
            stated = [one for one in parts(listed) if one.type != "lifetime"]
            for node, argument in zip(stated, owner.arguments, strict=False):
                if text(node) in bindings and argument != UNKNOWN:
                    bindings[text(node)] = argument
            bindings["Self"] = self.evaluate(child(item.node, "type"), item.scope, bindings)
        elif item.kind in ("struct", "enum"):
            bindings |= dict(zip(bindings, owner.arguments, strict=False))
            bindings["Self"] = Type(item.name, tuple(bindings.values()), Found(item))
        elif item.kind == "trait":
            bindings["Self"] = owner if owner != UNKNOWN else bounded([Type(item.name, (), Found(item))])
        return bindings

    def generics(self, node: Node, scope: Scope, outer: Bindings) -> Bindings:
        """Return each type parameter as `impl` of its bounds."""
        stated = [(text(child(one, "name")), child(one, "bounds")) for one in type_parameters(node)]
        bindings = outer | {name: bounded([]) for name, _ in stated}
        clause = next((one for one in node.children if one.type == "where_clause"), None)
        stated += [(text(child(one, "left")), child(one, "bounds")) for one in parts(clause)]
        for name, bounds in stated[::-1]:
            if bounds and bindings.get(name, UNKNOWN).name == "impl":
                bindings[name] = bounded([bindings[name], self.evaluate(bounds, scope, bindings)])
        return bindings

    @once
    def value(self, item: Item, owner: Type = UNKNOWN, given: tuple[Type, ...] = ()) -> Type:
        """Return the type of a constant, a field, a variant, or a function's result."""
        if item.kind == "variant" and item.parent:
            item = item.parent
        if item.kind in ("struct", "enum"):
            return Type(item.name, (), Found(item))
        bindings = self.bindings(item, owner)
        own = [text(child(one, "name")) for one in type_parameters(item.node)]
        bindings |= dict(zip(own, given, strict=False))
        if item.kind == "function":
            result = child(item.node, "return_type")
            return self.evaluate(result, item.scope, bindings) if result else Type("()")
        node = item.node if item.name.isdigit() else child(item.node, "type")
        return self.evaluate(node, item.scope, bindings)

    def parameters(self, function: Item, owner: Type = UNKNOWN) -> list[tuple[str, Type]]:
        """Return a function's parameters, with `self` first if it has one."""
        bindings = self.bindings(function, owner)
        found = []
        for node in parts(child(function.node, "parameters")):
            if node.type == "self_parameter":
                borrowed = Type("&mut" if "mut" in text(node) else "&", (Type("Self"),))
                found.append(("self", borrowed if "&" in text(node) else Type("Self")))
            elif node.type != "variadic_parameter":
                written = child(node, "type") if node.type == "parameter" else node
                found.append((text(child(node, "pattern")), self.evaluate(written, function.scope, bindings)))
        return found

    def associated(self, owner: Type, name: str, depth: int = 0) -> Type:
        return next(self.associations(owner, name, depth), Type(f"_::{name}"))

    def associations(self, owner: Type, name: str, depth: int = 0) -> Iterator[Type]:
        """Yield the associated type of this name in each impl, as for `T`, `&T` and `&mut T`."""
        for member in self.supplied(owner.item).get(name, []) if owner.item and depth < DEEPEST else []:
            if member.kind == "type":
                bindings = self.bindings(member, owner)
                yield self.evaluate(child(member.node, "type"), member.scope, bindings, depth + 2)

    @once
    def impls(self, item: Item) -> list[Item]:
        """Return the `impl` blocks for a type in its own crate, inherent ones first."""
        found, usual = [], not item.crate.is_off_platform(item.gates)
        for impl in (
            impl for scope in modules_mentioning(item.crate, item.name, usual) for impl in scope.impls
        ):
            path = names(segments(_target(impl)))
            if path[-1:] == (item.name,):
                named = self.resolve(impl.scope, path, "type").item
                # Under `cfg`, one module may declare the same type twice.
                if named is None or (named.name, named.scope) == (item.name, item.scope):
                    found.append(impl)
        return sorted(found, key=lambda impl: bool(child(impl.node, "trait")))

    @once
    def supplied(self, item: Item) -> dict[str, list[Item]]:
        """Return what a type's `impl` blocks hold, by name."""
        found: dict[str, list[Item]] = {}
        for member in (member for impl in self.impls(item) for member in impl.members):
            found.setdefault(member.name, []).append(member)
        return found

    @once
    def implemented(self, impl: Item) -> Type:
        trait = child(impl.node, "trait")
        return self.evaluate(trait, impl.scope, self.bindings(impl)) if trait else UNKNOWN

    def supertraits(self, trait: Item) -> list[Item]:
        """Return a trait and all its supertraits."""
        found = [trait]
        for one in found:
            bounds = self.evaluate(child(one.node, "bounds"), one.scope, {}).arguments
            found += [bound.item for bound in bounds if bound.item and bound.item not in found]
        return found

    @once
    def member(self, owner: Type, name: str, scope: Scope, role: str = "") -> Found:
        """Return the "field", the "method", or else the associated item that this name means in `scope`."""
        hidden = None
        for item in (
            self._fields(owner.bare, name) if role == "field" else self._methods(owner.bare, name, scope)
        ):
            if (item.public or not item.crate.published) and (role != "method" or takes_self(item)):
                found = Found(item, off=item.crate.switched_off(item.gates))
                if not found.off:
                    return found
                hidden = hidden or found
        return hidden or Found()

    @once
    def locate(self, scope: Scope, path: Path, namespace: Namespace) -> tuple[Found, Type]:
        """Resolve a path on into a type's associated items, and return that type too."""
        found = self.resolve(scope, path, namespace)
        if not found.item or not found.rest:
            return found, UNKNOWN
        owner, name = self.instance(found._replace(rest=())), found.rest[0]
        member = self.member(owner, name, scope)
        route = (*found.route, name) if found.route else ()
        return member._replace(route=route, off=found.off or member.off), owner

    def targets(self, owner: Type) -> list[Type]:
        """Return a type, and those that it dereferences to."""
        found = [owner]
        while len(found) < 4 and (target := self.associated(found[-1], "Target").bare).item:
            found.append(target)
        return found

    def _fields(self, owner: Type, name: str) -> Iterator[Item]:
        for one in self.targets(owner):
            if one.item and one.item.kind in ("struct", "variant"):
                yield from one.item.member(name)

    def _methods(self, owner: Type, name: str, scope: Scope) -> Iterator[Item]:
        in_scope = self.traits(scope)
        for one in self.targets(owner):
            bounds = [bound.item for bound in (one.arguments if one.name == "impl" else [one]) if bound.item]
            for trait in (
                trait for bound in bounds if bound.kind == "trait" for trait in self.supertraits(bound)
            ):
                yield from trait.member(name)
            if one.item and one.item.kind == "enum":
                yield from one.item.member(name)
            for member in self.supplied(one.item).get(name, []) if one.item else []:
                needed = member.parent and self.implemented(member.parent).item
                if not needed or needed in in_scope or not needed.crate.published:
                    yield member
        if (
            name not in STANDARD_METHODS
            or owner.item
            or (owner.name == "impl" and any(map(is_published, owner.arguments)))
        ):
            for trait in in_scope:
                yield from trait.member(name)


_NO_BOUNDS = "lifetime", "removed_trait_bound", "use_bounds", "type_parameters"


def _target(impl: Item) -> Node | None:
    """Return the type that an impl is for, behind any reference."""
    written = child(impl.node, "type")
    return child(written, "type") if written and written.type == "reference_type" else written


def bounded(bounds: list[Type]) -> Type:
    flat = [one for bound in bounds for one in (bound.arguments if bound.name == "impl" else [bound])]
    named = {str(one): one for one in flat if one.name != "Sized"}
    return Type("impl", tuple(named[key] for key in sorted(named)))


def type_parameters(node: Node) -> list[Node]:
    return [one for one in parts(child(node, "type_parameters")) if one.type != "lifetime_parameter"]


def takes_self(function: Item) -> bool:
    first = next(iter(parts(child(function.node, "parameters"))), None)
    return bool(first and (first.type == "self_parameter" or text(child(first, "pattern")) == "self"))


def is_published(kind: Type) -> bool:
    """Return whether it is a type of the dependency, or of a crate behind that."""
    return bool(kind.item and kind.item.crate.published)
