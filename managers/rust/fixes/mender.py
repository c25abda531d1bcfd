"""Tries each replacement at a broken line of Rust, and returns the best fix."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from tree_sitter import Node

from depbump.records.errors import DepbumpError
from depbump.records.findings import Edit
from depbump.system.workers import once

from ...analysis.bodies import Definition, Roots, compare_bodies
from ...analysis.leads import versions_between
from ...analysis.node_edits import NodeEditor, call_template
from ...analysis.replacements import Fix, Replacement, Trial, advice_in_notes, best_fix
from ...common.syntax import child, text
from ..code.model.call_graph import CallGraph, Key, key_of, lineage
from ..code.model.crates import Crate
from ..code.model.inference import Inference, Type
from ..code.model.items import Item, Scope
from ..code.model.linking import Release
from ..code.model.modules import items_named, modules_mentioning, root_scope
from ..code.model.nodes import ancestors, parts
from ..code.model.resolver import Found, Path
from ..code.usage.references import Reference
from ..versions import VERSIONS
from . import candidates


class Mender:
    def __init__(self, old: Inference, new: Inference, before: Release, release: Release) -> None:
        self.old, self.new, self.release, self.crate = old, new, release, release.crate
        self._before = before

    @once
    def _editor(self, scope: Scope) -> NodeEditor:
        return NodeEditor(scope.file, scope.crate.sources.text(scope.file))

    def for_name(self, reference: Reference, item: Item, owner: Type, message: str) -> Fix | None:
        """Return the fix for an item that is gone or deprecated. `owner` is its type in the new release."""
        name = (reference.found.route or (reference.name,))[-1]

        def proposals() -> Iterator[Replacement]:
            yield from candidates.stated(item, name, message)
            yield from candidates.renamed(item, self._new_siblings(reference, item, owner))
            if self.release.mentions(item.name) and (home := self._home(item)):
                yield Replacement("name", name, "::".join(["crate", *home]), "moved")
            for version in [] if message else versions_between(self.release.request, VERSIONS):
                with suppress(DepbumpError):  # advice is not worth failing for
                    later = self._item_in(version, reference, item)
                    if later and later.attribute("deprecated"):
                        yield from candidates.stated(later, name, candidates.deprecation(later))
            for spelling in dict.fromkeys([reference.dotted, ".".join([item.crate.name, *lineage(item)])]):
                noted = advice_in_notes(self.release.request.replacements, spelling)
                yield from (replace(one, old=name) for one in noted)

        return best_fix(proposals(), partial(self._try, reference, item, owner))

    def _item_in(self, version: str, reference: Reference, item: Item) -> Item | None:
        """Return what a reference names in a release between the two."""
        inference, crate = self._between(version)
        if reference.path:
            return inference.locate(reference.scope, reference.path, reference.namespace)[0].item
        holder = reference.owner.bare.item or item.parent
        named = items_named(crate, holder.name, True) if holder else []
        owner = inference.instance(Found(named[0])) if len(named) == 1 else Type()
        return inference.member(owner, reference.name, reference.scope, reference.role).item

    @once
    def _between(self, version: str) -> tuple[Inference, Crate]:
        target = self.release
        release = Release(
            target.request,
            target.registry,
            version,
            tuple(sorted(self.crate.features or ())),
            target.workspace,
        )
        release.names, release.unchanged = target.names, target.unchanged
        return Inference(release.link), release.crate

    @once
    def _home(self, item: Item) -> Path | None:
        return candidates.new_home(self.new, self.crate, item)

    def _find(self, path: Path) -> Item | None:
        """Return the item at a public path of the new release."""
        scope = root_scope(self.crate)
        found = Found()
        for at, name in enumerate(path, 1):
            if found.item and found.item.kind == "enum":
                found = Found(next(found.item.member(name), None))
            else:
                found = self.new.lookup(scope, name, "any" if at == len(path) else "type", True)
            if not found.item or found.off or (at < len(path) and found.item.kind not in ("module", "enum")):
                return None
            scope = found.item.module if found.item.kind == "module" else scope
        return found.item

    def _new_siblings(self, reference: Reference, item: Item, owner: Type) -> list[Item]:
        if item.parent and (holder := owner.bare.item or self._find(reference.found.route[1:-1])):
            known = reference.owner.bare.item or item.parent
            had = {*self.old.supplied(known), *(one.name for one in known.members)}
            members = [*holder.members, *(one for ones in self.new.supplied(holder).values() for one in ones)]
            return [one for one in members if one.name not in had]
        folder = reference.found.route[1:-1]
        module = self._find(folder) if folder else None
        if item.parent or (folder and not (module and module.kind == "module")):
            return []
        names = self.new.names(module.module if module else root_scope(self.crate), True)
        fresh = (name for name in names if name[0].isupper() == item.name[0].isupper())
        return [
            one for name in fresh if not item.crate.mentions(name) and (one := self._find((*folder, name)))
        ]

    def _try(self, reference: Reference, item: Item, owner: Type, replacement: Replacement) -> Trial | None:
        *qualifier, name = replacement.new.replace(".", "::").split("::")
        editor, last, folder = (
            self._editor(reference.scope),
            reference.written[-1],
            reference.found.route[1:-1],
        )
        # A use of the name that an import gives it needs no edit of its own.
        edits = [editor.replace(last, name)] if text(last).removeprefix("r#") == replacement.old else []
        sentence = f"Use `{name}`."
        if item.parent and (item.kind != "variant" or not reference.found.route):
            target = self.new.member(
                owner, name, reference.scope, "field" if item.kind == "field" else ""
            ).item
        elif qualifier[:1] in (["crate"], [self.crate.name]) or not (target := self._find((*folder, name))):
            path = (
                *(one for one in qualifier if one not in ("crate", "self", "super", self.crate.name)),
                name,
            )
            if (target := self._find(path)) and path[:-1] != folder:
                sentence = f"Use `{'::'.join([self.crate.name, *path])}`."
                is_imported = any(reference.path[0] in scope.imports for scope in reference.scope.visible())
                if name == replacement.old or reference.path[1:] or not is_imported:
                    edits = self._repath(reference, path)
            elif name == replacement.old:
                return None
        elif name == replacement.old:
            return None
        if not target or target.attribute("deprecated"):
            return None
        if replacement.kind == "call":
            return self._try_forwarding(reference, item, target, Trial(sentence, edits))
        fits = self._is_alike(item, target, reference.owner, owner)
        is_same = not fits or self._does_the_same(replacement.ground, item, target)
        return Trial(sentence, edits, fits, is_same=is_same)

    @once
    def _does_the_same(self, ground: str, was: Item, now: Item) -> bool:
        """Return whether an item has the value, or reaches the code, that the line reached before.

        A line that used another name for a function still reaches that one, and is judged by it.
        """
        if was.kind not in ("function", "constant") or (ground == "alias" and was.kind == "function"):
            return True
        roots = Roots((key_of(now if ground == "alias" else was),), (key_of(now),))

        def alone(graph: CallGraph, key: Key) -> Definition | None:
            """A call of a method selects its name, and the two names differ."""
            found = graph(key)
            return found and replace(found, selects={*found.selects} - {was.name, now.name})

        old, new = (partial(alone, graph) for graph in self._graphs())
        return compare_bodies(old, new, {"": roots}, verdict_only=True)[0].status == "identical"

    @once
    def _graphs(self) -> tuple[CallGraph, CallGraph]:
        old = CallGraph(self._before, False)
        return old, CallGraph(self.release, False, old)

    def _try_forwarding(
        self, reference: Reference, wrapper: Item, target: Item, renaming: Trial
    ) -> Trial | None:
        """Give the call the arguments that the wrapper passed on, if they are its own or literals."""
        names = [name for name in candidates.parameter_names(wrapper) if name != "self"]
        call = candidates.forwarded_call(wrapper)
        passed = parts(call and child(call, "arguments"))
        taken = [name for name in candidates.parameter_names(target) if name != "self"]
        if len(taken) != len(passed) or not all(text(one) in names or _is_literal(one) for one in passed):
            return None
        if list(map(text, passed)) == names:
            return Trial(
                renaming.sentence,
                renaming.edits,
                self._is_alike(wrapper, target, reference.owner, Type()) or None,
            )
        arguments = parts(listed := child(reference.syntax, "arguments"))
        sentence = f"Write what it did: `{text(call)}`."
        if reference.role == "import":
            return Trial(sentence, renaming.edits)
        if not listed or len(arguments) != len(names):
            return Trial(sentence, [], False)
        given = dict(zip(names, arguments, strict=True))
        template = call_template([], [given.get(text(one), text(one)) for one in passed])
        edits = self._editor(reference.scope).rewrite(listed, arguments, template)
        return Trial(sentence, edits + renaming.edits, bool(edits))

    def _is_alike(self, before: Item, after: Item, old_owner: Type, new_owner: Type) -> bool:
        """Return whether code that was written for one of these fits the other."""
        if before.kind in ("function", "constant", "field"):
            was, now = (
                [
                    str(kind)
                    for kind in (*dict(side.parameters(item, owner)).values(), side.value(item, owner))
                ]
                for side, item, owner in ((self.old, before, old_owner), (self.new, after, new_owner))
            )
            return before.kind == after.kind and was == now
        old = self.old.instance(Found(before)).item or before
        was_offered, is_offered = (
            {
                text(one.node) if one.kind in ("field", "variant") else one.name
                for one in side.members
                if one.public
            }
            for side in (old, after)
        )
        return before.sort == after.sort != "module" and was_offered <= is_offered

    def _repath(self, reference: Reference, path: Path) -> list[Edit]:
        """Return the edits that make a written path lead to another place in the crate."""
        editor, written = self._editor(reference.scope), reference.written
        whole = (min(self.release.names, default=self.crate.name), *path)
        shared = len(reference.path) - len(written)  # what a `use` list holds before its brace
        start, end = editor.start(written[0]), editor.end(written[-1])
        if text(written[-1]) == "self" or editor.lines.text[start:end] != "::".join(map(text, written)):
            return []
        if whole[:shared] == reference.path[:shared] and len(whole) > shared:
            return [editor.between(start, end, "::".join(whole[shared:]))]
        declaration = next((one for one in ancestors(written[0]) if one.type == "use_declaration"), None)
        entry = re.compile(r"( as \w+)?(,[ \t]*(\n\s*)?|(?=\s*\}))").match(editor.lines.text, end)
        above = declaration and declaration.prev_named_sibling
        if not declaration or not entry or (above and above.type == "attribute_item"):
            return []
        keyword = text(declaration).partition("use ")[0] + "use"
        added = f"\n{editor.indent(declaration)}{keyword} {'::'.join(whole)}{entry[1] or ''};"
        return [editor.between(start, entry.end(), ""), editor.append(declaration, added)]

    def for_trait(self, reference: Reference) -> Fix | None:
        """Return the import of the one public trait of the new release that has this method."""
        method = reference.name
        scopes = [
            scope
            for crate in list(self.release.opened)
            for scope in modules_mentioning(crate, f"fn {method}")
        ]
        items = [item for scope in scopes for items in scope.items.values() for item in items]
        traits = [item for item in items if item.kind == "trait" and item.public and any(item.member(method))]
        paths = (
            candidates.public_paths(self.new, self.crate, traits[0].name) if len(traits) == 1 else iter(())
        )
        if not (found := next(paths, None)):
            return None
        statement = f"use {'::'.join([min(self.release.names, default=self.crate.name), *found[0]])};"
        scope = [*reference.scope.visible()][-1]
        editor, uses = (
            self._editor(scope),
            [one for one in parts(scope.node) if one.type == "use_declaration"],
        )
        first = next(
            one for one in scope.node.named_children if not text(one).startswith(("#!", "//!", "/*!"))
        )
        edit = editor.between(
            editor.start(first), editor.start(first), f"{statement}\n\n{editor.indent(first)}"
        )
        if uses:
            edit = editor.append(uses[-1], f"\n{editor.indent(uses[-1])}{statement}")
        # Where an imported trait was renamed or moved, mending its import is the whole fix.
        trait = reference.found.item.parent if reference.found.item else None
        is_gone = (
            trait
            and trait.name in scope.imports
            and not self.new.resolve(scope, (trait.name,), "type").exists
        )
        trial = Trial(f"Add `{statement}`", [] if is_gone else [edit])
        return best_fix([Replacement("name", method, statement, "moved")], lambda _: trial)

    def for_call(self, reference: Reference, before: Item, after: Item, sentence: str) -> Fix | None:
        """Return the edits that fit a call to parameters that were reordered, dropped or are now borrowed."""
        arguments = parts(listed := child(reference.syntax, "arguments"))
        skipped = int(reference.role == "method")
        old, new = (
            dict(side.parameters(one)[skipped:]) for side, one in ((self.old, before), (self.new, after))
        )
        if not listed or len(arguments) != len(old) or not new.keys() <= old.keys():
            return None
        editor, given = self._editor(reference.scope), dict(zip(old, arguments, strict=True))
        borrowed = [given[name] for name in new if str(new[name]) == f"&{old[name]}"]
        changed = [name for name in new if str(new[name]) != str(old[name])]
        if len(changed) != len(borrowed) or (borrowed and list(old) != list(new)):
            return None
        edits = editor.rewrite(listed, arguments, call_template([], [given[name] for name in new]))
        for one in borrowed:
            edits += (
                [editor.between(editor.start(one), editor.start(one), "&")]
                if one.type != "binary_expression"
                else []
            )
        replacement = Replacement(
            "call", before.name, "", "signature", exact=len(old) == len(new) and not borrowed
        )
        return best_fix([replacement], lambda _: Trial(sentence, edits))

    def for_await(self, reference: Reference, sentence: str) -> Fix | None:
        """Return the `.await` for a call that has become async, if it stands in async code."""
        holders = (one for one in ancestors(reference.syntax) if one.type in _FUNCTIONS)
        if not re.match(r"[^({|]*\basync\b|pub\(\w+\) async", text(next(holders, None))):
            return None
        trial = Trial(sentence, [self._editor(reference.scope).append(reference.syntax, ".await")])
        return best_fix([Replacement("call", "", ".await", "signature")], lambda _: trial)


_FUNCTIONS = "function_item", "closure_expression", "async_block"


def _is_literal(node: Node) -> bool:
    return node.type.endswith("_literal") or text(node) == "None"
