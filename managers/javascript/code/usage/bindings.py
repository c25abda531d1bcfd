"""Where a value can be read once it is put in a variable, a property, a function or an export."""

import re
import sys
from collections import Counter
from functools import cached_property
from typing import Any

from tree_sitter import Node

from depbump.records.findings import Site

from ....common.syntax import line, text
from ..resolution import Mode
from ..source import CLASSES, FUNCTIONS, child, field, key_of, parts
from . import guards
from .references import Reference, Step, Wrap
from .scopes import Scopes, enclosing, is_assigned

LONGEST_WRAP = 4
MOST_SOURCES, MOST_NEAR_SOURCES = 3, 40
"""How many values of one import are followed through the same expression. In a chain of assignments such as
`x = x.next()` they multiply, so the larger limit holds only for those within two steps of the import."""
_ASSIGNED = re.compile(r"(?<![\w$.#])([\w$.#]++) *+=(?![=>]) *+(?!null|undefined|void )")
_OWNS_THIS = (FUNCTIONS - {"arrow_function"}) | CLASSES


class Bindings:
    def __init__(self, scopes: Scopes, checked: bool) -> None:
        self.source, self.checked, self.scopes = scopes.source, checked, scopes
        self.placed: guards.Placed = []
        self._todo: list[list[tuple[Node, Reference, Wrap, bool]]] = [[] for _ in range(LONGEST_WRAP + 1)]
        """By how deep the value lies in the repo's own."""
        self.is_mixed = False
        """Whether the place that the current value has got to can also hold another."""
        self._seen: set[tuple[int, Reference, Wrap]] = set()
        self.names: set[str] = set()
        """The variables and members that hold a value of the current import."""
        self._sources: dict[tuple[int, Step, Reference], int] = {}
        self._has_eval = any(one.type == "identifier" for one in self.source.words("eval"))

    def start(self, specifier: Node, name: str, mode: Mode) -> Reference:
        """Begin the flow from one import."""
        root = Reference("import", self.source.path, line(specifier), name=name, mode=mode)
        self.names, self.is_mixed = set(), False
        root.column, root.checked = self.source.column(specifier) + 1, self.checked
        self.placed = [(specifier, root)]
        return root

    def follow(self, node: Node | None, reference: Reference, wrap: Wrap = ()) -> None:
        if node and len(wrap) <= LONGEST_WRAP and (node.id, reference, wrap) not in self._seen:
            self._seen.add((node.id, reference, wrap))
            reference.is_stored |= wrap not in ((), ("await",))
            self._todo[len(wrap)].append((node, reference, wrap, self.is_mixed))

    def note(self, node: Node, reference: Reference, wrap: Wrap, fate: str) -> None:
        reference.is_stored |= bool(wrap) and fate != "dropped"
        if not wrap:
            reference.meet(fate)
            reference.reads += (Site(reference.path, line(node)),) if fate != "dropped" else ()
            if fate in ("passed", "indexed"):
                reference.whole_uses += (Site(reference.path, line(node)),)

    def step(self, parent: Reference, step: Step, node: Node, **facts: Any) -> Reference:
        made = Reference(step, parent.path, line(node), self.source.column(node), parent=parent, **facts)
        made.typed |= parent.typed and step != "instance"
        made.is_mixed = self.is_mixed
        made.checked, key = self.checked, (node.id, step, self.placed[0][1])
        sources = self._sources[key] = self._sources.get(key, 0) + 1
        is_near = not (parent.parent and parent.parent.parent and parent.parent.parent.parent)
        if sources <= (MOST_NEAR_SOURCES if is_near else MOST_SOURCES) or step == "parameter":
            parent.children.append(made)
            self.placed.append((node, made))
        else:
            made.parent, parent.is_stored = None, True  # anything may be done with it from here on
        return made

    def member(
        self, owner: Reference, wrap: Wrap, label: Node, **facts: Any
    ) -> tuple[Reference, Wrap] | None:
        name = sys.intern(key_of(label) or "")
        if wrap:
            return (owner, wrap[1:]) if wrap[0] == f".{name}" else None
        if owner.own and name in owner.own:
            return None
        made = self.step(owner, "member", label, name=name, **facts)
        return (made, ()) if made.parent else None

    def bind(self, pattern: Node | None, reference: Reference, wrap: Wrap = (), after: int = 0) -> None:
        """Follow a value into a variable or a pattern. Uses in its function before `after` do not see it."""
        kind = pattern.type if pattern else ""
        if pattern and kind in ("identifier", "shorthand_property_identifier_pattern", "type_identifier"):
            self.names.add(text(pattern))
            # Any file can read a global, and `eval` any variable.
            reference.is_stored |= self._has_eval or bool(after and not self.scopes.declaration(pattern))
            self.is_mixed |= self.scopes.has_several_values(pattern)
            home = enclosing(pattern, FUNCTIONS) if after else None
            if wrap and wrap[0][0] == ".":
                by_member = self.scopes.uses_by_member(pattern)
                uses = [*by_member.get("", ()), *by_member.get(wrap[0], ())]
            else:
                uses = self.scopes.uses(pattern)
            for use in uses:
                is_earlier = use.start_byte < after and enclosing(use, FUNCTIONS) == home
                if not is_earlier and use != pattern and not is_assigned(use):
                    self.follow(use, reference, wrap)
            self._export_declared(pattern, reference, wrap)
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            self.bind(field(pattern, "left"), reference, wrap)
        elif pattern and kind in ("required_parameter", "optional_parameter"):
            self.bind(name := field(pattern, "pattern"), reference, wrap)
            if child(pattern, "accessibility_modifier", "readonly"):
                self.on_this(pattern, reference, (f".{text(name)}", *wrap))
        elif kind == "object_pattern":
            for part in parts(pattern):
                label = field(part, "key") or field(part, "left") or part
                if part.type == "rest_pattern" or not key_of(label):
                    reference.is_stored = True
                elif found := self.member(reference, wrap, label, is_bound=True):
                    found[0].guard = "tested" if part.type == "object_assignment_pattern" else found[0].guard
                    self.bind(field(part, "value") or part, *found)
        elif pattern and kind == "member_expression":
            holder = field(pattern, "object")
            declared = self.scopes.declaration(holder) if holder and holder.type == "identifier" else None
            if declared and declared.parent and declared.parent.type != "variable_declarator":
                self.note(pattern, reference, wrap, "passed")  # onto a parameter, so out to the caller
            self._store(pattern, reference, wrap)
        elif not wrap:
            reference.meet("used")

    def _export_declared(self, name: Node, reference: Reference, wrap: Wrap) -> None:
        holder = self.scopes.declaration(name) if self.scopes.is_global(name) else None
        while holder and holder.type not in ("export_statement", "import_specifier", "import_clause"):
            holder = holder.parent
        if holder and holder.type == "export_statement":
            reference.export((".default" if child(holder, "default") else f".{text(name)}", *wrap))

    def _store(self, target: Node, reference: Reference, wrap: Wrap) -> None:
        """Follow a value into `a`, given the target of `a.b.c = value`."""
        reference.is_stored = True  # `a` may be a global or another package's, whose readers are not seen
        self.is_mixed |= self._assignments[text(target)] > 1
        holder: Node | None = target
        while holder and holder.type == "member_expression" and text(holder) != "module.exports":
            name = text(field(holder, "property"))
            wrap, holder = ("()" if name == "prototype" else f".{name}", *wrap), field(holder, "object")
        if text(holder) in ("module.exports", "exports"):
            reference.export(wrap, (".default", *wrap))
            self._on_each("exports", None, reference, wrap)
        elif holder and holder.type == "this":
            self.on_this(holder, reference, wrap)
        else:
            self.bind(holder, reference, wrap)

    @cached_property
    def _assignments(self) -> Counter[str]:
        """How often each dotted name is given a value, other than an empty one."""
        return Counter(_ASSIGNED.findall(self.source.content))

    def on_this(self, inside: Node, reference: Reference, wrap: Wrap) -> None:
        """Follow a value into every `this` of the same class or object, and into the class's instances."""
        owner = enclosing(inside, _OWNS_THIS)
        if owner and owner.type == "method_definition":
            owner = enclosing(owner, CLASSES | {"object"})
        # The methods of a constructor function can stand anywhere in the file.
        is_loose = not owner or owner.type in FUNCTIONS
        self._on_each("this", None if is_loose else owner, reference, wrap)
        if owner and owner.type != "object":
            self.defined(owner, reference, ("()", *wrap))

    def _on_each(self, word: str, owner: Node | None, reference: Reference, wrap: Wrap) -> None:
        holders = self.scopes.holders(word, owner)
        self.names.add(wrap[0][1:] if wrap else word)
        for name in ("", wrap[0]) if wrap else holders:
            for node in holders.get(name, ()):
                self.follow(node, reference, wrap)

    def defined(self, definition: Node, reference: Reference, wrap: Wrap) -> None:
        """Follow a value out of the function or the class that holds it."""
        name = field(definition, "name")
        if definition.type == "method_definition":
            wrap = (f".{key_of(name)}", *wrap[bool(child(definition, "get")) :])
            if definition.parent and definition.parent.type == "object":
                self.follow(definition.parent, reference, wrap)
            elif child(definition, "static") and (owner := enclosing(definition, CLASSES)):
                self.defined(owner, reference, wrap)
            self.on_this(field(definition, "body") or definition, reference, wrap)
        elif definition.type.endswith("declaration"):
            self.bind(name, reference, wrap)
        else:
            self.follow(definition, reference, wrap)
