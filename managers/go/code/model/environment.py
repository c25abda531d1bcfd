"""The types of one build: what each stands for, and which fields and methods it has."""

from typing import NamedTuple

from ...sources import receiver_type
from .build import Build, SharedModules
from .packages import Module, Symbol
from .scopes import Scope
from .types import INVALID, UNKNOWN, Answer, Type


class Member(NamedTuple):
    found: Answer
    type: Type = UNKNOWN
    symbol: Symbol | None = None
    is_method: bool = False
    needs_address: bool = False
    """A method of `*T`, reached from a `T`."""


class TypeEnvironment(Build):
    """Adds to a build what its types hold."""

    def __init__(self, shared: SharedModules, module: Module) -> None:
        super().__init__(shared, module)
        self._underlying: dict[Type, Type] = {}
        self._members: dict[tuple[Type, str], Member] = {}

    def involves(self, type: Type) -> bool:
        return any(part.kind == "named" and self.is_upgraded(part.package) for part in type.walk())

    def symbol(self, type: Type, member: str = "") -> Symbol | None:
        """Return the declaration of a named type, or of one of its methods."""
        package = self.package(type.package) if type.kind == "named" else None
        name = ".".join(filter(None, [type.name.rpartition(".")[2], member]))
        declaration = package.find(name) if package else None
        return Symbol(package, name, declaration) if package and declaration else None

    def underlying(self, type: Type) -> Type:
        if type.kind != "named":
            return type
        if type not in self._underlying:
            self._underlying[type] = self.unknown_from(type)  # also ends a cycle
            if symbol := self.symbol(type):
                self._underlying[type] = self.underlying(Scope.of(self, symbol).definition(symbol, type.args))
        return self._underlying[type]

    def unknown_from(self, *types: Type) -> Type:
        """Return the type of what unread code gives. Given the module's types, it may hand them back."""
        first = types[0].pointee
        if any(type.is_invalid for type in types):
            return INVALID
        if any(self.involves(type) or type == UNKNOWN for type in types):
            return UNKNOWN
        return Type("unknown", first.name if first.kind == "unknown" else first.package)

    def member(self, type: Type, name: str) -> Member:
        if (type, name) not in self._members:
            self._members[type, name] = self._search(type, name)
        return self._members[type, name]

    def _search(self, start: Type, name: str) -> Member:
        """Find a member level by level through the embedded types, as Go promotes the shallowest."""
        if (shape := self.underlying(start)).kind == "pointer":
            start = shape
        level, blind = [(start.pointee, start.kind == "pointer")], None
        seen: set[Type] = set()
        in_interface = self.underlying(start.pointee).kind == "interface"
        if in_interface and start.kind == "pointer":
            return Member(False)
        while level and len(seen) < 500:
            found, below = [], []
            for type, indirect in level:
                seen.add(type)
                shape = self.underlying(type)
                if member := self._own_member(type, name, indirect):
                    found.append(member)
                elif shape.kind in ("unknown", "parameter", "invalid") or self._may_hide(type, name):
                    blind = blind or self.unknown_from(type)
                embedded = (item.element for item in shape.args if item.kind == "embedded")
                below += [(one.pointee, indirect or one.kind == "pointer") for one in embedded]
            if found:
                return found[0] if in_interface or len(found) == 1 else Member(False)
            level = [(type, indirect) for type, indirect in below if type not in seen]
        return Member(None, blind) if blind else Member(False)

    def _may_hide(self, type: Type, name: str) -> bool:
        symbol = self.symbol(type)
        if symbol and symbol.package.is_partial:
            return self.underlying(type).kind != "interface"
        return bool(symbol and symbol.package.may_hide(f") {name}("))

    def _own_member(self, type: Type, name: str, indirect: bool) -> Member | None:
        shape = self.underlying(type)
        for item in shape.args:
            if item.name == name and (
                item.kind == "member" or (item.kind, shape.kind) == ("embedded", "struct")
            ):
                holder = self.symbol(type)
                symbol = holder._replace(name=f"{holder.name}.{name}") if holder else None
                return Member(True, item.element, symbol, shape.kind == "interface")
        if shape.kind != "interface" and (method := self.symbol(type, name)):
            signature = Scope.of(self, method).method_type(method.declaration.node, type.args)
            by_pointer = "*" in receiver_type(method.declaration.node)
            return Member(True, signature, method, True, by_pointer and not indirect)
        return None

    def member_names(self, type: Type) -> list[str]:
        """Return a type's fields and methods, the promoted ones too."""
        names: dict[str, None] = {}
        seen = [type.pointee]
        for one in seen:
            shape = self.underlying(one)
            if shape.kind != "interface" and (symbol := self.symbol(one)):
                declared = (found.name.partition(".") for found in symbol.package.declarations(symbol.name))
                names |= {method: None for holder, _, method in declared if method and holder == symbol.name}
            for item in shape.args:
                if item.kind == "member" or (item.kind, shape.kind) == ("embedded", "struct"):
                    names[item.name] = None
                if item.kind == "embedded" and item.element.pointee not in seen and len(seen) < 500:
                    seen.append(item.element.pointee)
        return list(names)
