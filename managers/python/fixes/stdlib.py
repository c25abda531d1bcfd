"""Mends one file's uses of what the standard library has lost."""

import re
from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from ...analysis.observations import Change
from ...analysis.replacements import Fix, Replacement, Trial, advice, best_fix
from ...common import syntax
from ..code.model.calls import by_keyword
from ..code.stdlib import removed, typeshed
from .destinations import Destination, in_standard_library
from .file_edits import FileEdits
from .references import References
from .source_file import IMPORTS, argument_list, arguments, enclosing


class StandardMender:
    """`target` is the minor of Python 3 that the file has to run on."""

    def __init__(self, references: References, target: int) -> None:
        self.references, self.file, self.target = references, references.file, target
        self.edits = FileEdits(references)

    def mended(self, change: Change, name: str, node: Node) -> Change:
        """Return a change with its fix. `name` is the full name that ends at the node."""
        if change.parameter:
            fix = self._keyword(change.parameter, node)
        elif change.kind == "member-removed":
            fix = best_fix(self._heirs(name), partial(self._try_member, name, node))
        elif enclosing(node, "import_statement"):
            fix = self._module(node)
        else:
            fix = self._name(name, node)
        return fix.added_to(change) if fix else change

    def _heirs(self, name: str) -> Iterator[Replacement]:
        """Yield what took a name's place: by the table, in a module below its own, or as typeshed says."""
        owner, _, last = name.rpartition(".")
        if heir := removed.HEIRS.get(name):
            yield Replacement("name", name, heir, "alias", exact=name not in removed.NOT_ALIKE)
        for module in typeshed.submodules(owner):
            if typeshed.look_up(f"{module}.{last}", self.target).definitions:
                yield Replacement("name", name, f"{module}.{last}", "moved")
        was = typeshed.last_seen(name, self.target)
        if was.alias:
            yield Replacement("name", name, f"{owner}.{was.alias}", "alias")
        for each in advice(was.deprecation, last):
            spellings = each.new, f"{owner}.{each.new.rpartition('.')[2]}"
            for new in (
                one for one in spellings if "." in one and typeshed.look_up(one, self.target).definitions
            ):
                # A stub does not show whether another function takes its arguments in the same sense.
                is_exact = each.exact and was.extends(typeshed.look_up(new, self.target))
                yield Replacement("name", name, new, "message", is_exact)

    def _name(self, name: str, node: Node) -> Fix | None:
        heirs = (self._graded(each, node) for each in self._heirs(name))
        fix = best_fix(heirs, partial(self._try, node))
        statement = enclosing(node, "import_from_statement")
        if fix and fix.edits and statement and (to := self._destination(fix.replacement.new)):
            self.edits.moves[statement][syntax.text(node)] = to, fix.is_proven
        return fix

    def _graded(self, heir: Replacement, node: Node) -> Replacement:
        """Where the heir returns a longer tuple, it is exact if only fields that both have are read."""
        old, new = typeshed.last_seen(heir.old, self.target), typeshed.look_up(heir.new, self.target)
        shared = [one for one, other in zip(old.fields, new.fields, strict=False) if one == other]
        taken = "|".join([*(rf"\.{each}" for each in shared), r"\[0\]"])
        statement = enclosing(node, "import_from_statement")
        uses = self.references.uses(statement, syntax.text(node)) if statement else [node]
        calls = [listed.parent if (listed := argument_list(each)) else None for each in uses]
        after = (syntax.text(each.parent).removeprefix(syntax.text(each)) if each else "" for each in calls)
        is_exact = shared and calls and all(re.fullmatch(taken, each) for each in after)
        return Replacement("name", heir.old, heir.new, "alias") if is_exact else heir

    def _destination(self, dotted: str) -> Destination | None:
        if dotted.partition(".")[0] in typeshed.lifetimes():
            return in_standard_library(dotted, self.target)
        return Destination(*dotted.rpartition(".")[::2])

    def _try(self, node: Node, heir: Replacement) -> Trial | None:
        if not (to := self._destination(heir.new)):
            return None
        sentence = f"Use `{to.dotted}`."
        if (heir.ground == "message" and not heir.exact) or self._lacks_keyword(node, heir):
            return Trial(sentence, fits=False)
        if statement := enclosing(node, "import_from_statement"):
            return Trial(sentence, self.references.reimport(statement, {syntax.text(node): to}))
        return Trial(sentence, self.references.rename(node, to, heir.old.rpartition(".")[0]))

    def _try_member(self, name: str, node: Node, heir: Replacement) -> Trial:
        owner, _, last = heir.new.rpartition(".")
        if not name.startswith(f"{owner}.") or (heir.ground == "message" and not heir.exact):
            return Trial(f"Use `{heir.new}`.", fits=False)
        return Trial(f"Use `{last}`.", [self.file.replace(node, last)], not self._lacks_keyword(node, heir))

    def _lacks_keyword(self, node: Node, heir: Replacement) -> bool:
        """Return whether a call passes a keyword that the heir names otherwise."""
        uses = self.file.variables(syntax.text(node)) if enclosing(node, *IMPORTS) else [node]
        given = {name for listed in map(argument_list, uses) if listed for name in arguments(listed)[1]}
        taken = [each for listed in typeshed.look_up(heir.new, self.target).signatures for each in listed]
        is_open = not taken or any(each.kind == "**" for each in taken)
        return not is_open and not given - {"**"} <= set(by_keyword(taken))

    def _module(self, node: Node) -> Fix | None:
        """Do without a module, if each name that the file takes from it has an heir."""
        item, statement = (
            enclosing(node, "aliased_import") or enclosing(node, "dotted_name"),
            enclosing(node, *IMPORTS),
        )
        if not (item and statement):
            return None
        module, alias = (
            syntax.text(each) for each in (syntax.child(item, "name") or item, syntax.child(item, "alias"))
        )
        fixes = []
        for use in self.file.variables(alias or module.partition(".")[0]):
            for _ in range(1 if alias else module.count(".") + 1):
                use = use.parent or use
            last = syntax.child(use, "attribute")
            if not (last and (fix := self._name(f"{module}.{syntax.text(last)}", last)) and fix.edits):
                return None
            fixes.append(fix)
        if not (dropping := self.file.drop_import(statement, item)):
            return None
        sentence = (
            " ".join(dict.fromkeys(each.sentence for each in fixes)) or "Drop the import: nothing uses it."
        )
        edits = [edit for each in fixes for edit in each.edits] + dropping
        is_proven = all(each.is_proven for each in fixes) and not self.references.is_shared(alias or module)
        return Fix(sentence, edits, is_proven, Replacement("name", module, "", "moved"))

    def _keyword(self, keyword: str, node: Node) -> Fix | None:
        """Offer to drop a keyword. Whether its value mattered, typeshed cannot tell."""
        listed = enclosing(node, "argument_list")
        argument = arguments(listed)[1].get(keyword) if listed else None
        edits = [self.file.drop_argument(argument)] if argument else []
        return best_fix(
            [Replacement("keyword", keyword, "", "likeness")], lambda _: Trial(f"Drop `{keyword}`.", edits)
        )
