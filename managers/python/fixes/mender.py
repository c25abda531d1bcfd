"""Adds a fix to each change: advice that was checked against the target, and the edits that follow it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace
from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.errors import Unreadable

from ...analysis.replacements import Fix
from ..code.model.calls import Passed
from ..code.model.definitions import Event, Module
from ..code.model.values import VAGUE, definition_of
from ..code.model.version_pair import VersionPair
from ..code.rules.change import Change
from ..code.rules.observer import Found
from ..code.rules.removals import Owners
from ..code.rules.signatures import Call
from ..code.usage.scan import UsageScan
from .calls import CallMender
from .destinations import Destination, Destinations
from .file_edits import FileEdits, as_likely
from .keywords import KeywordMender
from .messages import deprecation
from .name_fixes import NameMender
from .names import NameFinder
from .references import References
from .results import RESHAPED, reshape
from .source_file import LONGEST_EDITED, SourceFile
from .versions import Versions

MOST_NAMES = 40
"""How many different changes of one upgrade get a fix. Each may take a search of further archives."""


class Mender:
    """Finds the fixes for one upgrade, a file at a time."""

    def __init__(self, pair: VersionPair, request: AnalysisRequest, scan: UsageScan) -> None:
        self.pair, self.notes, self.scan = pair, request.replacements, scan
        self.versions, self.deprecation = Versions(pair, request), cache(deprecation)
        self.names = NameFinder(pair, self.versions, self.notes)
        self.destinations = Destinations(pair, self.versions)

    def mend(self, found: list[Found]) -> list[Found]:
        """Return the changes with their fixes. A dependent's code gets none."""
        if self.scan.tree.is_archive:
            return found
        fixable = [change for change, _, _ in found if change.about or change.kind == "module-removed"]
        gravest = sorted(fixable, key=lambda change: change.certainty != "proven")
        chosen = set(list(dict.fromkeys(change.name for change in gravest))[:MOST_NAMES])
        by_module: dict[Module, list[Found]] = defaultdict(list)
        for each in found:
            by_module[each[2]].append(each)
        mended = [each for module, listed in by_module.items() for each in self._file(module, listed, chosen)]
        self.names.forget()
        return mended

    def _file(self, module: Module, found: list[Found], chosen: set[str]) -> Iterator[Found]:
        changes = [change for change, _, _ in found]
        if any(change.name in chosen for change in changes):
            changes = _FileMender(self, module).mend(found, chosen)
        return ((change, event, module) for change, (_, event, _) in zip(changes, found, strict=True))


class _FileMender:
    def __init__(self, mender: Mender, module: Module) -> None:
        self.mender, self.pair, self.module = mender, mender.pair, module
        self.references = self._references()
        self.edits = FileEdits(self.references) if self.references else None
        part = mender.scan.parts.get(module.path)
        self.names = NameMender(
            mender.names, mender.destinations, module, part.events if part else [], self.edits
        )

    def _references(self) -> References | None:
        """Return None for a huge file, and for embedded code, whose columns are not known."""
        path, text, new = self.module.path, self.module.text, self.pair.new
        if len(text) > LONGEST_EDITED or text != new.tree.written(path):
            return None

        def imports_of(source: str) -> list[str]:
            return module.imports if (module := new.package.module(source)) else []

        try:
            return References(SourceFile(path, text), new.tree, new.owns, imports_of)
        except Unreadable:
            return None

    def mend(self, found: list[Found], chosen: set[str]) -> list[Change]:
        mended = []
        for change, event, _ in found:
            name = event.name.partition(".")[0]
            node = (
                self.references.file.identifier(name, event.line, event.column) if self.references else None
            )
            if change.name in chosen:
                change = self._mended(change, event, node)
                change = as_likely(change) if change.edits and self._has_other_owner(event) else change
            mended.append((change, node, event.name))
        return self.edits.reconciled(mended) if self.edits else [change for change, _, _ in mended]

    def _has_other_owner(self, event: Event) -> bool:
        """Return whether the code chooses between the package's object and one that is not known."""
        owner = event.target.parts[0] if event.kind == "call" and event.target.parts else event.target
        options = owner.parts[owner.op == "choice" :] if owner.op in ("either", "choice") else ()
        return any(self.pair.old.evaluate(each) == VAGUE for each in options)

    def _mended(self, change: Change, event: Event, node: Node | None) -> Change:
        about, fix = change.about, None
        if change.rule in RESHAPED:
            is_plain = change.rule != "now-method" or self._needs_only_brackets(event)
            fix = (
                reshape(change, self.references.file, node) if self.references and node and is_plain else None
            )
        elif change.kind == "module-removed":
            fix = self.names.module_fix(change.name, event, node)
        elif isinstance(about, Owners) and change.rule != "read-only":
            return self._name(change, about, event, node)
        elif isinstance(about, Call):
            fix = self._call(change, about, event, node)
        return fix.added_to(change) if fix else change

    def _needs_only_brackets(self, event: Event) -> bool:
        """Return whether the method that was a property gives its value when it is called with nothing."""
        new = self.pair.new
        method = new.member(new.evaluate(event.target)[0], event.name).values[0]
        fits = Destination("", event.name, method, new).fits([Passed((), {}, False)])
        return fits is not False and not getattr(definition_of(method), "is_async", False)

    def _name(self, change: Change, owners: Owners, event: Event, node: Node | None) -> Change:
        was = self.pair.old.member(owners.old, event.name)
        definition = was.getter or definition_of(was.values[0])
        said = was.warning or self.mender.deprecation(self.pair.old.package, definition, event.name)
        fix = self.names.name(change.name, owners, change.quote, event, node, change.kind == "deprecated")
        change = replace(change, quote=change.quote or said[:400])
        was_copied_in = (
            not was.present
            and isinstance(owners.new, Module)
            and self.pair.new.has(owners.new, event.name) is False
        )
        if fix and fix.is_proven and was_copied_in and event.kind == "read" and not event.guard.conditions:
            change = replace(change, certainty="proven")  # the fix shows that the old version had it
        return fix.added_to(change) if fix else change

    def _call(self, change: Change, call: Call, event: Event, node: Node | None) -> Fix | None:
        if change.rule in ("call-deprecated", "always-raises") and not change.parameter:
            return self._callee(change, event, node)
        if change.kind in ("parameter-removed", "deprecated", "feature-removed") and change.parameter:
            file = self.references.file if self.references else None
            return KeywordMender(call, file, node, self.mender.versions).fix(change, self.mender.notes)
        return CallMender(call, self.references, node, self.mender.destinations).fix(change)

    def _callee(self, change: Change, event: Event, node: Node | None) -> Fix | None:
        """Replace a function that is still there, but only warns or raises."""
        if event.kind == "call":
            if event.target.op != "attribute" or event.target.data != event.name:
                return None
            imported = self.references.imported_at(node) if node and self.references else None
            event = replace(event, kind="from" if imported else "read", target=event.target.parts[0])
            node = imported or node
        owners = Owners(*(each.evaluate(event.target)[0] for each in (self.pair.old, self.pair.new)))
        return self.names.name(change.name, owners, change.quote, event, node, change.kind == "deprecated")
