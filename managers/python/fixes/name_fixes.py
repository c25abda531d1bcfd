"""Mends one file's uses of names and modules that are gone or deprecated."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, partial

from msgspec.structs import replace
from tree_sitter import Node

from depbump.records.findings import Edit

from ...analysis.replacements import Fix, Replacement, Trial, advice_in_notes, best_fix
from ...common import syntax
from ..code.model.calls import Passed, passed
from ..code.model.definitions import Class, Event, Module
from ..code.model.terms import attribute
from ..code.model.values import Method, is_published
from ..code.rules.removals import Owners
from .destinations import Destination, Destinations, is_private
from .file_edits import FileEdits
from .inlining import Inliner
from .moves import module_homes, unvendored
from .names import NameFinder, Proposal
from .references import Move
from .resemblance import (
    binds_alike,
    is_other_kind,
    is_other_value,
    is_same_function,
    moves_arguments,
    reads_other_constants,
)
from .source_file import enclosing, is_assigned, reference
from .wrappers import RECEIVER

_MATCHES_TYPE = re.compile(r"\b(except|case|isinstance|issubclass|raises|assertRaises\w*|assertIsInstance)\b")


class NameMender:
    """Fixes the names of one file. One that cannot be edited has no `edits`, and gets only advice."""

    def __init__(
        self,
        names: NameFinder,
        destinations: Destinations,
        module: Module,
        events: list[Event],
        edits: FileEdits | None,
    ) -> None:
        self.pair, self.names, self.destinations = names.pair, names, destinations
        self.module, self.events, self.edits = module, events, edits
        self.references = edits.references if edits else None
        self._tried: dict[Replacement, Move] = {}

    def name(
        self,
        qualified: str,
        owners: Owners,
        message: str,
        event: Event,
        node: Node | None,
        is_optional: bool = False,
    ) -> Fix | None:
        """Return a name's fix. `is_optional` keeps its edits apart from those of the breaks beside it."""
        name = event.name if event.kind != "string" else qualified.rpartition(".")[2]
        candidates = self.names.candidates(f"{qualified.rpartition('.')[0]}.{name}", *owners, message)
        graded = (self._graded(owners, event, node, each) for each in candidates)
        fix = best_fix(graded, partial(self._try, owners, event, node))
        return fix if is_optional else self._noted(fix, name, node)

    def _graded(self, owners: Owners, event: Event, node: Node | None, each: Replacement) -> Replacement:
        """Return a proposal as inexact if the line may get another result than the old name gave."""
        is_base = each.ground == "forwarder" and isinstance(
            self.pair.old.member(owners.old, each.old).values[0], Class
        )
        if is_base and self._is_matched_against(node):
            return replace(each, exact=False)  # the base also matches what the class did not
        if not (isinstance(each, Proposal) and (wrapper := each.wrapper)):
            return each
        if node and is_assigned(reference(node)):
            return replace(each, exact=False)  # the evidence is the getter's, and the setter may do more
        new, was = self.pair.new, wrapper.function
        uses_none = wrapper.drops_result and not all(map(self._is_dropped, self._calls_of(event)))
        is_inlined = each.kind == "call" and not each.advised
        home = new.package.module(was.module.name) if is_inlined else None
        is_in_doubt = uses_none or reads_other_constants(wrapper.version, was, new, home)
        return replace(each, exact=False) if is_in_doubt else each

    def _is_matched_against(self, node: Node | None) -> bool:
        """Return whether a use of the class stands on a line that tests an object's type or catches one."""
        if not (self.references and node):
            return False
        statement, rows = enclosing(node, "import_from_statement"), self.module.text.split("\n")
        local = self.references.local_name(statement, syntax.text(node)) if statement else ""
        uses = self.references.file.variables(local) if local else [node]
        return any(_MATCHES_TYPE.search(rows[syntax.line(each) - 1]) for each in uses)

    def _is_dropped(self, call: Event) -> bool:
        line = self.module.text.split("\n")[call.line - 1]
        return call.note == "dropped" or (call.note == "awaited" and line.lstrip().startswith("await "))

    def _noted(self, fix: Fix | None, name: str, node: Node | None) -> Fix | None:
        """Record where a name of a `from` import goes, as the statement's names are edited together."""
        statement = enclosing(node, "import_from_statement")
        if fix and fix.edits and statement and self.edits and fix.replacement in self._tried:
            self.edits.moves[statement][name] = self._tried[fix.replacement], fix.is_proven
        return fix

    def _try(self, owners: Owners, event: Event, node: Node | None, each: Replacement) -> Trial | None:
        if isinstance(each, Proposal) and each.kind == "call":
            return self._inline(owners, event, node, each)
        owner = owners.old.name if isinstance(owners.old, Module) else ""
        if not (to := self._find(each, owners)) or (to.path == each.old and to.module in ("", owner)):
            return None
        was = self.pair.old.member(owners.old, each.old)
        turns_private = is_private(to.dotted) and not is_private(f"{owner}.{each.old}")
        if turns_private or is_other_kind(was.values[0], to):
            return None
        if (
            isinstance(to.value, Method)
            and not is_published(to.value.function)
            and each.ground != "forwarder"
        ):
            return None  # the repo's own subclass has a method of that name
        if not self._is_installed(to):
            root = to.module.partition(".")[0]
            sentence = f"Use `{to.dotted}`, and add the package that provides `{root}`."
            return Trial(sentence, fits=False) if each.ground == "alias" else None
        wrapper, calls = each.wrapper if isinstance(each, Proposal) else None, self._calls(event)
        if wrapper and wrapper.function.is_property != to.is_property and not to.module:
            if to.is_property:  # a method became a property
                read = ast.Attribute(ast.Name(wrapper.receiver, ast.Load()), to.path, ast.Load())
                as_read = Proposal("call", each.old, each.new, each.ground, each.exact, wrapper, read)
                found = self._inline(owners, event, node, as_read)
                return found and replace(found, fits=is_same_function(self.pair, wrapper, to) or None)
            if to.parameters is not None:
                return Trial(f"Call `{to.dotted}`.", fits=False)
        if wrapper and wrapper.receiver and not wrapper.function.on_class and to.module and not owner:
            return Trial(f"Use `{to.dotted}`, which is not a method.", fits=False)
        use = (
            f"Use the built-in `{to.path}`" if to.module == "builtins" else f"Use `{_sign(each)}{to.dotted}`"
        )
        fits, given = to.fits(calls), max((len(call.positional) for call in calls), default=1)
        if fits is False or (wrapper and moves_arguments(wrapper, to, given)):
            return Trial(f"{use}, which takes other arguments.", fits=False)
        if wrapper and not binds_alike(wrapper, to, calls):
            return Trial(f"{use}, whose parameters or defaults differ.", fits=False)
        before = self.pair.old.member(owners.old, to.path)
        if is_other_value(was.values[0], before.values[0] if before.present else to.value):
            return Trial(f"{use}, which has another value.", fits=False)
        if wrapper and not is_same_function(self.pair, wrapper, to):
            fits = None
        is_same = not is_other_value(was.values[0], to.value)
        return Trial(f"{use}.", self._renamed(event, node, each, to, owner), fits, is_same=is_same)

    def _find(self, each: Replacement, owners: Owners) -> Destination | None:
        if isinstance(each, Proposal) and each.is_outside:
            return self.destinations.outside(each.new.rstrip(".").split("."))
        return self.destinations.find(each.new.lstrip("-"), owners.new)

    def _is_installed(self, to: Destination) -> bool:
        return (
            not to.module
            or self.pair.new.owns(to.module)
            or self.pair.provides(to.module)
            or bool(to.version)
        )

    def _renamed(
        self, event: Event, node: Node | None, each: Replacement, to: Destination, owner: str
    ) -> list[Edit]:
        if event.kind == "string":
            return self._in_string(event, to)
        if not (self.references and node):
            return []
        sign = _sign(each)
        if not (statement := enclosing(node, "import_from_statement")):
            return self.references.rename(node, to, owner, sign)
        move: Move = to
        if sign or "." in to.path or not to.path:  # no `from` import can give that
            uses = [
                self.references.rename(use, to, "", sign) for use in self.references.uses(statement, each.old)
            ]
            move = [edit for edits in uses for edit in edits] if all(uses) else []
            if not to.path and self.references.local_name(statement, each.old) == to.module:
                move = to
        self._tried[each] = move
        return self.references.reimport(statement, {each.old: move}) if move else []

    def _inline(self, owners: Owners, event: Event, node: Node | None, proposal: Proposal) -> Trial | None:
        if not (self.references and node) or event.kind not in ("read", "from", "import"):
            return None
        statement = enclosing(node, "import_from_statement")
        owner = owners.new or owners.old
        uses = self.references.uses(statement, proposal.old) if statement else [node]
        resolve = partial(self._resolve, owners)
        trials = [Inliner(self.pair, self.references, each, owner, resolve).trial(proposal) for each in uses]
        if not (made := list(filter(None, trials))) or len(made) < len(trials):
            return None
        edits = [edit for each in made for edit in each.edits]
        if statement:
            self._tried[proposal] = edits
            edits = self.references.reimport(statement, {proposal.old: edits})
        return Trial(made[0].sentence, edits, all(each.fits for each in made) or None)

    def _resolve(self, owners: Owners, proposal: Proposal, chain: list[str]) -> Destination | None:
        """Return what a dotted name in a wrapper's body, or in a message, is in the target."""
        wrapper = None if proposal.advised else proposal.wrapper
        if chain[0] == RECEIVER:
            to = self.destinations.find(chain[1], owners.new)
            return to if to and not to.module and chain[1] != proposal.old else None
        spelled = wrapper.meaning(chain) if wrapper else ".".join(chain)
        if wrapper and not self.pair.new.owns(spelled):
            to = self.destinations.outside(spelled.split(".")) if spelled else None
            is_optional = chain[0] in wrapper.imports  # so the repo has had to install it for itself
            return to if to and (is_optional or self._is_installed(to)) else None
        to = self.destinations.find(spelled, owners.new)
        if wrapper and not (to and not is_private(to.dotted)):
            to = self._successor(spelled, proposal)
        return to if to and self._is_installed(to) and (to.module or not wrapper) else None

    def _successor(self, spelled: str, proposal: Proposal) -> Destination | None:
        """Return what the package says that a wrapper's inner name became, if its top level had that."""
        root, name = spelled.partition(".")[0], spelled.rpartition(".")[2]
        old, new = (each.package.module(root) for each in (self.pair.old, self.pair.new))
        found, was = self.pair.new.member(new, name), self.pair.old.member(old, name)
        if not was.present or name == proposal.old:
            return None
        if found.present:
            return self.destinations.find(f"{root}.{name}", new)
        candidates: Iterable[Replacement] = self.names.candidates(
            f"{root}.{name}", old, new, found.refusal or ""
        )
        exact = (each for each in candidates if each.exact and each.kind == "name")
        sure = (each for each in exact if each.ground == "message")
        return next(filter(None, (self.destinations.find(each.new, new) for each in sure)), None)

    def _calls(self, event: Event) -> list[Passed]:
        return [passed(self.pair.new, each.arguments) for each in self._calls_of(event) if each.arguments]

    def _calls_of(self, event: Event) -> list[Event]:
        """Return the calls that the read or the import serves."""
        is_import = event.kind in ("from", "import")
        key = attribute(event.target, event.name) if is_import else (event.line, event.column, event.name)
        return self._calls_by[key]

    @cached_property
    def _calls_by(self) -> dict[object, list[Event]]:
        """The file's calls, both by what they call and by where they stand."""
        found = defaultdict[object, list[Event]](list)
        for call in (each for each in self.events if each.kind == "call"):
            found[call.target].append(call)
            found[call.line, call.column, call.name].append(call)
        return found

    def _in_string(self, event: Event, to: Destination) -> list[Edit]:
        above, line, *_ = ["", *self.pair.new.tree.written(self.module.path).split("\n"), ""][
            event.line - 1 :
        ]
        is_patched = re.search(r"patch|setattr|delattr", above + line)  # the code may not look it up there
        new = f"{to.module}{':' if ':' in event.name else '.'}{to.path}"
        is_plain = to.module and to.path and line.count(event.name) == 1 and not is_patched
        return (
            [Edit(self.module.path, event.line, line.index(event.name), event.name, new)] if is_plain else []
        )

    def module_fix(self, gone: str, event: Event, node: Node | None) -> Fix | None:
        """Take a module from its new place, or else each imported name from its own."""
        imported = event.name if event.kind == "import" else gone
        if not (old := self.pair.old.package.module(imported) or self.pair.old.package.module(gone)):
            return None
        names = [name for name in event.note.split() if name != "*"] if event.kind == "import" else []
        homes = [*module_homes(self.pair, old, names or self._read_of(old))]
        homes += advice_in_notes(self.names.notes, old.name)
        if copied := unvendored(self.pair, old):
            homes.insert(0, Proposal("name", old.name, copied, "alias", is_outside=True))
        fix = best_fix(homes, partial(self._try_module, event, node))
        if event.kind == "from":
            return self._noted(fix, event.name, node)
        by_name = self._name_by_name(old, names, event, node) if not (fix and fix.is_proven) else None
        return by_name if by_name and (by_name.edits or not fix) else fix

    def _read_of(self, module: Module) -> set[str]:
        reads = (each for each in self.events if each.kind == "read")
        return {each.name for each in reads if module in self.pair.old.evaluate(each.target)}

    def _try_module(self, event: Event, node: Node | None, each: Replacement) -> Trial | None:
        new = each.new + event.name.removeprefix(each.old) if event.kind == "import" else each.new
        if not (isinstance(each, Proposal) or self.pair.new.package.has(new)):
            return None
        if not self._is_installed(Destination(new, "")):
            return Trial(f"Import `{new}`, and add the package that provides it.", fits=False)
        statement, edits = enclosing(node, "import_from_statement"), []
        if self.references and node and event.kind == "import":
            edits = self.references.move_module(node, event.name, new)
        elif self.references and statement:
            self._tried[each] = to = (
                Destination(*new.rpartition(".")[::2]) if "." in new else Destination(new, "")
            )
            edits = self.references.reimport(statement, {event.name: to})
        return Trial(f"Import from `{new}`.", edits)

    def _name_by_name(self, old: Module, names: list[str], event: Event, node: Node | None) -> Fix | None:
        owners = Owners(old, None)
        fixes = [
            self.name(f"{old.name}.{name}", owners, "", replace(event, name=name), node) for name in names
        ]
        if not (known := [each for each in fixes if each]):
            return None
        is_whole = len(known) == len(names) and all(each.edits for each in known)
        is_proven = all(each.is_proven for each in known)
        if self.edits and (statement := enclosing(node, "import_from_statement")):
            moves = self.edits.moves.pop(statement, {})
            self.edits.moves[statement] = {
                name: (to, is_proven) for name, (to, _) in moves.items() if is_whole
            }
        sentence = " ".join(each.sentence for each in known[:3])
        return Fix(sentence, known[0].edits if is_whole else [], is_proven, known[0].replacement)


def _sign(replacement: Replacement) -> str:
    """Return the minus of advice such as "use `-inf`", or nothing."""
    return "-" if replacement.new.startswith("-") else ""
