"""Puts an expression in place of a call or a read: a wrapper's body, or the code that a message gives."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tree_sitter import Node

from depbump.records.findings import Edit
from depbump.records.wording import folded

from ...analysis.replacements import Trial
from ...common import syntax
from ..code.model.calls import Passed, by_position
from ..code.model.definitions import Class, Module
from ..code.model.terms import UNKNOWN, literal
from ..code.model.values import class_of
from ..code.model.version_pair import VersionPair
from .destinations import Destination, is_private
from .names import Proposal
from .references import References
from .residual import Specialiser
from .source_file import argument_list, arguments, enclosing, is_assigned, reference, start_of
from .wrappers import RECEIVER, bound

LONGEST = 120
"""Characters that an edit may add around the caller's own arguments."""
_PLACEHOLDER = re.compile(r"\b(_\d+_)\b")
_NEEDS_SCOPE = (
    ast.Lambda | ast.comprehension | ast.NamedExpr | ast.Yield | ast.Await | ast.Starred | ast.JoinedStr
)
_OF_THE_CALLER = re.compile(r"globals|locals|vars|dir|eval|exec|super|__\w+__")
"""The built-ins whose meaning depends on where they stand."""
_CHOOSES = ast.IfExp | ast.BoolOp
_TIGHT_NODES = frozenset(
    "identifier attribute call subscript string list dictionary tuple parenthesized_expression".split()
)
_HOLDS_ANY = frozenset(
    "argument_list keyword_argument assignment expression_statement return_statement list tuple pair set"
    " expression_list parenthesized_expression interpolation if_statement".split()
)

Resolver = Callable[[Proposal, list[str]], Destination | None]
"""Returns what a dotted name in a proposal's code is in the target."""


class _Unfit(Exception):
    """The expression cannot be written at this line."""


class Inliner:
    """Rewrites the use of a name at one node. `owner` is what the target would have to hold the name."""

    def __init__(
        self, pair: VersionPair, references: References, node: Node, owner: object, resolve: Resolver
    ) -> None:
        self.pair, self.references, self.owner, self.resolve = pair, references, owner, resolve
        self.node, self.whole = node, reference(node)
        self.holes: dict[str, Node] = {}
        """The caller's own code, by the placeholder that stands for it."""
        self.imports: list[Edit] = []
        self.fits: bool | None = True

    def trial(self, proposal: Proposal) -> Trial | None:
        with suppress(_Unfit, RecursionError):
            expression = self._expression(proposal)
            if not any(isinstance(each, _NEEDS_SCOPE | _CHOOSES) for each in ast.walk(expression)):
                self._check_order(expression)
                return self._written(self._respelled(expression, proposal), proposal)
        return None

    def _expression(self, proposal: Proposal) -> ast.expr:
        wrapper, given = proposal.wrapper, dict[str, str]()
        if not isinstance(self.owner, Module) and (receiver := syntax.child(self.whole, "object")):
            is_unbound = isinstance(self.owner, Class) and wrapper and not wrapper.function.on_class
            is_odd = syntax.text(receiver).startswith(("super(", "*"))
            if (is_unbound and wrapper and wrapper.receiver) or is_odd:
                raise _Unfit
            self.holes[RECEIVER] = receiver
        is_callable = not wrapper.function.is_property if wrapper else bool(argument_list(self.node))
        if is_callable:
            given = self._take_call()
        literals = {name: _literal(node) for name, node in self.holes.items()}
        if proposal.advised:
            return self._advised(proposal, given)
        found = wrapper.expanded(given, literals) if wrapper else None
        names = {each.id for each in ast.walk(found) if isinstance(each, ast.Name)} if found else set()
        if not found or names <= given.keys():  # it does the work itself, and wraps nothing
            raise _Unfit
        is_on_object = wrapper and wrapper.function.on_class and not isinstance(self.owner, Class)
        if is_on_object and re.search(rf"{RECEIVER}(?!\.)", ast.unparse(found)):
            raise _Unfit  # the object cannot stand for its class
        return found

    def _take_call(self) -> dict[str, str]:
        """Return each argument's placeholder with its keyword, and make the call what is replaced."""
        listed = argument_list(self.node)
        if not (listed and listed.parent) or any(
            re.search("splat|comment", each.type) for each in listed.children
        ):
            raise _Unfit
        positional, keywords = arguments(listed)
        values = [("", each) for each in positional]
        values += [(name, syntax.child(each, "value") or each) for name, each in keywords.items()]
        self.whole = listed.parent
        self.holes |= {f"_{at}_": node for at, (_, node) in enumerate(values, 1)}
        return {f"_{at}_": name for at, (name, _) in enumerate(values, 1)}

    def _advised(self, proposal: Proposal, given: dict[str, str]) -> ast.expr:
        """Return a message's code with the arguments put in. It has to find a place for each of them."""
        wrapper, advised = proposal.wrapper, proposal.advised
        variables = bound(wrapper.node, wrapper.receiver, given) if wrapper else {}
        if variables is None or not advised:
            raise _Unfit
        by_spelling = {folded(name): value for name, value in variables.items()}
        known = {}
        for node in ast.walk(advised):
            if isinstance(node, ast.Name) and folded(node.id) in by_spelling:
                known[node.id] = by_spelling[folded(node.id)]
            elif isinstance(node, ast.Attribute | ast.Subscript) and self._is_receiver(node, by_spelling):
                known[ast.unparse(node.value)] = ast.Name(RECEIVER, ast.Load())
        found = Specialiser({}).value(advised, known)
        blanks = [each for each in ast.walk(found) if isinstance(each, ast.Constant) and each.value is ...]
        if len(blanks) == 1 and list(given.values()) == [
            ""
        ]:  # `f(freq=...)` shows where the one argument goes
            found = ast.parse(ast.unparse(found).replace("...", "_1_"), mode="eval").body
        elif blanks:
            raise _Unfit
        is_whole = isinstance(found, ast.Call) or wrapper or not argument_list(self.node)
        if not (is_whole and given.keys() <= set(_PLACEHOLDER.findall(ast.unparse(found)))):
            raise _Unfit
        return found

    def _is_receiver(self, node: ast.Attribute | ast.Subscript, parameters: dict[str, ast.expr]) -> bool:
        """Return whether a message's own word for the object stands here, as in `reader.pages`."""
        if RECEIVER not in self.holes or not isinstance(word := node.value, ast.Name):
            return False
        member, of = getattr(node, "attr", "__getitem__"), class_of(self.owner)
        is_class = of and word.id == of.name
        is_other = folded(word.id) in parameters or self.pair.new.owns(word.id) or word.id[0].isupper()
        is_meant = isinstance(self.owner, Class) if is_class else not is_other
        return is_meant and self.pair.new.member(self.owner, member).present

    def _check_order(self, expression: ast.expr) -> None:
        """Refuse to drop, repeat or reorder arguments that may have an effect."""
        acting = [name for name, node in self.holes.items() if re.search(r"\(|await |:=", syntax.text(node))]
        used = _PLACEHOLDER.findall(ast.unparse(expression))
        fresh = (name for name, node in self.holes.items() if syntax.text(node).startswith(("[", "{")))
        if [each for each in used if each in acting] != acting or any(used.count(each) > 1 for each in fresh):
            raise _Unfit

    def _respelled(self, node: ast.expr, proposal: Proposal) -> ast.expr:
        """Return an expression with each name as this file can spell it."""
        if isinstance(node, ast.Call):
            to = self._destination(node.func, proposal)
            keywords = [each for each in node.keywords if not _is_default(each, to)]
            if not all(names := [each.arg or "" for each in keywords]):
                raise _Unfit
            given = _without_defaults(node.args, to)
            fits = to and to.fits([Passed((UNKNOWN,) * len(given), dict.fromkeys(names, UNKNOWN), False)])
            if fits is False:
                raise _Unfit
            node = ast.Call(node.func, given, keywords)
        elif to := self._destination(node, proposal):
            return self._name(to)
        elif (isinstance(node, ast.Attribute) and node.attr.startswith("_")) or self._is_lost_key(node):
            raise _Unfit
        fields: dict[str, Any] = {name: self._field(value, proposal) for name, value in ast.iter_fields(node)}
        return type(node)(**fields)

    def _is_lost_key(self, node: ast.expr) -> bool:
        """Return whether this looks up a key of the object's that the target's classes no longer spell."""
        match node:
            case ast.Subscript(ast.Attribute(ast.Name(holder)), ast.Constant(str(key))) if holder == RECEIVER:
                classes = self.pair.new.classes(of) if (of := class_of(self.owner)) else []
                return not any(
                    re.search(rf"""["']{re.escape(key)}["']""", each.module.text) for each in classes
                )
        return False

    def _field(self, value: object, proposal: Proposal) -> object:
        if isinstance(value, list):
            return [self._field(each, proposal) for each in value]
        if isinstance(value, ast.keyword):
            return ast.keyword(value.arg, self._respelled(value.value, proposal))
        return self._respelled(value, proposal) if isinstance(value, ast.expr) else value

    def _destination(self, node: ast.expr, proposal: Proposal) -> Destination | None:
        """Return what a dotted name leads to. None for other code, and for the caller's arguments."""
        chain = ast.unparse(node).split(".")
        if not isinstance(node, ast.Name | ast.Attribute) or not all(map(str.isidentifier, chain)):
            return None
        if _PLACEHOLDER.fullmatch(chain[0]) and (chain[0] != RECEIVER or len(chain) != 2):
            return None
        if not (to := self.resolve(proposal, chain)) or is_private(to.dotted):
            raise _Unfit
        if to.module == "builtins" and _OF_THE_CALLER.fullmatch(to.path):
            raise _Unfit
        self.fits = self.fits and (to.is_certain or None)
        return to

    def _name(self, to: Destination) -> ast.expr:
        if not to.module and RECEIVER in self.holes:
            return ast.Attribute(ast.Name(RECEIVER), to.path)
        if not (to.module and (spelled := self.references.spell(to, self.node))):
            raise _Unfit
        self.imports += spelled[1]
        return ast.Name(spelled[0])

    def _written(self, expression: ast.expr, proposal: Proposal) -> Trial:
        file = self.references.file
        text = file.quoted(ast.unparse(expression), self.whole)
        is_tight = isinstance(expression, ast.Call | ast.Attribute | ast.Subscript | ast.Name | ast.List)
        if not (is_tight or (self.whole.parent and self.whole.parent.type in _HOLDS_ANY)):
            text = f"({text})"
        if (string := enclosing(self.whole, "string")) and re.search(
            rf"^{{|\\|{syntax.text(string)[-1]}", text
        ):
            raise _Unfit  # before 3.12, an f-string cannot hold that
        is_place = isinstance(expression, ast.Attribute | ast.Subscript)
        if len(text) > LONGEST or text == RECEIVER or (is_assigned(self.whole) and not is_place):
            raise _Unfit
        parts = _PLACEHOLDER.split(text)
        gaps, holes = parts[::2], [self.holes[name] for name in parts[1::2]]
        for at, hole in enumerate(holes):
            stands_alone = re.search(r"([(\[]|, |\w=)$", gaps[at]) and gaps[at + 1][:1] in tuple("),]")
            is_number = hole.type in ("integer", "float") and not gaps[at + 1].startswith(".")
            if not (stands_alone or is_number or hole.type in _TIGHT_NODES):
                gaps[at], gaps[at + 1] = f"{gaps[at]}(", f"){gaps[at + 1]}"
        code = gaps[0] + "".join(syntax.text(hole) + gap for hole, gap in zip(holes, gaps[1:], strict=True))
        bounds = [
            start_of(self.whole),
            *(end for each in holes for end in each.byte_range),
            self.whole.end_byte,
        ]
        edits = [file.replace(self.whole, code)]
        if bounds == sorted(bounds):  # the arguments stay where they are, and can get edits of their own
            spans = zip(bounds[::2], bounds[1::2], gaps, strict=True)
            edits = [edit for span in spans if _differs(edit := file.between(*span))]
        shown = " ".join(code.split()) if len(code) <= LONGEST else _PLACEHOLDER.sub("…", text)
        ending = "" if proposal.advised else ", which is what it did"
        return Trial(f"Write `{shown}`{ending}.", [*self.imports, *edits], self.fits)


def _literal(node: Node) -> object:
    with suppress(SyntaxError, ValueError, RecursionError):
        if node.type in ("string", "integer", "float", "true", "false", "none"):
            return ast.literal_eval(syntax.text(node))
    return ...


def _is_default(keyword: ast.keyword, to: Destination | None) -> bool:
    """Return whether the wrapper itself passes what the callee would take anyway."""
    defaults = (each.default for each in (to and to.parameters) or [] if each.name == keyword.arg)
    value = keyword.value
    return isinstance(value, ast.Constant) and repr(literal(next(defaults, None) or UNKNOWN)) == repr(
        value.value
    )


def _without_defaults(given: list[ast.expr], to: Destination | None) -> list[ast.expr]:
    places = by_position((to and to.parameters) or [])
    while 0 < len(given) <= len(places) and _is_default(ast.keyword(places[len(given) - 1], given[-1]), to):
        given = given[:-1]
    return given


def _differs(edit: Edit) -> bool:
    return "".join(edit.old.split()) != "".join(edit.new.split())
