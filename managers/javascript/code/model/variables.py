"""A module's top-level variables, and where a name leads among them."""

import re
from collections import Counter
from dataclasses import dataclass
from dataclasses import field as default
from functools import cached_property

from tree_sitter import Node

from ..source import Source
from .links import Link

EXPORTS = "exports"
_ASSIGNED = re.compile(r"(?<![\w$.])([\w$]++) ?(?:[-+*|&?]{0,2}=(?![=>])|\+\+|--)")

Place = tuple[str, ...]
"""A variable of the module, and the members that lead from it to a value."""


@dataclass(slots=True)
class Variable:
    """A top-level variable, or a member that the top level gives to one."""

    values: list[Node] = default(default_factory=list)
    """The code that defines it, apart from its members."""
    link: Link | None = None
    """What it is merely another name for."""
    members: dict[str, "Variable"] = default(default_factory=dict)
    node: Node | None = None
    """All of its first definition."""


class Variables:
    def __init__(self, source: Source) -> None:
        self.source, self.variables = source, {EXPORTS: Variable()}
        self.constants: set[str] = set()

    def variable(self, place: Place) -> Variable | None:
        found = self.variables.get(place[0])
        for name in place[1:]:
            found = found.members.get(name) if found else None
        return found

    def place_of(self, link: Link | None) -> Place | None:
        """Return where a name leads in this module, through the variables that are other names for it."""
        for _ in range(20):
            place = as_place(link) if link else None
            if not place or place[0] not in self.variables:
                return None
            aliases = ((end, self.variable(place[:end])) for end in range(1, len(place) + 1))
            end, alias = next(((end, one.link) for end, one in aliases if one and one.link), (0, None))
            if not alias:
                return place
            link = alias.at(*place[end:])
        return None

    def is_unset_at(self, name: str, node: Node) -> bool:
        """Return whether a variable gets its value only below a statement. A declared function is hoisted."""
        defined = self.variables[name].node if name in self.variables else None
        return bool(defined and defined.start_byte > node.end_byte and "function_decl" not in defined.type)

    def is_copy(self, name: str) -> bool:
        """Return whether a variable took a member's value, so that it lacks its owner and its next value."""
        link = self.variables[name].link if name in self.variables else None
        return bool(link and link.kind == "variable" and link.members and link.members[-1] != "prototype")

    def _may_change(self, link: Link) -> bool:
        """Return whether a link is to a variable that is set again, so that a copy can differ from it."""
        if link.kind != "variable" or link.members or link.head in self.constants:
            return False
        defined = self.variables[link.head].node if link.head in self.variables else None
        return not (defined and defined.type.endswith("_declaration")) and link.head in self._reassigned

    @cached_property
    def _reassigned(self) -> set[str]:
        counts = Counter(_ASSIGNED.findall(self.source.content))
        return {name for name, count in counts.items() if count > 1}


def as_place(link: Link) -> Place | None:
    """Return the variable and the members that a link names, with `module.exports` as `exports`."""
    if link.kind != "variable":
        return None
    return (
        link.members if (link.head, *link.members[:1]) == ("module", EXPORTS) else (link.head, *link.members)
    )
