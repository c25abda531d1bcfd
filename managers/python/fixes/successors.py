"""Finds what took the place of a module or a name that is gone."""

import re
from collections.abc import Sequence

from ..code.model.definitions import Class, Definition, Function, Module
from ..code.model.evaluator import Evaluator
from ..code.model.package import PackageModel, changed_texts
from ..code.model.values import Foreign, Instance, Lookup, definition_of
from ..code.model.version_pair import VersionPair
from ..code.rules.change import Change

_ADVICE = re.compile(
    r"(?i)\b(?:use|using|renamed to|favou?r of|replaced (?:by|with)|moved to)"
    r"\s+(?:the )?[:\w]*?[`'\"~]+([A-Za-z_](?:[\w.]*\w)?)"
    r"|\buse \.?([A-Za-z_](?:[\w.]*\w)?)(?:\(\))? instead"
    r"|\bfavou?r of ([A-Za-z_][\w.]*+)\(\)"
)


def origin(found: Lookup, name: str) -> Module | Definition | None:
    definition = found.getter or definition_of(found.values[0])
    return (
        definition if definition and definition.name == name and definition.module.published else found.home
    )


def module(pair: VersionPair, old: Module) -> str:
    """The one new module of the same name that has all its public definitions."""
    before, after = pair.old.package, pair.new.package
    last = old.name.rpartition(".")[2].strip("_")
    wanted = {each.inner for each in old.body.definitions if re.fullmatch(r"[^_.][^.]*", each.inner)}
    namesakes = [name for name in sorted(after.names - before.names) if name.rpartition(".")[2] == last]
    replacements = [
        name for name in namesakes[:3] if (new := after.module(name)) and wanted <= new.scope.names.keys()
    ]
    return replacements[0] if len(replacements) == 1 and wanted else ""


def common_home(pair: VersionPair, old: Module, names: Sequence[str]) -> str:
    homes = {
        _new_home(pair, old, definition_of(pair.old.member(old, name).values[0]), name) for name in names
    }
    return homes.pop() if len(homes) == 1 else ""


def advise(pair: VersionPair, change: Change, old: object, new: object, name: str) -> None:
    """Fills in the fix. It is mechanical only if the old name stood for the very thing that is offered."""
    was = pair.old.member(old, name)
    value = was.values[0]
    definition = was.getter or definition_of(value)
    if (
        isinstance(value, Foreign)
        and len(was.values) == 1
        and value.receiver is None
        and "(" not in value.name
    ):
        source, _, last = (found := _outside(pair, value.name)).rpartition(".")
        if source == "builtins":
            change.fix = f"Use the built-in `{last}`."
        elif found:
            change.fix = f"It stood for `{found}`: import that."
            change.moved = source if last == name and pair.provides(source) else ""
        return
    if (replacement := _alias_of(was, name)) and pair.new.member(new, replacement).present:
        change.fix, change.renamed = f"Use `{replacement}`, of which it was an alias.", replacement
        return
    warning = _warning(definition, was, name)
    change.quote = change.quote or warning
    if advice := _ADVICE.search(change.quote):
        advised = advice[advice.lastindex or 0]
        last = advised.rpartition(".")[2]
        change.fix = f"Use `{advised}`."
        is_bare = re.search(rf"(?i)\buse [`'\"]*{re.escape(advised)}[`'\"]* instead\.?$", change.quote)
        if last != name and pair.new.member(new, last).present:
            is_sibling = advised.count(".") <= 1 and is_bare and not isinstance(definition, Function)
            change.renamed = last if is_sibling or _forwards(definition, last) else ""
            return
    if isinstance(old, Module) and (home := _new_home(pair, old, definition, name)):
        change.fix, change.moved = f"Import it from `{home}`.", home


def _outside(pair: VersionPair, dotted: str) -> str:
    """Another package's name; if the upgrade takes it from that one too, what it stood for there."""
    source, _, name = dotted.rpartition(".")
    root = source.partition(".")[0]
    after = pair.neighbour(root, pair.version)
    if not after or after.has(after.module(source), name) is not False:
        return dotted
    before = pair.neighbour(root, pair.old.package.version)
    value = before.member(before.module(source), name).values[0] if before else None
    return value.name if isinstance(value, Foreign) and value.name.endswith(f".{name}") else ""


def _alias_of(was: Lookup, name: str) -> str:
    """The name of the function or class on the right of `name = other`."""
    definition = definition_of(was.values[0])
    if not was.module or was.module.is_stub or not definition or isinstance(was.values[0], Instance):
        return ""
    inner = f"{was.home.inner}.{name}" if isinstance(was.home, Class) else name
    is_plain = re.search(rf"= {definition.name}\s*(#.*)?$", was.module.assignments.get(inner, ""))
    return definition.name if is_plain and definition.name != name else ""


def _warning(definition: Definition | None, was: Lookup, name: str) -> str:
    """What the old version said of it."""
    if isinstance(definition, Class) and definition.name == name:
        definition = next(
            (each for each in definition.methods if each.name in ("__init__", "__new__")), definition
        )
    if not definition or not definition.module.published:
        return was.warning or ""
    texts = [words for mark, words in definition.decorators.items() if "deprecat" in mark.lower()]
    for event in definition.body.events if isinstance(definition, Function) else ():
        if event.name == "warn" and event.arguments and event.arguments.positional:
            texts.append(str(getattr(event.arguments.positional[0].data, "value", "")))
    return was.warning or " ".join(next(iter(texts), "").split())[:400]


def _forwards(definition: Definition | None, replacement: str) -> bool:
    """Whether it did nothing but warn, and hand its arguments to the replacement in the same order."""
    if not isinstance(definition, Function):
        return False
    calls = [
        each
        for each in definition.body.events
        if each.kind == "call" and not re.search("warn|stack", each.name)
    ]
    if len(calls) != 1 or calls[0].name != replacement or not (given := calls[0].arguments):
        return False
    own = [(definition, each.name) for each in definition.body.parameters[definition.takes_receiver :]]
    return [each.data for each in given.positional] == own and not given.keywords


def _new_home(pair: VersionPair, old: Module, definition: Definition | None, name: str) -> str:
    """A public module that offered the same definition all along, or the only one to have gained its like."""
    if not definition or definition.name != name:
        return ""

    def offered(evaluator: Evaluator, home: str) -> Definition | None:
        found = evaluator.member(evaluator.package.module(home), name)
        return (
            definition_of(found.values[0])
            if found.present and home != old.name and "._" not in f".{home}"
            else None
        )

    for home in *pair.old.roots, definition.module.name:
        if offered(pair.old, home) is definition and (replacement := offered(pair.new, home)):
            is_incidental = home not in pair.old.roots and offered(pair.new, replacement.module.name)
            return replacement.module.name if is_incidental else home
    before, after = pair.old.package, pair.new.package
    gained = sorted(set(_defining(before, after, name)) - set(_defining(after, before, name)))
    for home in (*pair.old.roots, *gained) if len(gained) == 1 else ():
        replacement = offered(pair.new, home)
        if replacement and type(replacement) is type(definition) and replacement.module.name in gained:
            return home
    return ""


def _defining(before: PackageModel, after: PackageModel, name: str) -> list[str]:
    defines = re.compile(rf"\n(?:class|def|async def) {re.escape(name)}\b")
    return sorted(
        module for module, text in changed_texts(before, after).items() if defines.search("\n" + text)
    )
