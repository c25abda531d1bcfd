"""Tries each replacement at a broken line of Go, and gives the change the best fix."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, tee

from tree_sitter import Node

from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.findings import Edit
from depbump.system.workers import once

from ...analysis.bodies import Roots, compare_bodies
from ...analysis.node_edits import call_template
from ...analysis.observations import Change
from ...analysis.replacements import Replacement, Trial, best_fix
from ...common import syntax
from ..code.model.call_graph import CallGraph
from ..code.model.environment import TypeEnvironment
from ..code.model.packages import Symbol
from ..code.model.scopes import Fact, Scope, type_parameters
from ..code.model.statements import Checker
from ..code.model.types import PREDECLARED, Type, is_standard, likely_name, show
from ..sources import Import, Source, parts, qualified, tokens_of
from ..systems import COMMON
from .candidates import candidates, forwarded_call, parameter_names, public_folders
from .imports import ImportEditor

CONTEXT = Type("named", "context.Context")


class Mender:
    def __init__(self, old: TypeEnvironment, new: TypeEnvironment, request: AnalysisRequest) -> None:
        self.old, self.new, self.request = old, new, request
        self._editors: dict[Source, ImportEditor] = {}
        self._candidates: dict[Symbol, Iterator[Replacement]] = {}

    def _editor(self, source: Source) -> ImportEditor:
        if source not in self._editors:
            self._editors[source] = ImportEditor(source)
        return self._editors[source]

    def mend_name(self, change: Change, fact: Fact, symbol: Symbol) -> Change:
        """Return the change to a name that is gone or deprecated, with its fix if one is found."""
        found = self._candidates.get(symbol) or candidates(
            symbol, change.fix, self.old, self.new, self.request
        )
        self._candidates[symbol], found = tee(found)  # each is searched for once, and only if it is needed
        fix = best_fix(found, partial(self._try, fact, symbol))
        return fix.added_to(change) if fix else change

    def _try(self, fact: Fact, symbol: Symbol, replacement: Replacement) -> Trial | None:
        if replacement.kind == "call":
            return self._try_inlining(fact, symbol)
        qualifier, _, name = replacement.new.rpartition(".")
        editor, whole = self._editor(fact.source), qualified(fact.node)
        if not name[:1].isupper():
            return None
        if fact.question == "member":
            receiver = fact.values[0].type
            before, after = self.old.member(receiver, replacement.old), self.new.member(receiver, name)
            is_same = self._does_the_same(replacement, symbol, after.symbol)
            trial = Trial(
                f"Use `{name}`.",
                [editor.replace(fact.node, name)],
                before.type == after.type,
                is_same=is_same,
            )
            return trial if after.found and name != replacement.old else None
        if not (path := self._package_path(qualifier, symbol)):
            return None
        target = self.new.symbol(Type("named", f"{path}.{name}")) if self.new.is_upgraded(path) else None
        if not target and not is_standard(path):
            return None
        fits = self._is_alike(symbol, target) if target else None
        is_same = not fits or self._does_the_same(replacement, symbol, target)
        if path == symbol.package.path:
            trial = Trial(f"Use `{name}`.", [editor.replace(fact.node, name)], fits, is_same=is_same)
            return trial if name != symbol.name else None
        found = self._qualifier(editor, path)
        edits = [editor.replace(whole, found[0] + name), *found[1]] if found else []
        return Trial(f"Use `{name}` from `{self._published(path)}`.", edits, fits, is_same=is_same)

    def _does_the_same(self, replacement: Replacement, was: Symbol, now: Symbol | None) -> bool:
        """Return whether a name has the value or the code that the line reached before.

        A line that was only handed on to a function still reaches that one, and is judged by it.
        """
        is_handed_on = replacement.ground in ("alias", "forwarder")
        if not now or was.declaration.kind in ("type", "alias"):
            return True
        if is_handed_on and now.declaration.kind not in ("const", "var"):
            return True
        return self._is_identical(now if is_handed_on else was, now)

    @once
    def _is_identical(self, was: Symbol, now: Symbol) -> bool:
        """Return whether all that one name reaches in the old version is what another reaches in the new."""
        roots = Roots(((was.package.path, was.name),), ((now.package.path, now.name),))
        old, new = (CallGraph(env, COMMON) for env in (self.old, self.new))
        return compare_bodies(old, new, {"": roots}, verdict_only=True)[0].status == "identical"

    def _package_path(self, qualifier: str, symbol: Symbol) -> str | None:
        """Return the package that a qualifier means in the symbol's file or in its deprecation."""
        imports = self.old.imports(symbol.package, symbol.declaration.source)
        if qualifier in imports:
            return imports[qualifier][0] if "/internal" not in imports[qualifier][0] else None
        if qualifier in ("", symbol.package.name):
            return symbol.package.path
        paths = [self.new.module.path + folder for folder in public_folders(self.new.module)]
        named = [path for path in paths if qualifier in (path, self._published(path), likely_name(path))]
        return named[0] if len(named) == 1 else None

    def _published(self, path: str) -> str:
        """Return the path that imports a package of the new version."""
        is_upgraded = self.new.is_upgraded(path)
        return self.new.shared.new_path + path[len(self.new.module.path) :] if is_upgraded else path

    def _qualifier(self, editor: ImportEditor, path: str) -> tuple[str, list[Edit]] | None:
        package = self.new.package(path) if self.new.is_upgraded(path) else None
        return editor.qualifier([path, self._published(path)], package.name if package else likely_name(path))

    def _is_alike(self, before: Symbol, after: Symbol) -> bool:
        """Return whether code that was written for one of these fits the other."""
        if before.declaration.kind in ("type", "alias"):
            was, now = (
                Scope.of(env, one).instance(one, ()) for env, one in ((self.old, before), (self.new, after))
            )
            is_type = after.declaration.kind in ("type", "alias")
            return is_type and _outline(self.old, was) <= _outline(self.new, now)
        was, now = _type_of(self.old, before), _type_of(self.new, after)
        return (
            was == now
            or before.declaration.head.replace(before.name, after.name, 1) == after.declaration.head
        )

    def _try_inlining(self, fact: Fact, symbol: Symbol) -> Trial | None:
        """Put the body of a wrapper in place of its call, if the repo can name all that the body does."""
        function, whole, editor = symbol.declaration, qualified(fact.node), self._editor(fact.source)
        body, call = forwarded_call(function), whole.parent
        if not body or not call or call.type != "call_expression" or parts(call)[0] != whole:
            return None
        arguments, names = parts(syntax.child(call, "arguments")), parameter_names(function.node)
        if len(arguments) != len(names) or "..." in function.head:
            return None
        given = dict(zip(names, arguments, strict=True))
        given |= dict(zip(parameter_names(function.node, "receiver"), parts(whole)[:1], strict=False))
        template: list[str | Node] = []
        edits: list[Edit] = []
        fits: bool | None = True
        is_same = True
        code = syntax.text(body)
        for piece in re.finditer(r'"(?:[^"\\]|\\.)*"|([A-Za-z_]\w*)(\.\w+)?|\.?\w+|[\s\S]', code):
            word, member = piece[1], piece[2] or ""
            if member[1:2].islower() or (piece[0][0] == "." and piece[0][1:2].islower()):
                return None
            if word in given:
                if member and not re.fullmatch(
                    "identifier|(selector|call|index)_expression", given[word].type
                ):
                    return None
                left, right = code[: piece.start()].rstrip()[-1:], code[piece.end() :].lstrip()[:1]
                is_operand = given[word].type == "binary_expression" and not (left in "(," and right in ",)")
                template += ("(", given[word], ")") if is_operand else (given[word], member)
                fits = None if member and fits else fits
            elif word and word not in (*PREDECLARED, "nil", "true", "false"):
                path = self._package_path(word, symbol) if member else symbol.package.path
                name = member[1:] or word
                if not path or not name[0].isupper() or not (found := self._qualifier(editor, path)):
                    return None
                was, now = (env.symbol(Type("named", f"{path}.{name}")) for env in (self.old, self.new))
                if not is_standard(path) and not (was and now and self._is_alike(was, now)):
                    return None
                if was and now and now.declaration.kind in ("const", "var"):
                    is_same &= self._is_identical(was, now)
                template.append(found[0] + name)
                edits += found[1]
            else:
                template.append(piece[0])
        method = syntax.text(parts(body)[0]).rpartition(".")[2]
        if fits is None and fact.question == "member":
            before, after = (env.member(fact.values[0].type, method) for env in (self.old, self.new))
            if before.found and before.type != after.type:
                return None
        rewriting = editor.rewrite(call, list(given.values()), template)
        return Trial(f"Write what it did: `{code}`.", rewriting and rewriting + edits, fits, is_same=is_same)

    def mend_call(self, change: Change, fact: Fact, before: Symbol, after: Symbol) -> Change:
        """Return the change to a signature, with the edits that fit a call or a type to the new one."""
        editor, node = self._editor(fact.source), fact.node
        if fact.question == "generic":
            return self._with_type_arguments(change, editor, node, before, after)
        call = node if fact.question == "arguments" else node.parent and node.parent.parent
        if not call or call.type != "call_expression" or after.declaration.kind not in ("func", "method"):
            return change
        arguments = parts(syntax.child(call, "arguments"))
        is_callee = syntax.text(parts(call)[0]).rpartition(".")[2] == before.name.rpartition(".")[2]
        old, new = _parameters(self.old, before), _parameters(self.new, after)
        if not is_callee or len(arguments) != len(old) or old == new or "..." in before.declaration.head:
            return change
        unused = dict(zip(old, arguments, strict=True))
        filled: list[str | Node] = []
        edits: list[Edit] = []
        for name, type in new:
            same = [one for one in unused if one == (name, type)] or [
                one for one in unused if one[1] == type and one not in new
            ]
            if same:
                filled.append(unused.pop(same[0]))
            elif type == CONTEXT and (context := self._context(editor, call)):
                filled.append(context[0])
                edits += context[1]
            elif (name, type) != new[-1] or "..." not in after.declaration.head:
                return change
        edits = (
            rewriting := editor.rewrite(call, arguments, call_template(parts(call)[:1], filled))
        ) and rewriting + edits
        replacement = Replacement("call", before.name, "", "signature", exact=sorted(old) == sorted(new))
        fix = best_fix([replacement], lambda _: Trial(change.fix, edits))
        return fix.added_to(change) if fix else change

    def _context(self, editor: ImportEditor, call: Node) -> tuple[str, list[Edit]] | None:
        """Return the context that an enclosing function takes, or else the one that stands for none yet."""
        holder: Node | None = call
        while holder := holder and holder.parent:
            if named := re.search(
                r"\b([a-z]\w*) context\.Context", syntax.text(syntax.child(holder, "parameters"))
            ):
                return named[1], []
        found = self._qualifier(editor, "context")
        return (f"{found[0]}TODO()", found[1]) if found else None

    def _with_type_arguments(
        self, change: Change, editor: ImportEditor, node: Node, before: Symbol, after: Symbol
    ) -> Change:
        """Give `any` for each type parameter of a name that became generic, as it held values of any type."""
        constraints = [syntax.text(constraint) for _, constraint in type_parameters(after.declaration.node)]
        if type_parameters(before.declaration.node) or not set(constraints) <= {
            "any",
            "comparable",
            "interface{}",
        }:
            return change
        listed = f"[{', '.join('any' for _ in constraints)}]"
        name = parts(node)[0] if node.type == "call_expression" else node
        sentence = f"Write `{after.qualified}{listed}`, or name the types that you store."
        fix = best_fix(
            [Replacement("call", "", listed, "signature", exact=False)] if constraints else [],
            lambda _: Trial(sentence, [editor.append(name, listed)]),
        )
        return fix.added_to(change) if fix else change

    def mend_import(self, change: Change, source: Source, one: Import) -> Change:
        """Return the change to a package that is gone, with the path of a new one of its name."""
        module, name = self.new.module, one.path.rpartition("/")[2]
        folder, editor = one.path[len(module.path) :], self._editor(source)
        places = [
            at
            for at in public_folders(module)
            if at.endswith(f"/{name}") and at not in self.old.module.folders
        ]

        def attempt(replacement: Replacement) -> Trial:
            # Only the folder is edited, since `apply` rewrites the path of a new major before it.
            end = source.text.index(
                source.lines[one.line - 1][one.column - 1], editor.lines.offset(one.line, one.column)
            )
            edit = editor.between(end - len(folder), end, replacement.new)
            return Trial(f"Import `{self.new.shared.new_path}{replacement.new}`.", [edit])

        fix = best_fix((Replacement("name", folder, at, "moved", len(places) == 1) for at in places), attempt)
        return fix.added_to(change) if fix else change

    def drop_unused_imports(self, observations: list[Observation]) -> None:
        """Add the removal of an import to the edits that, if all are made, leave it unused."""
        for source, editor in self._editors.items():
            for one in (one for one in source.imports if self.old.is_upgraded(one.path)):
                package = self.old.package(one.path)
                alias = one.alias or (package.name if package else "")
                taking = [found for found in observations if _taken(found, source, alias)]
                used = sum(pair == (alias, ".") for pair in pairwise(tokens_of(source.text)))
                if not taking or used != sum(_taken(found, source, alias) for found in taking):
                    continue
                removal = editor.removal(one, self._published(one.path) != one.path)
                # Breaks may be mended without deprecations, and proven edits made without likely ones.
                last = max(taking, key=lambda found: (bool(found.likely_edits), found.kind == "deprecated"))
                (last.likely_edits or last.edits).append(removal)


def _taken(found: Observation, source: Source, alias: str) -> int:
    """Return how many uses of an import an observation's edits take out of a file."""
    pattern = re.compile(rf"(?<![\w./]){re.escape(alias)}\.")
    edits = (edit for edit in found.edits + found.likely_edits if edit.path == source.path)
    return sum(len(pattern.findall(edit.old)) - len(pattern.findall(edit.new)) for edit in edits)


def _outline(env: TypeEnvironment, type: Type) -> set[str]:
    """Return what a type is and exports, in words that stay the same when it is renamed or moved."""
    names = (name for name in env.member_names(type) if name[:1].isupper())
    shown = [show(env.underlying(type)), *(f"{name} {show(env.member(type, name).type)}" for name in names)]
    own = type.name.rpartition(".")[2]
    return {re.sub(rf"\b\w+\.({own}\b)?|\{{…?\}}", "", text) for text in shown}


def _type_of(env: TypeEnvironment, symbol: Symbol) -> Type:
    return Checker.of(env, symbol).declared(symbol).type


def _parameters(env: TypeEnvironment, function: Symbol) -> list[tuple[str, Type]]:
    """Return a function's parameters. One with no name of its own gets its position."""
    listed = Scope.of(env, function).parameters(function.declaration.node, "parameters")
    return [(name.strip("_") or str(at), type) for at, (name, type) in enumerate(listed)]
