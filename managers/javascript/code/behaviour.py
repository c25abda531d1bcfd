"""Compares the code that a call reaches in each version, for changes that leave its signature alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from depbump.records.impact import Finding

from ...syntax import text
from . import patterns
from .model.values import Definition, Object, Thrown, Trace, Value, spelt
from .side import Side, majors, requirements
from .source import without_comments
from .visit import Pair, Visit

_LITERAL = r"""(true|false|-?\d[\d_.e]*|'[^'\n]{0,40}'|"[^"\n]{0,40}")(?=\s*[,;)}\n])"""
_OPTIONS = r"(?:_?opt(?:ion)?s?(?:[A-Z]\w{0,12})?|config|settings|params)"
_FALLBACKS = re.compile(
    rf"\b{_OPTIONS}\??\.(\w+) ?(?:\|\||\?\?|=== ?(?:undefined|void 0) \?|!== ?undefined \? [\w.]+ :)"
    rf" ?{_LITERAL}"
)
_SWITCHES = re.compile(rf"\b{_OPTIONS}\??\.(\w+) ?(!== ?false|=== ?true)")
_DESTRUCTURED = re.compile(r"\} ?= ?(?:\{\}|\w)")
_MERGED = re.compile(rf"(?:\}}, ?|\.\.\.){_OPTIONS}\b")
_TYPE_CHECK = re.compile(
    r"typeof|instanceof|\bis(String|\w*Object|Array|Function|Number|Buffer|\w*Integer|Finite|NaN|Boolean)\("
    r"|[!=]==? ?(null|undefined|void 0)|\barguments\b|^\(?!?[\w.]+\)?$|\bthis\.|\.length\b|\\0"
    rf"|\b{_OPTIONS}\b"
)
_LIMIT = re.compile(r"[<>]=? ?\(?(?:\w+\.)*((?:\w*[lL]imit|max[A-Z]\w*|MAX_\w+))\b")

_MESSAGE = re.compile(r"""'[^'\n]{0,400}+'|"[^"\n]{0,400}+"|`[^`]{0,400}+`""")
_GONE = re.compile(r"no longer|(?:been|was|were|is) (?:removed|renamed|replaced)")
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
    """Some definitions of one version."""

    def __init__(self, definitions: Iterable[Definition]) -> None:
        self.definitions = list(definitions)

    @cached_property
    def texts(self) -> list[tuple[Definition, str]]:
        """Without the definitions that stand inside others."""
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
    def words(self) -> set[str]:
        return set(re.findall(r"[\w$]+", self.code))

    @cached_property
    def vocabulary(self) -> set[str]:
        return {word for word in self.words - _KEYWORDS if len(word) > 2}

    @cached_property
    def defaults(self) -> dict[str, dict[str, Definition]]:
        """By option, the literals that stand in when it is not given."""
        found: dict[str, dict[str, Definition]] = defaultdict(dict)
        for definition, code in self.texts:
            pairs = _FALLBACKS.findall(code)
            pairs += [(name, str(test[0] == "!").lower()) for name, test in _SWITCHES.findall(code)]
            assigned = [
                code[: match.start()].rpartition("{")[2] for match in _DESTRUCTURED.finditer(code, 0, LARGE)
            ]
            merged = [code[: match.start()].rpartition("{")[2] for match in _MERGED.finditer(code, 0, LARGE)]
            merged += [code] * ("default" in definition.name.lower() and definition.node.type == "object")
            for tables, sign in (assigned, " = "), (merged, ": "):
                pairs += [
                    pair for table in tables for pair in re.findall(rf"\b(\w+){sign}{_LITERAL}", table + "\n")
                ]
            for name, literal in pairs:
                found[name][_normal(literal)] = definition
        return found

    @property
    def size(self) -> int:
        return sum(one.node.end_byte - one.node.start_byte for one, _ in self.texts)

    @property
    def nodes(self) -> list[Node]:
        return [node for one, _ in self.texts for node in one.unit.source.outline.walk(one.node)]


class Difference:
    """What a step reaches in the old version, against what it reaches in the new."""

    def __init__(self, pair: Pair, before: Trace, after: Trace) -> None:
        self.pair, self.before, self.after = pair, before, after
        self.old, self.new = Reach(before.definitions.values()), Reach(after.definitions.values())
        was, now = (
            {one.node.text or b"": one for one in reach.definitions} for reach in (self.old, self.new)
        )
        was, now = (
            {pair.essence(code): one for code, one in mine.items() if code not in theirs}
            for mine, theirs in ((was, now), (now, was))
        )
        self.gone = Reach(one for code, one in was.items() if code not in now)
        self.added = Reach(one for code, one in now.items() if code not in was)

    def ranges(self, before: set[str], after: set[str]) -> tuple[dict[str, str], dict[str, str]]:
        """What each version asks for of these packages."""
        was, now = requirements(self.pair.old.modules), requirements(self.pair.new.modules)
        return {name: was.get(name, "") for name in before}, {name: now.get(name, "") for name in after}

    @cached_property
    def changed(self) -> bool | None:
        before, after = self.before, self.after
        was, now = self.ranges(before.packages | before.tables, after.packages | after.tables)
        if self.gone.definitions or self.added.definitions or was != now:
            return True
        whole = before.complete and after.complete and bool(after.definitions)
        return False if whole and _same_data(self.pair.old, self.pair.new) else None

    @cached_property
    def names(self) -> list[str]:
        return sorted(
            {one.name for one in self.gone.definitions + self.added.definitions if len(one.name) > 2}
        )[:200]

    @property
    def delegates(self) -> bool:
        """The new code calls a package that the old did not, which may now do what seems to be gone."""
        return bool(self.after.packages - self.before.packages)

    @cached_property
    def is_rewritten(self) -> bool:
        """Adding code to what there was, or dropping some of it, is no rewrite."""
        if len(self.gone.code) * 3 < len(self.old.code):
            return False
        was, now = self.old.vocabulary, self.new.vocabulary
        return len(was) > 12 and len(was & now) < REWRITTEN * max(12, min(len(was), len(now)))

    @cached_property
    def is_outgrown(self) -> bool:
        """The old code was replaced rather than added to, and most of what took its place is new."""
        was, now = self.old.vocabulary, self.new.vocabulary
        is_replaced = len(self.gone.code) * 5 > len(self.old.code) * 4 and len(was - now) * 8 > len(was)
        return is_replaced and len(now) > 12 and len(was & now) < REWRITTEN * len(now)

    @cached_property
    def is_unsettled(self) -> bool:
        """There was more code than could be followed, and much of what was followed is new."""
        is_cut_short = not (self.before.complete and self.after.complete)
        return is_cut_short and len(self.new.vocabulary - self.old.vocabulary) * 2 > len(self.new.vocabulary)

    @property
    def moves_a_major(self) -> bool:
        """Of a package that does some of its work."""
        was, now = map(majors, self.ranges(self.before.packages, self.after.packages))
        return any(was[name] != now[name] for name in was.keys() & now.keys())

    def reroutes(self, keys: Iterable[str]) -> bool:
        """An option that its own code never reads went to a package that is replaced, or moves a major."""
        is_replaced = self.delegates and bool(self.before.packages - self.after.packages)
        return (is_replaced or self.moves_a_major) and any(key not in self.new.words for key in keys)

    @cached_property
    def farewells(self) -> list[str]:
        """The new code's messages that say that something is gone."""
        said = (one[1:-1] for one in _MESSAGE.findall(self.added.code) if _GONE.search(one))
        return [message for message in said if message not in self.old.code]

    @cached_property
    def throws(self) -> list[Thrown]:
        """New refusals of a value. A check of types or of state is left out: working code passes it."""
        known = [_words(one.message) for one in self.before.throws]
        found = []
        for thrown in self.after.throws:
            words = _words(thrown.message)
            if not thrown.guard or thrown.guard.id not in self.pair.new.machine.input_guards:
                continue
            if _TYPE_CHECK.search(text(thrown.guard)[:400]) or len(words) < 2:
                continue
            is_known = any(len(words & other) * 2 >= len(words) for other in known)
            phrase = max(thrown.message.split("…"), key=len).strip()
            is_new_feature = set(re.findall(r"\b[a-z]+[A-Z]\w+", thrown.message)) - self.old.words
            if not is_known and not is_new_feature and not self.pair.old.mentions(phrase[:60], "{}"):
                found.append(thrown)
        unread = sum(len(words) < 2 for words in known)  # any of these may be the same refusal
        return found if len(self.after.throws) > len(known) and len(found) > unread else []

    @cached_property
    def limits(self) -> list[str]:
        """The limits that input is now held to in more places."""
        before, after = (Counter(_LIMIT.findall(one.code)) for one in (self.gone, self.added))
        return sorted(
            name
            for name in after
            if after[name] > before[name] and self.new.defaults.get(name, {}).keys() - {"0", "false"}
        )


def _normal(literal: str) -> str:
    """Compilers write 5000 as 5e3."""
    try:
        return spelt(float(literal)) or literal
    except ValueError:
        return literal.replace("'", '"')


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
    yield from _options_refused(visit, difference)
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


def _options_refused(visit: Visit, difference: Difference) -> Iterator[Finding]:
    for key in visit.reference.keywords:
        for message in difference.farewells:
            if re.search(rf"\b{re.escape(key)}\b", _GONE.split(message)[0][-len(key) - 16 :]):
                summary = f"`{visit.name}` now says that the option `{key}` is gone"
                facts = {"subject": f"{visit.name}({key})", "sites": [visit.key_site(key)], "quote": message}
                yield visit.finding("review", "parameter-removed", summary, **facts)
                break


def _defaults_changed(visit: Visit, difference: Difference) -> Iterator[Finding]:
    reference, old, new = visit.reference, difference.gone.defaults, difference.added.defaults
    was, now = ({name: min(found) for name, found in one.items() if len(found) == 1} for one in (old, new))
    was, now = _settings(visit.before.value) | was, _settings(visit.after.value) | now
    for name in sorted(was.keys() & now.keys() - reference.keywords.keys()):
        if was[name] != now[name]:
            yield visit.finding(
                "review",
                "default-changed",
                f"The default of `{name}` went from `{was[name]}` to `{now[name]}`",
                subject=f"{visit.name}({name})",
                source=new[name][now[name]].place if now[name] in new.get(name, ()) else visit.place,
                fix=f"Pass `{name}: {was[name]}` to keep the old behaviour.",
            )
    for name in [name for name in difference.limits if name not in reference.keywords][:1]:
        (literal, where), *_ = difference.new.defaults[name].items()
        summary = f"`{visit.name}` now holds more of its input to `{name}`, which is {literal} by default"
        yield visit.finding(
            "review",
            "code-changed",
            summary,
            subject=f"{visit.name}({name})",
            source=where.place,
            fix=f"Set `{name}` to fit the largest input.",
        )


def _settings(made: Value) -> dict[str, str]:
    """The options that a new object keeps, however their defaults were worked out."""
    slots = made.slots if isinstance(made, Object) else {}
    kept = [one for name, one in slots.items() if isinstance(one, Object) and re.fullmatch(_OPTIONS, name)]
    return {
        name: f'"{value}"' if isinstance(value, str) else spelt(value) or ""
        for one in kept
        for name, value in one.slots.items()
        if isinstance(value, str | bool | float) and "version" not in name.lower()
    }


def _reads(code: str, key: str) -> bool:
    return bool(
        re.search(rf"\.{re.escape(key)}\b|[{{,]\s*{re.escape(key)}\s*[,=}}]|['\"]{re.escape(key)}['\"]", code)
    )


def redesigned(visit: Visit, difference: Difference) -> Iterator[Finding]:
    """Changes that are too broad to name their effect, which count only across a major bump."""
    old, new = difference.old, difference.new
    was, now = difference.ranges(difference.before.tables, difference.after.tables)
    moved = [name for name, wanted in sorted(now.items()) if was.get(name, wanted) != wanted]
    if moved:
        name = moved[0]
        ranges = f"{was[name]} to {now[name]}"
        summary = f"`{visit.name}` looks its answers up in {name}, which goes from {ranges}"
        yield visit.finding(
            "review", "code-changed", summary, fix="Check the answers that the repo relies on."
        )
    elif (
        max(len(old.code) / 2, len(new.code)) < SMALL
        and not difference.delegates
        and (
            how := patterns.change(
                old.nodes, new.nodes, difference.before.patterns | difference.after.patterns, new.size
            )
        )
    ):
        yield visit.finding("review", "code-changed", f"`{visit.name}` {how}", fix="Test it with real input.")
    elif difference.is_rewritten and min(len(old.code), len(new.code)) > LARGE:
        start = visit.origin
        summary = f"The code behind `{start.name}` was rewritten"
        yield start.finding("review", "code-changed", summary, fix="Test it with real input.")
