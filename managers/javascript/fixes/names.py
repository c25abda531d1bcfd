"""Fixes for a name, a member or an option that is gone or deprecated."""

import re
from collections.abc import Iterator

from depbump.records.analysis import Observation

from ...analysis.replacements import Ground, Replacement, Trial, advice, advice_in_notes
from ...common.syntax import line, text
from ..code.model.declarations import Part, member
from ..code.model.values import Function, Object, Value
from ..code.resolution import split
from ..code.rules.names import DEFINED
from ..code.rules.visit import Visit, function_of, parameter_names
from ..code.source import essence, field, first
from .imports import Import
from .source_file import SourceFile
from .trials import Proposal, fits

MOST_NAMES, MOST_PATHS = 400, 30
_ADVISES = re.compile(rb"(?i)deprecat|instead|renamed")


def renamed(file: SourceFile, visit: Visit, owner: Value, quote: str = "") -> Iterator[Proposal]:
    """Yield the other names that a member may have in `owner`, a value of the new version."""
    new, label = visit.pair.new, file.node_at(visit.reference)
    for replacement in _candidates(visit, owner, quote):
        name = re.split(r"[.#]", replacement.new)[-1]
        has = None if visit.reference.typed else new.has(owner, name)
        is_typed = visit.parent is not None and any(member(visit.parent.shape(new), name))
        if name == visit.reference.name or not (
            has or is_typed or (has is None and new.mentions(name, DEFINED))
        ):
            continue
        holds = (
            fits(visit, new.member(owner, name), owner)
            if has
            else (visit.reference.typed and is_typed) or None
        )
        is_guess = replacement.ground == "likeness"
        sentence = f"Perhaps `{name}`, the closest name in the new version." if is_guess else f"Use `{name}`."
        yield replacement, Trial(sentence, file.rename(label, name), holds)


def _candidates(visit: Visit, owner: Value, quote: str) -> Iterator[Replacement]:
    old, new, gone = visit.pair.old, visit.pair.new, visit.reference.name
    was = function_of(visit.before.value)
    holders = [one for one in new.lineage(owner) if isinstance(one, Object)]
    names = sorted({name for one in holders for name in one.slots if re.fullmatch(r"[a-zA-Z$]\w*", name)})
    fresh = [
        name for name in names[:MOST_NAMES] if name == "default" or not old.has(visit.before.owner, name)
    ]
    grounds: dict[Ground, Iterator[str]] = {
        "alias": (name for name in names[:MOST_NAMES] if was and old.member(visit.before.owner, name) is was),
        "forwarder": _forwarded_to(visit, was),
        "same-body": (
            name for name in fresh if was and has_same_body(was, function_of(new.member(owner, name)))
        ),
    }
    for ground, found in grounds.items():
        yield from (Replacement("name", gone, name, ground) for name in found)
    for message in (quote, visit.deprecation(0) or "", *_remarks(visit, was)):
        yield from advice(message, gone)
    yield from advice_in_notes(visit.pair.request.replacements, visit.name)
    alike = [name for name in names if folded(name) == folded(gone)] or [
        name for name in fresh if _abbreviates(gone, name)
    ]
    alike = [name for name in alike if name.startswith(gone)] or alike
    longer = [
        name for name in fresh if name.endswith(gone[0].upper() + gone[1:])
    ]  # as `a.sync` becomes `aSync`
    alike = alike or [name for name in longer if folded(name) == folded(visit.name)] or longer
    if len(alike) == 1:
        yield Replacement("name", gone, alike[0], "likeness")


def _forwarded_to(visit: Visit, function: Function | None) -> Iterator[str]:
    """Yield the sibling that the old code only hands its arguments to, or the type that it was a name for."""
    for part in visit.shape(visit.pair.old) if visit.reference.typed else ():
        value = field(part.node, "value") if isinstance(part, Part) else None
        yield from [text(value)] if value and value.type == "type_identifier" else []
    body = field(function.node, "body") if function else None
    if not function or not body:
        return
    statements = (
        function.scope.unit.source.outline.statements(body) if body.type == "statement_block" else [body]
    )
    *warnings, last = [one for one in statements if one.type != "comment"] or [body]
    call = first(last) if last.type == "return_statement" else last
    given, name = re.sub(r"\s", "", text(field(call, "arguments"))), text(field(call, "function"))
    passes_all = given in (f"({','.join(parameter_names(function))})", "(...arguments)", "(this,arguments)")
    if passes_all and all(re.search("(?i)warn|deprecat", text(one)) for one in warnings):
        yield from re.findall(r"^(?:this\.|(?:module\.)?exports\.)?([\w$]+)(?:\.apply)?$", name)


def _remarks(visit: Visit, function: Function | None) -> Iterator[str]:
    """Yield what the old code says of the name: the comment above it, and its deprecation warnings."""
    if function and function.node:
        above = function.scope.unit.source.data[
            max(function.node.start_byte - 600, 0) : function.node.start_byte
        ]
        comment = re.search(rb"@deprecated((?:(?!\*/)[^@])*)(?:(?!\*/).)*\*/\s*[^\n;{}]*$", above, re.DOTALL)
        yield from [comment[1].decode(errors="replace").replace("*", " ")] if comment else []
    yield from _warnings_about(visit, visit.reference.name)


def _warnings_about(visit: Visit, name: str) -> Iterator[str]:
    """Yield the rest of each message, in either version, that starts with the name and gives advice."""
    starts = re.compile(
        rb"""(?:["'`]|\. )[^"'`]{0,25}?(?<![\w$])(?<![uU]se )%b(?![\w$])(.*)""" % re.escape(name.encode())
    )
    for model in visit.pair.old, visit.pair.new:
        matches = (starts.search(code) for code in model.modules.lines(name) if _ADVISES.search(code))
        yield from (
            re.split(r"""["'`]\)""", match[1].decode(errors="replace"))[0] for match in matches if match
        )


def in_another_module(file: SourceFile, visit: Visit) -> Iterator[Proposal]:
    """Yield the other entry of the package that has a name which an import lists."""
    root, new, name = visit.root, visit.pair.new, visit.reference.name
    load = Import(file, root.reference) if visit.parent is root and root.reference.path == file.path else None
    if not load or name not in load.named():
        return
    package, here = split(root.reference.name)

    def offers(subpath: str, wanted: str) -> bool:
        path = new.layout.entry(subpath, root.reference.mode)
        if not path or (wanted.encode() not in new.archive.read(path) and not visit.reference.typed):
            return False
        return (
            is_declared(root, subpath, wanted)
            if visit.reference.typed
            else bool(new.has(new.load(subpath, root.reference.mode).value, wanted))
        )

    paths = [
        one
        for one in dict.fromkeys(["", *new.layout.subpaths()])
        if one != here and not re.search(r"\*|\.json$|internal", one)
    ]
    found = [one for one in paths[:MOST_PATHS] if offers(one, name)]
    for subpath in found[:1]:
        there = new.load(subpath, root.reference.mode).value
        gone = [
            one
            for one in load.named()
            if one == name or not (new.has(root.after.value, one) or is_declared(root, here, one))
        ]
        now = new.member(there, name)
        is_same = has_same_body(function_of(visit.before.value), function_of(now))
        edits = load.move([one for one in gone if offers(subpath, one)], package + subpath)
        trial = Trial(f"Import it from `{package}{subpath}`.", edits, fits(visit, now, there))
        yield (
            Replacement(
                "name", visit.name, f"{package}{subpath}.{name}", "moved", exact=is_same and len(found) == 1
            ),
            trial,
        )


def option_renamed(file: SourceFile, call: Visit, observed: Observation) -> Iterator[Proposal]:
    """Yield the other names that an option of a call may have."""
    key, new = observed.subject.rpartition("(")[2].rstrip(")"), call.pair.new
    kinds = "pair", "object", "jsx_attribute", "method_definition"
    labels = [one for one in file.source.words(key) if line(one) == observed.sites[0].line and one.parent]
    labels = [one for one in labels if one.parent and one.parent.type in kinds and one.type != "identifier"]
    messages = observed.fix, *_warnings_about(call, key)
    candidates = [one for message in messages for one in advice(message, key, "keyword")]
    for replacement in (
        *candidates,
        *advice_in_notes(call.pair.request.replacements, f"{call.name}.{key}", "keyword"),
    ):
        name = replacement.new.rpartition(".")[2]
        exists = name.isidentifier() and (new.mentions(name) or (new.typings and new.typings.declares(name)))
        if exists and name not in call.reference.keywords:
            edits = file.rename(labels[0], name) if len(labels) == 1 and "." not in replacement.new else []
            yield replacement, Trial(f"Pass `{replacement.new}`.", edits, None)


def is_declared(root: Visit, subpath: str, name: str) -> bool:
    """Return whether the new version's types export a name from this path."""
    typings, specifier = root.pair.new.typings, root.pair.name + subpath
    return bool(typings and any(member(typings.entry(specifier, subpath, root.reference.mode, True), name)))


def has_same_body(was: Function | None, now: Function | None) -> bool:
    if not was or not now or not was.node or not now.node:
        return False
    old, new = (essence((one.text or b"").partition(b"(")[2]) for one in (was.node, now.node))
    return len(old) > 20 and old == new and was.scope.frame.parent is None


def folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _abbreviates(short: str, long: str) -> bool:
    """Return whether one name's letters stand in the other in order, as those of `pkg` do in `package`."""
    letters = iter(long.lower())
    return len(short) > 2 and short[0] == long[0] and all(letter in letters for letter in short.lower())
