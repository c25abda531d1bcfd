"""Splits a module's top level into variables that are only defined, and effects that run at import."""

import re
from functools import cached_property

from tree_sitter import Node

from ....common.syntax import text
from ..source import (
    CLASSES,
    FUNCTIONS,
    STAR_HELPER,
    Source,
    child,
    copied_whole,
    field,
    first,
    key_of,
    parts,
    string,
)
from .links import Link, declared_names, link_of
from .purity import is_pure
from .syntax_facts import is_inert, says_strict
from .variables import EXPORTS, Place, Variable, Variables, as_place

MOST_KEYS = 400
"""An object with more is a table of data, and is compared whole."""
_COPIES = "assignment_expression", "variable_declarator", "pair"
_FRESH = FUNCTIONS | CLASSES | {"object", "array"}
_NO_EFFECT = re.compile(r"0 ?&& ?\(|(Object\.defineProperty\(exports, ?['\"]|exports\.)__esModule")
_ENUM = re.compile(r"\(([\w$]+) (?:= exports\.([\w$]+) )?\|\| \((?:exports\.([\w$]+) = )?[\w$.]+ = \{\}\)\)")
_EXPORTED_TOO = re.compile(r"exports\s*=\s*module\.exports\b")
_MAY_LOOK = re.compile(rb"""(?:if ?\(.*\)[\s{]*)?return\b|(?:[^=({]*= ?)?require\(["']\.""")
_WORDS = re.compile(r"(?<![\w$.])[\w$]+|exports")


class TopLevel(Variables):
    """One module. It knows no other, so two versions can share a file that is the same in both."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.says_strict = says_strict(source.root.named_children)
        self.exported_early: list[str] = []
        """The exports that are set when it first goes on to load one of the package's files, or may stop."""
        self.taken: list[Link] = []
        """The names that it lists as it loads other modules."""
        self.stars: list[Link] = []
        """The modules whose exports it passes on."""
        self.loads: list[Link | Node] = []
        """In order, the modules that it loads and the code that it runs when it is imported."""
        self.statements: list[Node] = []
        """The effects that are no definition, and may change any variable that they name."""
        self.places: dict[int, Place] = {}
        """By the byte at which its code starts."""
        for statement in sorted(source.root.named_children, key=lambda one: one.type not in FUNCTIONS):
            if not is_inert(statement):
                self._note_order(statement)
                self._add(statement)

    def _note_order(self, statement: Node) -> None:
        """Note what is exported so far, since a ring of imports or a `return` sees only that."""
        exports = self.variables[EXPORTS]
        if (exports.members or exports.node or exports.link) and not (
            self.exported_early or self.source.is_module
        ):
            head = self.source.data[statement.start_byte : statement.start_byte + 200]
            self.exported_early = ["", *sorted(exports.members)] if _MAY_LOOK.match(head) else []

    def writers(self, name: str) -> list[Node]:
        """Return the statements that name a variable, or another name for it, and so may have changed it."""
        return self._writers.get(name, [])

    @cached_property
    def _writers(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for node in self.statements:
            words = self.variables.keys() & _WORDS.findall(text(node))
            for place in filter(None, map(self.place_of, map(Link, words))):
                found.setdefault(place[0], []).append(node)
        return found

    def _add(self, node: Node) -> None:
        kind = node.type
        if kind in ("import_statement", "export_statement"):
            self._add_module_statement(node)
        elif kind in FUNCTIONS or kind in CLASSES:
            self._define((text(field(node, "name")),), node)
        elif kind in ("variable_declaration", "lexical_declaration"):
            for declarator in parts(node):
                self._declare(declarator)
                self.constants.update(
                    declared_names(field(declarator, "name")) if child(node, "const") else ()
                )
        elif kind != "expression_statement" or not self._add_expression(node.children[0]):
            self._add_statement(node)

    def _add_statement(self, node: Node) -> None:
        self.loads.append(node)
        self.statements.append(node)
        for name in re.findall(r"\bvar ([\w$]+)", "" if node.type == "expression_statement" else text(node)):
            self.variables.setdefault(name, Variable())

    def _add_module_statement(self, node: Node) -> None:
        specifier = string(field(node, "source"))
        module = Link(specifier, kind="import") if specifier else None
        self.loads += [module] if module else [node] if child(node, "decorator") else []
        if declaration := field(node, "declaration"):
            self._add(declaration)
            for named in parts(declaration) if not field(declaration, "name") else [declaration]:
                for name in declared_names(field(named, "name")):
                    self._alias((EXPORTS, "default" if child(node, "default") else name), Link(name))
        elif value := field(node, "value"):
            self._define((EXPORTS, "default"), value)
        elif module and child(node, "*"):
            self.stars.append(module)
        owner = (EXPORTS,) if node.type == "export_statement" else ()
        for part in parts(child(node, "import_clause")) or parts(node):
            if module and part.type in ("namespace_import", "namespace_export"):
                self._alias((*owner, key_of(part.children[-1]) or ""), module)
            elif module and part.type == "identifier":
                self._alias((text(part),), module.at("default"))
            for item in parts(part) if part.type in ("named_imports", "export_clause") else ():
                name = key_of(field(item, "name")) or ""
                local = key_of(field(item, "alias")) or name
                self._alias((*owner, local), module.at(name) if module else Link(name))
                self.taken += [module.at(name)] if module and name != "default" else []

    def _declare(self, declarator: Node) -> None:
        pattern, value = field(declarator, "name"), field(declarator, "value")
        names, link = list(declared_names(pattern)), link_of(value)
        for name in names:
            self.variables.setdefault(name, Variable())
        if not pattern or not value:
            return
        keys = [key_of(field(part, "key") or part) or "" for part in parts(pattern)]
        if pattern.type == "identifier":
            self._assign([(names[0],)], value)
        elif link and pattern.type == "object_pattern" and keys and _are_plain(parts(pattern)):
            self.loads += [link] if link.kind != "variable" else [] if is_pure(value, self) else [declarator]
            self.taken += map(link.at, keys if link.kind != "variable" and not link.members else ())
            for name, key in zip(names, keys, strict=True):
                self._alias((name,), link.at(key))
        else:
            self.loads += [] if is_pure(declarator, self) else [declarator]
            for name in names:
                self.variables[name].values.append(declarator)

    def _add_expression(self, node: Node) -> bool:
        """Return whether the expression only defines or loads something."""
        written = text(node) if node.end_byte - node.start_byte < 2000 else ""
        callee, given = text(field(node, "function"))[:60], parts(field(node, "arguments"))
        links = [link_of(one) for one in given]
        target = self.place_of(links[0]) if links else None
        if _NO_EFFECT.match(written):
            return True
        if node.type == "sequence_expression":
            for part in parts(node):
                if not self._add_expression(part):
                    self._add_statement(part)
        elif node.type == "assignment_expression":
            is_cut_off = text(field(node, "left")) == EXPORTS and not _EXPORTED_TOO.match(text(node)[:40])
            return not is_cut_off and self._assign([], node)
        elif (link := link_of(node)) and link.kind != "variable":
            self.loads.append(link)
        elif STAR_HELPER.fullmatch(callee) and (
            loaded := [one for one in links if one and one.kind != "variable"]
        ):
            self.stars += loaded
            self.loads += loaded
        elif (copied := copied_whole(node, self.source)) and "__esModule" in written:
            self.stars.append(Link(copied))
        elif target and callee == "Object.defineProperty" and (value := _described_value(given)):
            self._define((*target, string(given[1]) or ""), value)
        elif target and callee == "__export" and len(given) == 2 and given[1].type == "object":
            for pair in parts(given[1]):
                self._define(
                    (*target, key_of(field(pair, "key")) or ""), _returned(field(pair, "value")) or pair
                )
        elif (enum := _ENUM.fullmatch(text(field(node, "arguments")))) and self._is_enum(node, enum[1]):
            self._define((enum[1],), field(node, "function") or node)
            for exported in filter(None, enum.groups()[1:]):
                self._alias((EXPORTS, exported), Link(enum[1]))
        else:
            return False
        return True

    def _is_enum(self, call: Node, name: str) -> bool:
        body = field(first(field(call, "function")), "body")
        statements = self.source.outline.statements(body) if body else []
        return all(is_inert(one) or text(one).startswith(f"{name}[") for one in statements)

    def _assign(self, places: list[Place], value: Node) -> bool:
        """Define each target of a chain such as `a = exports.b = value`; False if one is not the module's."""
        whole, declared = value, list(places)
        while value.type == "assignment_expression" and (right := field(value, "right")):
            link = link_of(field(value, "left"))
            place = as_place(link) if link else None
            owner = place[:-1] if place and len(place) == 1 else place and self._owner(place)
            if not place or owner is None or place[0] not in self.variables:
                for one in declared:
                    self._define(one, whole)
                return bool(declared)
            places, value = [*places, (*owner, place[-1])], right
        is_defined = any((known := self.variable(one)) and (known.node or known.link) for one in places)
        if is_defined or places[0][0] != EXPORTS or text(value)[:10] not in ("void 0", "undefined"):
            self._define(places[0], value)
            for other in dict.fromkeys(place for place in places if place != places[0]):
                self._alias(other, Link(places[0][0], places[0][1:]))
        return True

    def _owner(self, place: Place) -> Place | None:
        return self.place_of(Link(place[0], place[1:-1]))

    def _at(self, place: Place) -> Variable:
        found = self.variables.setdefault(place[0], Variable())
        for name in place[1:]:
            found = found.members.setdefault(name, Variable())
        return found

    def _alias(self, place: Place, link: Link) -> None:
        if as_place(link) != place:
            self._at(place).link = link

    def _define(self, place: Place, value: Node) -> None:
        variable, link = self._at(place), link_of(value)
        callee = text(field(value, "function"))[:20]
        if callee == "__toCommonJS":
            link = link_of(first(field(value, "arguments")))
        if link and value.parent and value.parent.type in _COPIES and self._may_change(link):
            link = None
        owner = self.variable(place[:-1]) if place[1:] else None
        is_fresh = owner and (
            owner.node.type in _FRESH if owner.node else place[-2] in (EXPORTS, "prototype")
        )
        if owner and not is_fresh:  # it may go by other names too
            self.loads.append(value.parent or value)
        self.places[value.start_byte] = place
        self.loads += [link] if link and link.kind != "variable" else []
        if link and (self.place_of(link) or as_place(link)) == place:
            return
        if variable.node or variable.link or variable.members:
            # Which of several definitions a use gets is not known, so all count as effects.
            self.loads += [] if value.type == "method_definition" else [value]
            if variable.link and not variable.node:
                return
        is_first, variable.node = not variable.node, variable.node or value
        variable.link = link if is_first and not variable.members else None
        members = parts(field(value, "body") if value.type in CLASSES else value)
        if is_first and value.type in CLASSES:
            self._define_class(place, value, members)
        elif is_first and value.type == "object" and len(members) <= MOST_KEYS and _are_named(members):
            for member in members:
                name = key_of(field(member, "key") or field(member, "name") or member) or ""
                self._define((*place, name), field(member, "value") or member)
        else:
            variable.values.append(value)
            self.loads += (
                []
                if (link and link.kind != "variable" and not link.members[1:]) or is_pure(value, self)
                else [value]
            )

    def _define_class(self, place: Place, node: Node, members: list[Node]) -> None:
        variable = self._at(place)
        variable.values += parts(child(node, "class_heritage"))
        self._at((*place, "prototype"))
        for member in members:
            name = key_of(field(member, "name")) if member.type == "method_definition" else None
            if name and name != "constructor":
                is_static = child(member, "static", "static get")
                self._define((*place, name) if is_static else (*place, "prototype", name), member)
            else:
                self.places[member.start_byte] = place
                variable.values.append(member)
        self.loads += [] if is_pure(node, self) else [node]


def _are_plain(properties: list[Node]) -> bool:
    return all(
        part.type == "shorthand_property_identifier_pattern"
        or (part.type == "pair_pattern" and parts(part)[-1].type == "identifier" and key_of(first(part)))
        for part in properties
    )


def _are_named(members: list[Node]) -> bool:
    labels = (field(one, "key") or field(one, "name") or one for one in members)
    return all(
        label.type != "spread_element" and key_of(label) not in (None, "__proto__") for label in labels
    )


def _returned(function: Node | None) -> Node | None:
    """Return the name that a getter does nothing but give."""
    body = field(function, "body")
    if body and body.type == "statement_block":
        statements = parts(body)
        body = first(statements[0]) if [one.type for one in statements] == ["return_statement"] else None
    return body if link_of(body) else None


def _described_value(arguments: list[Node]) -> Node | None:
    """Return what defines the member, given the arguments of `Object.defineProperty`."""
    if len(arguments) != 3 or string(arguments[1]) is None or arguments[2].type != "object":
        return None
    keys = {key_of(first(one)): field(one, "value") or one for one in parts(arguments[2])}
    is_plain = "set" not in keys and text(keys.get("enumerable")) in ("true", "!0")
    return (_returned(keys.get("get")) if is_plain else None) or arguments[2]
