"""What declarations say a call takes and gives."""

from tree_sitter import Node

from ....common.syntax import text
from ..source import child, field, first, parts
from .declarations import SIGNATURES, Part, Shape, Space, expand


def signatures(shape: Shape, constructs: bool) -> list[Part] | None:
    """Return the ways in which a value can be called, or None if they are not all known."""
    found = []
    for atom in expand(shape, "value"):
        if isinstance(atom, Space):
            more = (
                signatures(atom.named(atom.assigned, 0), constructs)
                if atom.assigned and not atom.outer
                else []
            )
            found += more or []
        elif not atom or atom.node.has_error:
            return None
        elif atom.node.type in SIGNATURES:
            found.append(atom)
        else:
            wanted = "construct_signature" if constructs else "call_signature"
            for node in atom.node.named_children:
                if node.type == wanted or (
                    constructs and atom.static and text(field(node, "name")) == "constructor"
                ):
                    found.append(Part(node, atom.space))
    return found or None


def result(overloads: list[Part], owner: Shape) -> Shape:
    kinds = [(_bare(field(one.node, "return_type")), one.space) for one in overloads]
    shapes = [
        owner if text(node) == "this" else [Part(node, space) if node else None] for node, space in kinds
    ]
    return expand([part for shape in shapes for part in shape], "type")


def _bare(node: Node | None) -> Node | None:
    return first(node) if node and node.type == "type_annotation" else node


def is_promise(atom: "Part | Space | None") -> bool:
    return isinstance(atom, Part) and text(field(atom.node, "name")) == "Promise"


def awaited(shape: Shape) -> Shape:
    found: Shape = []
    for atom in shape:
        inner = (
            first(field(atom.node, "type_arguments")) if isinstance(atom, Part) and is_promise(atom) else None
        )
        found += expand([Part(inner, atom.space)], "type") if inner and isinstance(atom, Part) else [atom]
    return found


def _parameters(overload: Part) -> list[Node]:
    """Return the parameters that take an argument, which a declared `this` does not."""
    return [one for one in parts(field(overload.node, "parameters")) if text(field(one, "pattern")) != "this"]


def parameter(overloads: list[Part], position: int) -> Shape:
    taken = [(_parameters(one), one.space) for one in overloads]
    return expand(
        [Part(nodes[position], space) for nodes, space in taken if position < len(nodes)], "type"
    ) or [None]


def props(component: Shape) -> Shape:
    """Return the props of a component that is declared with one of React's types."""
    atoms = [one for one in expand(component, "value") if isinstance(one, Part) and not is_promise(one)]
    classes = [
        (child(child(one.node.parent, "class_heritage"), "extends_clause"), one.space) for one in atoms
    ]
    atoms += [
        Part(base, space)
        for base, space in classes
        if text(field(base, "value")).endswith("Component") and base
    ]
    given = [(first(field(one.node, "type_arguments")), one.space) for one in atoms]
    return expand([Part(node, space) for node, space in given if node], "type")


def fits(overload: Part, count: int) -> bool:
    nodes = _parameters(overload)
    rest = [one for one in nodes if child(one, "rest_pattern")]
    required = [one for one in nodes if one.type == "required_parameter" and one not in rest]
    return len(required) <= count and (bool(rest) or count <= len(nodes))
