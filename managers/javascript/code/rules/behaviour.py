"""Rules on changed code that leaves a call's signature alone: options, defaults, limits and output."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from depbump.records.analysis import Observation

from ....analysis.replacements import is_unsafe
from ..model.values import Definition, Trace, spelt
from ..source import essence, without_comments
from .visit import Visit

LONGEST_SEARCH = 10_000
"""Characters of one definition in which tables of defaults are sought."""
_LITERAL = r"""(true|false|-?\d[\d_.e]*|'[^'\n]{0,40}'|"[^"\n]{0,40}")(?=\s*[,;)}\n])"""
_OPTIONS = r"(?:_?opt(?:ion)?s?(?:[A-Z]\w{0,12})?|config|settings|params)"
_FALLBACKS = re.compile(
    rf"\b{_OPTIONS}\??\.(\w+) ?(?:\|\||\?\?|=== ?(?:undefined|void 0) \?|!== ?undefined \? [\w.]+ :)"
    rf" ?{_LITERAL}"
)
_SWITCHES = re.compile(rf"\b{_OPTIONS}\??\.(\w+) ?(!== ?false|=== ?true)")
_DESTRUCTURED = re.compile(r"\} ?= ?(?:\{\}|\w)")
_MERGED = re.compile(rf"(?:\}}, ?|\.\.\.){_OPTIONS}\b")
_LIMIT = re.compile(r"[<>]=? ?\(?(?:\w+\.)*((?:\w*[lL]imit|max[A-Z]\w*|MAX_\w+))\b")


class ReachedCode:
    """The text of some definitions of one version."""

    def __init__(self, definitions: Iterable[Definition]) -> None:
        self.definitions = list(definitions)

    @cached_property
    def texts(self) -> list[tuple[Definition, str]]:
        """Each definition that stands in no other, without its comments."""
        found, end = [], dict[str, int]()
        for one in sorted(self.definitions, key=lambda one: (one.node.start_byte, -one.node.end_byte)):
            if one.node.start_byte >= end.get(one.unit.source.path, 0):
                end[one.unit.source.path] = one.node.end_byte
                found.append((one, without_comments(one.node.text or b"").decode(errors="replace")))
        return found

    @cached_property
    def code(self) -> str:
        return "\n".join(code for _, code in self.texts)

    @cached_property
    def defaults(self) -> dict[str, dict[str, Definition]]:
        """By option, the literals that stand in when it is not given."""
        found: dict[str, dict[str, Definition]] = defaultdict(dict)
        for definition, code in self.texts:
            is_table = "default" in definition.name.lower() and definition.node.type == "object"
            for name, literal in _defaults_in(code, is_table):
                found[name][literal] = definition
        return found

    def without(self, other: "ReachedCode") -> "ReachedCode":
        """Return the definitions whose code the other version does not have."""
        theirs = {_essence(one.node.text or b"") for one in other.definitions}
        return ReachedCode(one for one in self.definitions if _essence(one.node.text or b"") not in theirs)


class CodeChange:
    """What a call reaches in the old version, against what it reaches in the new."""

    def __init__(self, before: Trace, after: Trace) -> None:
        self.old, self.new = ReachedCode(before.definitions.values()), ReachedCode(after.definitions.values())
        self.gone, self.added = self.old.without(self.new), self.new.without(self.old)
        self.delegates = bool(after.packages - before.packages)
        """The new code calls a package that the old did not, which may now do what seems to be gone."""

    @cached_property
    def limits(self) -> list[str]:
        """The limits that input is now held to in more places."""
        before, after = (Counter(_LIMIT.findall(one.code)) for one in (self.gone, self.added))
        return sorted(
            name
            for name in after
            if after[name] > before[name] and self.new.defaults.get(name, {}).keys() - {"0", "-1", "false"}
        )


def check(visit: Visit, change: CodeChange) -> Iterator[Observation]:
    yield from _options_unread(visit, change)
    yield from _defaults_changed(visit, change)
    yield from _limits_added(visit, change)
    if visit.after.trace.prints and visit.before.trace.complete and not visit.before.trace.prints:
        summary = f"`{visit.name}` now prints to standard output"
        yield visit.observe("now-prints", "likely", summary, quote=visit.after.trace.prints[0][:200])


def _options_unread(visit: Visit, change: CodeChange) -> Iterator[Observation]:
    for key in () if change.delegates else visit.reference.keywords:
        word = re.escape(key)
        read = rf"\.{word}\b|[{{,]\s*{word}\s*[,=}}]|['\"]{word}['\"]"
        is_gone = key in change.gone.code and not re.search(rf"\b{word}\b", change.new.code)
        if is_gone and re.search(read, change.gone.code) and not visit.pair.new.mentions(key):
            summary = f"`{visit.name}` no longer reads the option `{key}`"
            yield visit.observe("option-unread", "likely", summary, **visit.about_option(key))


def _defaults_changed(visit: Visit, change: CodeChange) -> Iterator[Observation]:
    old, new = change.gone.defaults, change.added.defaults
    was, now = ({name: min(found) for name, found in one.items() if len(found) == 1} for one in (old, new))
    for name in sorted(was.keys() & now.keys() - visit.reference.keywords.keys()):
        if was[name] != now[name]:
            yield visit.observe(
                "default-changed",
                "likely",
                f"The default of `{name}` went from `{was[name]}` to `{now[name]}`",
                subject=f"{visit.name}({name})",
                source=new[name][now[name]].place,
                fix=""
                if is_unsafe(name, was[name])
                else f"Pass `{name}: {was[name]}` to keep the old behaviour.",
            )


def old_defaults(visit: Visit, option: str) -> Iterator[str]:
    """Yield the literals that stood in for an option in the code that the call reached."""
    return iter(ReachedCode(visit.before.trace.definitions.values()).defaults.get(option, ()))


def _limits_added(visit: Visit, change: CodeChange) -> Iterator[Observation]:
    for name in [name for name in change.limits if name not in visit.reference.keywords][:1]:
        (literal, where), *_ = change.new.defaults[name].items()
        yield visit.observe(
            "limit-added",
            "likely",
            f"`{visit.name}` now checks more of its input against `{name}` ({literal} by default)",
            subject=f"{visit.name}({name})",
            source=where.place,
            fix=f"Set `{name}` to fit the largest input.",
        )


_essence = lru_cache(2000)(essence)


@lru_cache(2000)
def _defaults_in(code: str, is_table: bool) -> list[tuple[str, str]]:
    """Return each option of the code with its default. It is cached, as many calls reach one definition."""
    pairs = []
    if "opt" in code or "config" in code or "settings" in code or "params" in code:
        pairs += _FALLBACKS.findall(code)
        pairs += [(name, str(test[0] == "!").lower()) for name, test in _SWITCHES.findall(code)]
    assigned, merged = (
        [code[: match.start()].rpartition("{")[2] for match in pattern.finditer(code, 0, LONGEST_SEARCH)]
        for pattern in (_DESTRUCTURED, _MERGED)
    )
    if is_table:
        merged.append(code)
    for tables, sign in (assigned, " = "), (merged, ": "):
        pairs += [pair for table in tables for pair in re.findall(rf"\b(\w+){sign}{_LITERAL}", table + "\n")]
    return [(name, _normal(literal)) for name, literal in pairs]


def _normal(literal: str) -> str:
    """Return a literal in one spelling, since compilers write 5000 as 5e3."""
    try:
        return spelt(float(literal)) or literal
    except ValueError:
        return literal.replace("'", '"')
