"""Looks each reference up again in the new release, and says what became of it."""

import re
from collections.abc import Iterator

from depbump.records.analysis import Certainty, Observation
from depbump.records.findings import Site

from ....analysis import observations
from ....analysis.replacements import Fix
from ....common.shapes import table
from ....common.syntax import child, line
from ...fixes.candidates import deprecation
from ...fixes.mender import Mender
from ..model.inference import STANDARD_METHODS, UNKNOWN, Inference, Type, is_published
from ..model.items import Item, Scope
from ..model.linking import Release, Workspace
from ..model.nodes import parts
from ..model.resolver import Found
from ..usage.references import Reference
from . import behaviour, macros, shapes
from .kinds import KINDS, Change
from .signatures import Signatures, header
from .type_changes import TypeChanges

_TOKENS = "token_tree", "macro_definition", "attribute"
_DENIES = re.compile(r"(?m)^\s*#!\[(deny|forbid)\([^)]*\b(warnings|deprecated)\b")


class Changes:
    def __init__(self, old: Inference, before: Release, after: Release, compatible: bool) -> None:
        self.old, self.new = old, Inference(after.link)
        self.before, self.after, self.compatible = before.crate, after.crate, compatible
        self.releases = before, after
        self.types = TypeChanges(after, self.new)
        self.signatures = Signatures(old, self.new, self.types)
        self.mender = Mender(old, self.new, before, after)
        self.observations: list[Observation] = []
        self.doubts: list[tuple[str, Site]] = []
        """What could not be decided, and where."""
        self.gated: list[tuple[Observation, str]] = []
        """The uses that the features now rule out, each with its condition."""

    def compare(self, reference: Reference) -> Found | None:
        """Note what became of a reference, and return what it names now. None if it is no use after all."""
        before = reference.found
        if before.item and before.item.kind == "function" and not _could_call(reference, before.item):
            return None
        if before.item and not before.item.crate.published:
            return None  # the code's own item, on a type of the dependency
        after, owner = self._again(reference)
        if after.off and not before.off:
            self._switched_off(reference, after)
        elif before.item and after.item:
            changes = list(self._differences(reference, before.item, after.item))
            for change in changes:
                fix = self._fix(reference, change, before.item, after.item, owner)
                self._report(reference, change, after.item.source, fix=fix)
            if not changes and not self.compatible and reference.sure and reference.role != "import":
                self._held_types(reference, before.item)
        elif before.exists and not after.exists:
            self._missing(reference, after, owner)
        return after

    def _again(self, reference: Reference) -> tuple[Found, Type]:
        if reference.path:
            return self.new.locate(reference.scope, reference.path, reference.namespace)
        owner = self.types.successor(reference.owner)
        return self.new.member(owner, reference.name, reference.scope, reference.role), owner

    def _differences(self, reference: Reference, before: Item, after: Item) -> Iterator[Change]:
        if after.attribute("deprecated") and not before.attribute("deprecated"):
            if _denies_deprecated(reference.scope, self.releases[1].workspace):
                yield Change(
                    "deprecation-denied",
                    "likely",
                    "is deprecated, which this crate denies",
                    deprecation(after),
                )
            else:
                yield Change("deprecated", "hint", "is deprecated", deprecation(after))
        kinds = {before.sort, after.sort}
        if kinds <= {"type", "trait"}:
            self.types.learn(self.old.instance(Found(before)), self.new.instance(Found(after)))
        if reference.role == "import" or not after.crate.published:
            return
        if reference.sure and (before.kind == "constant" or reference.role in ("call", "method")):
            yield from behaviour.changes(before, after, self.releases[1].request, self.compatible)
        if self.compatible and before.kind == "function" and before.node.text == after.node.text:
            return
        if len(kinds) > 1:
            alike = kinds == {"variant", "constant"} and not before.members and not after.members
            yield Change(
                "kind-changed",
                "likely" if alike else "proven",
                f"is now a {after.kind}",
                f"It is now `{header(after)}`.",
            )
        elif before.kind == "macro":
            return
        elif before.kind == "function":
            # Each shows the whole new signature, so one doubt is enough: the last, which is about the result.
            changes = list(self.signatures.function(reference, before, after))
            yield from [change for change in changes if change.certainty == "proven"] or changes[-1:]
        elif before.kind in ("constant", "field"):
            yield from self.signatures.value(before, after)
        elif before.kind == "trait" and reference.role == "impl":
            yield from self.signatures.implementation(reference, before, after)
        elif reference.role == "type" and before.kind != "module":
            yield from self.signatures.named_type(reference, before, after)
        elif before.kind != "module" and reference.syntax.type not in _TOKENS:
            yield from self._shape(reference, before, after)

    def _shape(self, reference: Reference, before: Item, after: Item) -> Iterator[Change]:
        old, new = self.old.instance(Found(before)).item, self.new.instance(Found(after)).item
        if old and new:
            yield from shapes.fields(self.signatures, reference, old, new)
        if reference.role == "pattern" and before.parent and after.parent:
            for change in shapes.exhaustive(reference, before.parent, after.parent):
                self._report(reference, change, after.parent.source, reference.qualified.rpartition("::")[0])

    def _held_types(self, reference: Reference, item: Item) -> None:
        """Report where a type that the code names or is given now yields another type."""
        if item.kind in ("module", "macro", "trait"):
            return
        held = (
            self.old.instance(Found(item)) if item.sort == "type" else self.old.value(item, reference.owner)
        )
        for kind in filter(is_published, held.all()):
            if (successor := self.types.holder(kind)).item:
                for change in self.signatures.handed_on(kind, successor):
                    self._report(reference, change, successor.item.source, f"{self.before.name}::{kind.name}")

    def _switched_off(self, reference: Reference, after: Found) -> None:
        fix = "Turn that feature on in Cargo.toml." if "not(" not in after.off else ""
        # Within a series the copy is shared, and another crate may turn the feature on.
        certainty: Certainty = "likely" if self.compatible else "proven"
        change = Change(
            "feature-gated",
            certainty,
            f"now needs `cfg({after.off})` for what is used here, which is not turned on",
            fix,
        )
        self._report(reference, change, self.after.cite("Cargo.toml"), self.after.name)
        self.gated.append((self.observations[-1], after.off))

    def _missing(self, reference: Reference, after: Found, owner: Type) -> None:
        item = reference.found.item
        if owner != UNKNOWN or not reference.path:
            self._missing_member(reference, owner)
        elif reference.owner != UNKNOWN:
            return  # its type is gone, which is a reference of its own
        elif after.undecided or self._may_be_generated(reference, after, owner):
            if not self.compatible or not self.releases[1].mentions(reference.name):
                self._gap(
                    reference,
                    f"is not declared in {self.after.label}, but a macro or another crate may supply it",
                )
        else:
            note = deprecation(item) if item else ""
            fix = self.mender.for_name(reference, item, owner, note) if item else None
            has_moved = bool(fix and fix.replacement.ground == "moved")
            imported = reference.role != "import" and self._fails_at_import(reference)
            if imported and (has_moved or not item or (item.parent and not fix)):
                return  # mending the import mends this too
            is_module = bool(after.rest and not item) or bool(item and item.kind == "module")
            predicate = "has moved" if has_moved else "was removed"
            change = Change("module-removed" if is_module else "name-removed", "proven", predicate, note)
            holder = after.route if after.rest and after.route[-1:] and after.route[-1][0].isupper() else ()
            self._report(reference, change, self._absence(item), "" if fix else "::".join(holder), fix)

    def _fails_at_import(self, reference: Reference) -> bool:
        first = reference.path[:1]
        named = any(first[0] in scope.imports for scope in reference.scope.visible())
        return named and not self.new.resolve(reference.scope, first, "any").exists

    def _missing_member(self, reference: Reference, owner: Type) -> None:
        item, name = reference.found.item, reference.name
        if item is None or item.parent is None:
            return
        in_trait = item.parent.kind == "trait"
        trait = self.old.implemented(item.parent) if item.parent.kind == "impl" else UNKNOWN
        standard = "Display" if name == "to_string" else trait.name
        if (
            owner.item
            and standard != "_"
            and not trait.item
            and shapes.has_trait(self.new, owner.item, standard)
        ):
            return  # now derived, or supplied by the standard library
        bounds = owner.arguments if owner.name == "impl" else ()
        if (is_published(reference.owner) and not owner.item and not in_trait) or any(
            one.name == "_" for one in bounds
        ):
            if name not in STANDARD_METHODS:
                lost = f"was not found in {self.after.label}, so the uses of its members were not checked"
                self._gap(reference, lost, reference.qualified.rpartition("::")[0])
            return
        supplier = self.mender.for_trait(reference) if item.kind == "function" else None
        is_generated = item.kind != "field" and self._may_be_generated(reference, Found(), owner)
        if is_generated and not supplier and self.releases[1].mentions(name):
            self._gap(reference, f"is not declared in {self.after.label}, but a macro may supply it")
        else:
            known = is_published(reference.owner.bare) or bool(reference.path) or supplier
            # The standard library may step in: by a trait, by `Deref`, or with a method of that name.
            target = self.new.associated(owner, "Target")
            sure = known and name not in STANDARD_METHODS and (target.item or target.name.startswith("_"))
            certainty: Certainty = "proven" if sure and not is_generated else "likely"
            change = Change("member-removed", certainty, "was removed", deprecation(item))
            if supplier:
                change = Change(
                    "trait-not-in-scope", certainty, "now comes from a trait that is not in scope"
                )
            fix = supplier or self.mender.for_name(reference, item, owner, change.fix)
            self._report(reference, change, self._absence(item), fix=fix)

    def _may_be_generated(self, reference: Reference, found: Found, owner: Type) -> bool:
        if owner.item:
            return macros.may_generate_member(owner.item, reference.name)
        name = found.route[-1] if found.route else reference.name
        scopes = [scope for scope in found.searched if scope.crate.published]
        return macros.may_generate(scopes, name) or macros.may_generate(scopes, name, *found.rest[:1])

    def _absence(self, item: Item | None) -> str:
        return f"{item.source}; not in {self.after.label}" if item else self.after.label

    def _gap(self, reference: Reference, reason: str, name: str = "") -> None:
        if reference.sure:
            self.doubts.append((f"`{name or reference.qualified}` {reason}.", reference.site))

    def _fix(
        self, reference: Reference, change: Change, before: Item, after: Item, owner: Type
    ) -> Fix | None:
        """Return the fix for a change to an item that both releases have."""
        if change.rule in ("deprecated", "deprecation-denied"):
            return self.mender.for_name(reference, after, owner, change.fix)
        if change.rule == "async-changed" and "async" in header(after).split():
            return self.mender.for_await(reference, change.fix)
        if change.rule in ("fewer-arguments", "arguments-reordered", "argument-type"):
            return self.mender.for_call(reference, before, after, change.fix)
        return None

    def _report(
        self, reference: Reference, change: Change, source: str, name: str = "", fix: Fix | None = None
    ) -> None:
        name = "::".join(filter(None, [name or reference.qualified, change.member]))
        found = observations.Change(
            change.rule, KINDS[change.rule], change.certainty, change.predicate, fix=change.fix
        )
        if not reference.sure or (reference.role == "method" and not self._is_typed(reference, change)):
            if change.certainty == "hint":
                return
            found.certainty, found.predicate = "likely", f"{change.predicate}, if that is what this line uses"
        site = Site(reference.scope.file, line(change.node)) if change.node else reference.site
        self.observations.append(
            (fix.added_to(found) if fix else found).observed("rust", name, source, [site])
        )
        self.observations[-1].subject = name.replace("::", ".")

    def _is_typed(self, reference: Reference, change: Change) -> bool:
        """Return whether a method is surely the trait's, and not that of a value of unknown type."""
        return reference.owner != UNKNOWN or "_" in reference.name or change.rule == "trait-not-in-scope"


def _denies_deprecated(scope: Scope, workspace: Workspace) -> bool:
    """Return whether a crate's code or its `[lints]` make an error of a deprecation."""
    crate = scope.crate
    if workspace.is_published:
        return False  # Cargo caps the lints of dependencies
    inherits = table(crate.manifest.data, "lints").get("workspace")
    lints = table(
        table(workspace.root(crate.manifest).data, "workspace") if inherits else crate.manifest.data,
        "lints",
        "rust",
    )
    stated = " ".join(str(lints.get(name)) for name in ("warnings", "deprecated"))
    texts = (crate.sources.text(one.file) for one in scope.outwards() if one.file in crate.files)
    return bool(re.search("deny|forbid", stated)) or any(map(_DENIES.search, texts))


def _could_call(reference: Reference, function: Item) -> bool:
    """Return whether a method that is known by its name alone takes these arguments."""
    if reference.role != "method":
        return True
    declared = parts(child(function.node, "parameters"))
    given = child(reference.syntax, "arguments")
    return not given or len(parts(given)) == len(declared) - 1
