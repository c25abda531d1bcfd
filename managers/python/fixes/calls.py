"""Mends a call whose arguments are in the wrong places, or that lacks one."""

import ast
import re
from collections.abc import Iterator

from msgspec.structs import replace
from tree_sitter import Node

from depbump.records.findings import Edit
from depbump.records.wording import join_names

from ...analysis.replacements import Fix, Replacement, Trial, best_fix, is_unsafe
from ...common import syntax
from ..code.model.call_trace import MOST_FUNCTIONS, follow
from ..code.model.calls import by_keyword, by_position
from ..code.model.definitions import Class, Function
from ..code.model.parsing import parse_function
from ..code.model.terms import NONE, literal
from ..code.rules.change import Change
from ..code.rules.signatures import Call
from .destinations import Destination, Destinations
from .references import References
from .source_file import argument_list, arguments, reference


class CallMender:
    def __init__(
        self, call: Call, references: References | None, node: Node | None, destinations: Destinations
    ) -> None:
        """`node` is the name that is called, if the file can be edited."""
        self.call, self.references, self.node, self.destinations = call, references, node, destinations
        self.file, self.listed = references.file if references else None, node and argument_list(node)
        self.positional, self.keywords = arguments(self.listed) if self.listed else ([], {})

    def fix(self, change: Change) -> Fix | None:
        name = change.parameter
        if change.rule in ("too-many-arguments", "parameters-reordered", "positional-only"):
            attempt = self._by_position if change.rule == "positional-only" else self._by_keyword
            return best_fix([Replacement("call", name, "arguments", "signature")], attempt)
        if change.rule in ("parameter-required", "default-changed"):
            return best_fix(self._old_defaults(name), self._add)
        return None

    def _by_keyword(self, replacement: Replacement) -> Trial | None:
        """Name the arguments from the first whose position now means another parameter."""
        before, after = by_position(self.call.before), by_position(self.call.after)
        given = before[: len(self.call.gave.positional)]
        keywords = set(by_keyword(self.call.after))
        displaced = (at for at, name in enumerate(given) if after[at : at + 1] != [name])
        start = next((at for at in displaced if given[at] in keywords or at >= len(after)), len(given))
        moved = given[start:]
        if not moved or len(given) < len(self.call.gave.positional) or not keywords.issuperset(moved):
            return None
        nodes = self.positional[start:] if len(self.positional) == len(given) else []
        edits = [
            self.file.between(node.start_byte, node.start_byte, f"{name}=")
            for node, name in zip(nodes, moved, strict=False)
            if self.file
        ]
        return Trial(f"Pass {join_names([f'`{name}`' for name in moved])} by keyword.", edits)

    def _by_position(self, replacement: Replacement) -> Trial | None:
        node, place = self.keywords.get(replacement.old), by_position(self.call.after).index(replacement.old)
        written = [""] * len(self.positional) + list(self.keywords)
        only = [each.name for each in self.call.after if each.kind == "positional"]
        is_in_place = written[len(self.positional) : place + 1] == only[len(self.positional) : place + 1]
        value = node and syntax.child(node, "value")
        edits = (
            [self.file.between(node.start_byte, value.start_byte, "")] if self.file and node and value else []
        )
        return Trial(f"Pass `{replacement.old}` by position.", edits if is_in_place else [])

    def _old_defaults(self, name: str) -> Iterator[Replacement]:
        """Yield the value that the old version used when the argument was left out."""
        pair, old = self.call.pair, self.call.old.definition
        default = next((each.default for each in self.call.before if each.name == name), None)
        if not default or not isinstance(old, Function) or old.body.unreadable:
            return
        value = pair.old.evaluate(default)[0]
        spelled = value.qualified if isinstance(value, Class | Function) else repr(literal(default))
        branches = (
            (each for each in parse_function(old.text).body if isinstance(each, ast.If)) if old.text else ()
        )
        match [each for each in branches if ast.unparse(each.test) == f"{name} is None"]:
            case [ast.If(body=[*_, ast.Assign([ast.Name(target)], ast.Name(other))], orelse=[])] if (
                target == name
            ):
                value = pair.old.member(old.module, other).values[0]
                spelled = value.qualified if isinstance(value, Class | Function) else "Ellipsis"
            case [_, *_]:
                return
        if spelled != "Ellipsis" and not is_unsafe(name, spelled) and not self._has_unsafe_twin(value):
            is_exact = spelled != "None" or _filling(old, name) <= _filling(self.call.new.definition, name)
            yield Replacement("call", name, spelled, "old-default", is_exact)
        elif isinstance(value, Class):
            yield Replacement("call", name, f"{value.module.name}.Safe{value.name}", "likeness")

    def _has_unsafe_twin(self, value: object) -> bool:
        """Return whether the new version also offers this class under a name that calls it unsafe."""
        twin = self.call.pair.counterpart(value, self.call.pair.new)
        others = twin.module.body.definitions if isinstance(twin, Class) else []
        return any(
            is_unsafe("", each.name) and each.name.endswith(getattr(twin, "name", "")) for each in others
        )

    def _refuses(self, name: str) -> bool:
        """Return whether the new version raises when it is given None for this parameter."""
        given = replace(self.call.gives, keywords=self.call.gives.keywords | {name: NONE})
        return any(
            each.certain for each in follow(self.call.pair.new, self.call.new, given, MOST_FUNCTIONS).raises
        )

    def _is_forgotten(self, value: str) -> bool:
        """Return whether a word that the old code knew as a value is no longer in the new code."""
        old, new = (each.definition.module.text for each in (self.call.old, self.call.new))
        quoted = re.compile(rf"""["']{re.escape(value[1:-1])}["']""")
        return (
            value[0] == "'"
            and value[1:-1].isalpha()
            and len(quoted.findall(old)) > 1
            and not quoted.search(new)
        )

    def _add(self, replacement: Replacement) -> Trial | None:
        name, value, imports = replacement.old, replacement.new, list[Edit]()
        if (value == "None" and self._refuses(name)) or self._is_forgotten(value):
            is_optional = any(each.name == name and each.default for each in self.call.after)
            return Trial("Check that the new default suits: the old one is gone.") if is_optional else None
        if self.call.pair.new.owns(value):
            if not (spelled := self._spell(self.destinations.find(value, None), self._place())):
                return None
            value, imports = spelled
        elif self.file and self.node:
            value = self.file.quoted(value, self.node)
        reason = " to keep today's behaviour" if replacement.ground == "old-default" else ""
        edits = self._passing(f"{name}={value}") if name in by_keyword(self.call.after) else []
        return Trial(f"Pass `{name}={value}`{reason}.", imports + edits if edits else [])

    def _place(self) -> Node | None:
        """Return the call, or else where the file first names the function."""
        named = self.file.named(self.call.name.rpartition(".")[2]) if self.file else []
        return self.node if self.listed else next(iter(named), None)

    def _spell(self, to: Destination | None, at: Node | None) -> tuple[str, list[Edit]] | None:
        if to and self.references and at:
            return self.references.spell(to, at)
        return (to.dotted, []) if to else None

    def _passing(self, argument: str) -> list[Edit]:
        """Return the edits that add an argument to the call."""
        if not (self.file and self.listed):
            return self._in_table(argument)
        if "**" in self.keywords:  # they may hold it already
            return []
        given = [*self.positional, *self.keywords.values()]
        end = max((node.end_byte for node in given), default=self.listed.start_byte + 1)
        return [self.file.between(end, end, f"{', ' if given else ''}{argument}")]

    def _in_table(self, argument: str) -> list[Edit]:
        """Bind an argument where a dict holds the function, as the call may also run the dict's others."""
        if not self.file or self.call.event.target.op not in ("item", "call"):
            return []
        edits = []
        for node in map(reference, self.file.named(self.call.name.rpartition(".")[2])):
            is_entry = (
                node.parent and node.parent.type == "pair" and syntax.child(node.parent, "value") == node
            )
            if is_entry and self.references and self.references.meaning(node) == self.call.name:
                if not (partial := self._spell(Destination("functools", "partial"), node)):
                    return []
                edits += [
                    *partial[1],
                    self.file.replace(node, f"{partial[0]}({syntax.text(node)}, {argument})"),
                ]
        return edits


def _filling(function: object, name: str) -> set[str]:
    """Return the statements with which a function gives a parameter another value."""
    body = parse_function(function.text).body if isinstance(function, Function) and function.text else []
    return {code for code in map(ast.unparse, body) if re.search(rf"(?m)^ *{name} = ", code)}
