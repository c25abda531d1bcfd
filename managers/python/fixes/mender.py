"""Adds a fix to each change: advice that was checked against the target, and the edits that follow it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial

from msgspec.structs import replace
from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.errors import Unreadable
from depbump.records.findings import Edit

from ...analysis.replacements import Fix, Replacement, Trial, best_fix
from ...common import syntax
from ...common.positions import Lines
from ..code.model.definitions import Event, Module
from ..code.model.terms import attribute
from ..code.model.values import definition_of
from ..code.model.version_pair import VersionPair
from ..code.rules.change import Change
from ..code.rules.observer import Found
from ..code.rules.removals import Owners
from ..code.rules.signatures import Call
from ..code.usage.scan import UsageScan
from .calls import CallMender
from .destinations import Destination, Destinations
from .names import NameFinder, deprecation
from .references import References
from .source_file import SourceFile, argument_list, enclosing, reference
from .versions import Versions

LONGEST_EDITED = 1_000_000
"""Characters of a file that gets edits. Its syntax tree takes over 100 times as much memory."""
MOST_NAMES = 40
"""How many different changes of one upgrade get a fix. Each may take a search of further archives."""


class Mender:
    def __init__(self, pair: VersionPair, request: AnalysisRequest, scan: UsageScan) -> None:
        self.pair, self.notes, self.scan = pair, request.replacements, scan
        self.versions, self.deprecation = Versions(pair, request), cache(deprecation)
        self.names, self.destinations = (
            NameFinder(pair, self.versions, self.notes),
            Destinations(pair, self.versions),
        )

    def mend(self, found: list[Found]) -> list[Found]:
        """Return the changes with their fixes. A dependent's code gets none."""
        if self.scan.tree.is_archive:
            return found
        gravest = sorted(found, key=lambda each: each[0].certainty != "proven")
        chosen = set(list(dict.fromkeys(change.name for change, _, _ in gravest))[:MOST_NAMES])
        by_module: dict[Module, list[Found]] = defaultdict(list)
        for each in found:
            by_module[each[2]].append(each)
        return [
            each
            for module, listed in by_module.items()
            for each in _FileMender(self, module).mend(listed, chosen)
        ]


class _FileMender:
    def __init__(self, mender: Mender, module: Module) -> None:
        self.mender, self.pair, self.module = mender, mender.pair, module
        self.references = cache(self._references)
        self._moves: dict[Node, dict[str, tuple[Destination, bool]]] = defaultdict(dict)
        """For each `from` import, where its broken names go, and whether that is proven."""
        self._found: dict[Replacement, Destination] = {}

    def _references(self) -> References | None:
        """Return None for a huge file, and for embedded code, whose columns are not known."""
        path, text = self.module.path, self.module.text
        if len(text) > LONGEST_EDITED or text != self.mender.scan.tree.written(path):
            return None
        try:
            return References(SourceFile(path, text), self.pair.new)
        except Unreadable:
            return None

    def mend(self, found: list[Found], chosen: set[str]) -> Iterator[Found]:
        changes = [
            self._mended(change, event) if change.name in chosen else change for change, event, _ in found
        ]
        changes = [
            self._with_imports(change, event) for change, (_, event, _) in zip(changes, found, strict=True)
        ]
        changes = self._without_overlaps(changes) if any(each.fix for each in changes) else changes
        proven = [edit for change in changes if change.certainty == "proven" for edit in change.edits]
        unused = references.unused_imports(proven) if proven and (references := self.references()) else {}
        for change, (_, event, module) in zip(changes, found, strict=True):
            cleaning = [each for edit in change.edits for each in unused.get(edit, ())]
            yield replace(change, edits=change.edits + cleaning), event, module

    def _without_overlaps(self, changes: list[Change]) -> list[Change]:
        """Take the edits from a change if they overlap earlier ones. The next plan offers them again."""
        lines, taken, kept = Lines(self.module.text), dict[int, Edit](), []
        for change in changes:
            spans: dict[int, Edit] = {}
            for edit in (*change.edits, *change.likely_edits) if self.references() else ():
                start = lines.offset(edit.line, edit.column)
                spans |= dict.fromkeys(range(start, start + len(edit.old)), edit)
            is_free = all(taken.get(offset, edit) == edit for offset, edit in spans.items())
            taken |= spans if is_free else {}
            kept.append(change if is_free else replace(change, edits=[], likely_edits=[]))
        return kept

    def _node(self, event: Event) -> Node | None:
        references, name = self.references(), event.name.partition(".")[0]
        return references.file.identifier(name, event.line, event.column) if references else None

    def _mended(self, change: Change, event: Event) -> Change:
        node, about = self._node(event), change.about
        if change.rule in ("now-property", "now-method", "result-type"):
            fix = best_fix(
                [Replacement("call", event.name, "", "signature")], partial(self._reshape, change, node)
            )
        elif change.kind == "module-removed":
            fix = self._module(change, event, node)
        elif isinstance(about, Owners) and change.rule != "read-only":
            was = self.pair.old.member(about.old, event.name)
            said = was.warning or self.mender.deprecation(
                self.pair.old.package, was.getter or definition_of(was.values[0]), event.name
            )
            fix = self._name(change.name, about, change.quote, event, node)
            change = replace(change, quote=change.quote or said[:400])
        elif (
            isinstance(about, Call)
            and change.rule in ("call-deprecated", "always-raises")
            and not change.parameter
        ):
            fix = self._callee(change, event, node)
        elif isinstance(about, Call):
            references = self.references()
            mender = CallMender(
                about,
                references.file if references else None,
                node and argument_list(node),
                partial(self._spell, node),
            )
            fix = mender.fix(change, self.mender.versions, self.mender.notes)
        else:
            fix = None
        return fix.added_to(change) if fix else change

    def _callee(self, change: Change, event: Event, node: Node | None) -> Fix | None:
        """Replace a function that is still there, but only warns or raises."""
        if event.kind == "call":
            if event.target.op != "attribute" or event.target.data != event.name:
                return None
            imported = references.imported_at(node) if node and (references := self.references()) else None
            event = replace(event, kind="from" if imported else "read", target=event.target.parts[0])
            node = imported or node
        owners = Owners(*(each.evaluate(event.target)[0] for each in (self.pair.old, self.pair.new)))
        return self._name(change.name, owners, change.quote, event, node)

    def _name(
        self, qualified: str, owners: Owners, message: str, event: Event, node: Node | None
    ) -> Fix | None:
        name = event.name if event.kind != "string" else qualified.rpartition(".")[2]
        candidates = self.mender.names.candidates(f"{qualified.rpartition('.')[0]}.{name}", *owners, message)
        fix = best_fix(candidates, partial(self._try, owners, event, node))
        statement = enclosing(node, "import_from_statement")
        if fix and statement and (to := self._found.get(fix.replacement)):
            self._moves[statement][name] = to, fix.is_proven
        return fix

    def _try(self, owners: Owners, event: Event, node: Node | None, replacement: Replacement) -> Trial | None:
        template = ast.parse(replacement.new, mode="eval").body if replacement.kind == "call" else None
        spelled = (
            ast.unparse(template.body).partition("(")[0]
            if isinstance(template, ast.Lambda)
            else replacement.new
        )
        sign = "-" if spelled.startswith("-") else ""
        to = self.mender.destinations.find(spelled.lstrip("-"), owners.new)
        owner = owners.old.name if isinstance(owners.old, Module) else ""
        if not to or (to.path == replacement.old and to.module in ("", owner)):
            return None
        root = to.module.partition(".")[0]
        if to.module and not (self.pair.new.owns(to.module) or self.pair.provides(root)):
            return (
                Trial(f"Use `{to.dotted}`, and add the package that provides `{root}`.", fits=False)
                if replacement.ground == "alias"
                else None
            )
        references = self.references()
        if isinstance(template, ast.Lambda):
            sentence = f"Call `{to.dotted}({ast.unparse(template.body).partition('(')[2]}`, as it did."
            is_read = references and node and event.kind == "read"
            return Trial(
                sentence,
                references.inline(node, template, to, owner) if references and node and is_read else [],
            )
        sentence = (
            f"Use the built-in `{to.path}`." if to.module == "builtins" else f"Use `{sign}{to.dotted}`."
        )
        if (fits := to.fits(self._calls(event))) is False:
            sentence = f"{sentence[:-1]}, which takes other arguments."
        if event.kind == "string":
            return Trial(sentence, self._in_string(event, to), fits)
        if not (references and node):
            return Trial(sentence, fits=fits)
        if statement := enclosing(node, "import_from_statement"):
            if sign or "." in to.path or fits is False:
                return Trial(sentence, fits=False)
            self._found[replacement] = to
            return Trial(sentence, references.reimport(statement, {replacement.old: to}), fits)
        return Trial(sentence, references.rename(node, to, owner, sign), fits)

    def _calls(self, event: Event) -> list[Event]:
        """Return the calls that the read or the import serves."""
        if event.kind in ("from", "import"):
            return self._calls_by.get(attribute(event.target, event.name), [])
        return self._calls_by.get((event.line, event.column, event.name), [])

    @cached_property
    def _calls_by(self) -> dict[object, list[Event]]:
        """The file's calls, both by what they call and by where they stand."""
        part, found = self.mender.scan.parts.get(self.module.path), defaultdict[object, list[Event]](list)
        for call in (each for each in (part.events if part else ()) if each.kind == "call"):
            found[call.target].append(call)
            found[call.line, call.column, call.name].append(call)
        return found

    def _in_string(self, event: Event, to: Destination) -> list[Edit]:
        line = "".join(
            self.mender.scan.tree.written(self.module.path).split("\n")[event.line - 1 : event.line]
        )
        new = f"{to.module}{':' if ':' in event.name else '.'}{to.path}"
        is_plain = to.module and line.count(event.name) == 1 and "patch" not in line
        return (
            [Edit(self.module.path, event.line, line.index(event.name), event.name, new)] if is_plain else []
        )

    def _module(self, change: Change, event: Event, node: Node | None) -> Fix | None:
        """Take a module from its new place, or else each imported name from its own."""
        old, references = self.pair.old.package.module(change.name), self.references()
        statement = enclosing(node, "import_from_statement")

        def attempt(replacement: Replacement) -> Trial | None:
            new = (
                replacement.new + event.name.removeprefix(change.name)
                if event.kind == "import"
                else replacement.new
            )
            if not self.pair.new.package.has(new):
                return None
            edits = (
                references.move_module(node, event.name, new)
                if references and node and event.kind == "import"
                else []
            )
            if references and statement and event.kind == "from":
                self._found[replacement] = to = Destination(*new.rpartition(".")[::2])
                edits = references.reimport(statement, {event.name: to})
            return Trial(f"Import from `{new}`.", edits)

        fix = best_fix(self.mender.names.module_candidates(old), attempt) if old else None
        if fix and statement and (to := self._found.get(fix.replacement)):
            self._moves[statement][event.name] = to, fix.is_proven
        if fix or event.kind != "import" or not (source := self.pair.old.package.module(event.name)):
            return fix
        names = [name for name in event.note.split() if name != "*"]
        fixes = [
            self._name(f"{event.name}.{name}", Owners(source, None), "", replace(event, name=name), node)
            for name in names
        ]
        if not (known := [each for each in fixes if each]):
            return None
        is_whole = len(known) == len(names) and all(each.edits for each in known)
        if statement and not (is_whole and all(each.is_proven for each in known)):
            moves = self._moves.pop(statement, {})
            self._moves[statement] = {name: (to, False) for name, (to, _) in moves.items() if is_whole}
        sentence = " ".join(each.sentence for each in known[:3])
        return Fix(
            sentence,
            known[0].edits if is_whole else [],
            all(each.is_proven for each in known),
            known[0].replacement,
        )

    def _with_imports(self, change: Change, event: Event) -> Change:
        """Give all the names of one `from` import the same edits, which mend them together.

        Its likely edits would overlap its proven ones, so they wait until those are made.
        """
        references = self.references() if change.edits or change.likely_edits else None
        statement = enclosing(self._node(event), "import_from_statement") if references else None
        if not (references and statement and (moves := self._moves.get(statement))):
            return change
        proven = {name: to for name, (to, is_proven) in moves.items() if is_proven}
        edits = references.reimport(statement, proven or {name: to for name, (to, _) in moves.items()})
        if change.edits:
            return replace(change, edits=edits)
        return replace(change, likely_edits=[] if proven and event.name not in proven else edits)

    def _spell(self, node: Node | None, dotted: str) -> tuple[str, list[Edit]] | None:
        to, references = self.mender.destinations.find(dotted, None), self.references()
        return (references.spell(to, node) if references and node else (to.dotted, [])) if to else None

    def _reshape(self, change: Change, node: Node | None, _: Replacement) -> Trial | None:
        """Add or drop a pair of brackets, or drop a conversion that the result no longer needs."""
        references, listed = self.references(), node and argument_list(node)
        if not (references and node):
            return None
        file, owner = references.file, syntax.child(reference(node), "object")
        if change.rule == "now-method":
            return Trial(change.fix, [file.between(node.end_byte, node.end_byte, "()")])
        if change.rule == "now-property":
            return Trial(
                change.fix, [file.replace(listed, "")] if listed and not listed.named_children else []
            )
        is_text = listed and syntax.text(listed).lower().strip("()'\"").replace("-", "") in (
            "",
            "utf8",
            "ascii",
        )
        if (
            syntax.text(node) in ("decode", "encode")
            and is_text
            and owner
            and listed
            and change.about in ("str", "bytes")
        ):
            return Trial(
                f"Drop `.{syntax.text(node)}()`.", [file.between(owner.end_byte, listed.end_byte, "")]
            )
        return None
