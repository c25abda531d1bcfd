"""Compares the code that a call reaches in each version, for changes that leave its signature alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from depbump.records.impact import Finding

from ...syntax import text
from . import patterns
from .model.values import Definition, Thrown, Trace
from .side import Side, requirements
from .source import essence, without_comments
from .visit import Pair, Visit

_LITERAL = r"""(true|false|-?\d[\d_.e]*|'[^'\n]{0,40}'|"[^"\n]{0,40}")(?=\s*[,;)}\n])"""
_OPTIONS = r"(?:opt(?:ion)?s?|config|settings|params)"
_FALLBACKS = re.compile(
    rf"\b{_OPTIONS}\??\.(\w+) ?(?:\|\||\?\?|=== ?(?:undefined|void 0) \?|!== ?undefined \? [\w.]+ :)"
    rf" ?{_LITERAL}"
)
_TYPE_CHECK = re.compile(
    r"typeof|instanceof|\bis(String|\w*Object|Array|Function|Number|Buffer|\w*Integer|Finite|NaN|Boolean)\("
    r"|[!=]==? ?(null|undefined|void 0)|\barguments\b|^\(?!?[\w.]+\)?$|\bthis\.|\.length\b|\\0"
    rf"|\b{_OPTIONS}\b"
)
_LIMIT = re.compile(r"[<>]=? ?\(?(?:\w+\.)*((?:\w*[lL]imit|max[A-Z]\w*|MAX_\w+))\b")


_KEYWORDS = frozenset(
    "var let const function return else for while new this typeof true false null undefined throw break"
    " continue switch case default try catch void class async await exports module require prototype"
    " arguments length".split()
)
REWRITTEN = 0.4
"""Code that has less than this share of its words in common with the other version's is another program."""
SMALL, LARGE = 6000, 10_000
"""Characters of reached code: a function that does one thing to text, and a system."""


class Reach:
    """The definitions that a step reaches in one version."""

    def __init__(self, pair: Pair, side: Side, trace: Trace) -> None:
        self.side, self.trace = side, trace
        self.by_essence: dict[bytes, Definition] = {}
        for definition in trace.definitions.values():
            key = id(side), definition.node.id
            if key not in pair.essences:
                pair.essences[key] = essence(definition.node.text or b"")
            self.by_essence[pair.essences[key]] = definition

    @cached_property
    def texts(self) -> list[tuple[Definition, str]]:
        """Without the definitions that stand inside others."""
        found, end = [], dict[str, int]()
        for one in sorted(
            self.by_essence.values(), key=lambda one: (one.node.start_byte, -one.node.end_byte)
        ):
            if one.node.start_byte >= end.get(one.unit.source.path, 0):
                end[one.unit.source.path] = one.node.end_byte
                found.append((one, without_comments(one.node.text or b"").decode(errors="replace")))
        return found

    @cached_property
    def code(self) -> str:
        return "\n".join(code for _, code in self.texts)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[\w$]+", self.code))

    @cached_property
    def defaults(self) -> dict[str, dict[str, Definition]]:
        """By option, the literals that stand in when it is not given."""
        found: dict[str, dict[str, Definition]] = defaultdict(dict)
        for definition, code in self.texts:
            pairs = _FALLBACKS.findall(code)
            tables = re.findall(r"\{([^{}]{1,1500})\} ?= ?(?:\{\}|\w)", code)
            pairs += [pair for table in tables for pair in re.findall(rf"\b(\w+) = {_LITERAL}", table + "\n")]
            tables = re.findall(rf"\{{([^{{}}]{{1,1500}})(?:\}}, ?|\.\.\.){_OPTIONS}\b", code)
            tables += [code] * ("default" in definition.name.lower() and definition.node.type == "object")
            pairs += [pair for table in tables for pair in re.findall(rf"\b(\w+): {_LITERAL}", table + "\n")]
            for name, literal in pairs:
                found[name][literal.replace("'", '"').replace("_", "")] = definition
        return found

    @property
    def nodes(self) -> list[Node]:
        return [definition.node for definition, _ in self.texts]

    @property
    def tables(self) -> dict[str, str]:
        return {name: requirements(self.side.modules).get(name, "") for name in self.trace.tables}

    @property
    def packages(self) -> dict[str, str]:
        wanted = requirements(self.side.modules)
        return {name: wanted.get(name, "") for name in self.trace.packages}


class Difference:
    def __init__(self, pair: Pair, before: Trace, after: Trace) -> None:
        self.old, self.new = Reach(pair, pair.old, before), Reach(pair, pair.new, after)

    @cached_property
    def definitions(self) -> list[Definition]:
        """Those of either version that the other lacks, the new version's first."""
        old, new = self.old.by_essence, self.new.by_essence
        return [new[key] for key in new if key not in old] + [old[key] for key in old if key not in new]

    @cached_property
    def changed(self) -> bool | None:
        if self.definitions or self.old.packages != self.new.packages or self.old.tables != self.new.tables:
            return True
        whole = self.old.trace.complete and self.new.trace.complete and bool(self.new.by_essence)
        return False if whole and _same_data(self.old.side, self.new.side) else None

    @cached_property
    def names(self) -> list[str]:
        return sorted({one.name for one in self.definitions if len(one.name) > 2})[:200]

    @property
    def delegates(self) -> bool:
        """The new code calls a package that the old did not, which may now do what seems to be gone."""
        return bool(self.new.trace.packages - self.old.trace.packages)

    @cached_property
    def is_rewritten(self) -> bool:
        """Adding code to what there was, or dropping some of it, is no rewrite."""
        was, now = ({word for word in one.words - _KEYWORDS if len(word) > 2} for one in (self.old, self.new))
        return len(was) > 12 and len(was & now) < REWRITTEN * max(12, min(len(was), len(now)))

    @cached_property
    def throws(self) -> list[Thrown]:
        """New refusals of a value. A check of types or of state is left out: working code passes it."""
        known = [_words(one.message) for one in self.old.trace.throws]
        found = []
        for thrown in self.new.trace.throws:
            words = _words(thrown.message)
            if not thrown.guard or thrown.guard.id not in self.new.side.machine.input_guards:
                continue
            if _TYPE_CHECK.search(text(thrown.guard)[:400]) or len(words) < 2:
                continue
            is_known = any(len(words & other) * 2 >= len(words) for other in known)
            phrase = max(thrown.message.split("…"), key=len).strip()
            is_new_feature = set(re.findall(r"\b[a-z]+[A-Z]\w+", thrown.message)) - self.old.words
            if not is_known and not is_new_feature and not self.old.side.mentions(phrase[:60], "{}"):
                found.append(thrown)
        return found if len(self.new.trace.throws) > len(self.old.trace.throws) else []

    @cached_property
    def limits(self) -> list[str]:
        """The limits that input is now held to in more places."""
        before, after = (Counter(_LIMIT.findall(one.code)) for one in (self.old, self.new))
        return sorted(
            name
            for name in after
            if after[name] > before[name] and self.new.defaults.get(name, {}).keys() - {"0", "false"}
        )


def _words(message: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", message.lower()))


def _same_data(old: Side, new: Side) -> bool:
    """Tables and large files are not followed into, so they are compared whole."""
    listed = [
        sorted(
            side.archive.checksum(path)
            for path in side.modules.read
            if path in side.modules.skipped or (path.endswith(".json") and path != "package.json")
        )
        for side in (old, new)
    ]
    return listed[0] == listed[1]


def check(visit: Visit, difference: Difference) -> Iterator[Finding]:
    yield from _options_dropped(visit, difference)
    yield from _defaults_changed(visit, difference)
    for thrown in difference.throws[:1]:
        facts = {"source": thrown.where.place, "quote": thrown.message}
        yield visit.finding("review", "raise-added", f"`{visit.name}` now throws on some input", **facts)


def _options_dropped(visit: Visit, difference: Difference) -> Iterator[Finding]:
    for key in () if difference.delegates else visit.reference.keywords:
        is_gone = key in difference.old.words and key not in difference.new.words
        if is_gone and not visit.pair.new.mentions(key) and _reads(difference.old.code, key):
            summary = f"`{visit.name}` no longer reads the option `{key}`"
            facts = {"subject": f"{visit.name}({key})", "sites": [visit.key_site(key)]}
            yield visit.finding("review", "parameter-removed", summary, **facts)


def _defaults_changed(visit: Visit, difference: Difference) -> Iterator[Finding]:
    reference, old, new = visit.reference, difference.old, difference.new
    for name in sorted(old.defaults.keys() & new.defaults.keys() - reference.keywords.keys()):
        was, now = old.defaults[name], new.defaults[name]
        if len(was) == len(now) == 1 and was.keys() != now.keys():
            (literal, where), *_ = now.items()
            summary = f"The default of `{name}` went from `{next(iter(was))}` to `{literal}`"
            fix = f"Pass `{name}: {next(iter(was))}` to keep the old behaviour."
            yield visit.finding(
                "review",
                "default-changed",
                summary,
                subject=f"{visit.name}({name})",
                source=where.place,
                fix=fix,
            )
    for name in [name for name in difference.limits if name not in reference.keywords][:1]:
        (literal, where), *_ = new.defaults[name].items()
        summary = f"`{visit.name}` now holds more of its input to `{name}`, which is {literal} by default"
        yield visit.finding(
            "review",
            "code-changed",
            summary,
            subject=f"{visit.name}({name})",
            source=where.place,
            fix=f"Set `{name}` to fit the largest input.",
        )


def _reads(code: str, key: str) -> bool:
    return bool(
        re.search(rf"\.{re.escape(key)}\b|[{{,]\s*{re.escape(key)}\s*[,=}}]|['\"]{re.escape(key)}['\"]", code)
    )


def redesigned(visit: Visit, difference: Difference) -> Iterator[Finding]:
    """Changes that are too broad to name their effect, which count only across a major bump."""
    old, new = difference.old, difference.new
    moved = [name for name, wanted in sorted(new.tables.items()) if old.tables.get(name, wanted) != wanted]
    if moved:
        name = moved[0]
        ranges = f"{old.tables[name]} to {new.tables[name]}"
        summary = f"`{visit.name}` looks its answers up in {name}, which goes from {ranges}"
        yield visit.finding(
            "review", "code-changed", summary, fix="Check the answers that the repo relies on."
        )
    elif (
        len(new.code) < SMALL and not difference.delegates and (how := patterns.change(old.nodes, new.nodes))
    ):
        yield visit.finding("review", "code-changed", f"`{visit.name}` {how}", fix="Test it with real input.")
    elif difference.is_rewritten and min(len(old.code), len(new.code)) > LARGE:
        start = visit.origin
        summary = f"The code behind `{start.name}` was rewritten"
        yield start.finding("review", "code-changed", summary, fix="Test it with real input.")
