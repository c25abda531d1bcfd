"""The code that a call reaches in each version, and the signs of change in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache

from tree_sitter import Node

from ...common.syntax import text
from .model.values import Definition, Thrown, Trace, spelt
from .side import Side, majors, requirements
from .source import without_comments
from .visit import Pair

_LITERAL = r"""(true|false|-?\d[\d_.e]*|'[^'\n]{0,40}'|"[^"\n]{0,40}")(?=\s*[,;)}\n])"""
OPTIONS = r"(?:_?opt(?:ion)?s?(?:[A-Z]\w{0,12})?|config|settings|params)"
_FALLBACKS = re.compile(
    rf"\b{OPTIONS}\??\.(\w+) ?(?:\|\||\?\?|=== ?(?:undefined|void 0) \?|!== ?undefined \? [\w.]+ :)"
    rf" ?{_LITERAL}"
)
_SWITCHES = re.compile(rf"\b{OPTIONS}\??\.(\w+) ?(!== ?false|=== ?true)")
_DESTRUCTURED = re.compile(r"\} ?= ?(?:\{\}|\w)")
_MERGED = re.compile(rf"(?:\}}, ?|\.\.\.){OPTIONS}\b")
_TYPE_CHECK = re.compile(
    r"typeof|instanceof|\bis(String|\w*Object|Array|Function|Number|Buffer|\w*Integer|Finite|NaN|Boolean)\("
    r"|[!=]==? ?(null|undefined|void 0)|\barguments\b|^\(?!?[\w.]+\)?$|\bthis\.|\.length\b|\\0"
    rf"|\b{OPTIONS}\b"
)
_LIMIT = re.compile(r"[<>]=? ?\(?(?:\w+\.)*((?:\w*[lL]imit|max[A-Z]\w*|MAX_\w+))\b")

_MESSAGE = re.compile(r"""'[^'\n]{0,400}+'|"[^"\n]{0,400}+"|`[^`]{0,400}+`""")
_ERROR = re.compile(rf"Error(?<!TypeError)\(\s*({_MESSAGE.pattern})")
_OF_TYPES = re.compile(
    r"(?i)expect|must be (an?|of|either)\b|not an?\b|invalid|required|missing|type|should be"
    r"|argument|cannot call"
)
_SCANS = re.compile(r"""\.(?:charAt|charCodeAt|codePointAt)\((?!0\))|\.split\((?:''|"")\)|\.normalize\(\)""")
_DATA = re.compile(r'"[^"\n]{2000,}+"')
GONE = re.compile(r"no longer|(?:been|was|were|is) (?:removed|renamed|replaced)")
_KEYWORDS = frozenset(
    "var let const function return else for while new this typeof true false null undefined throw break"
    " continue switch case default try catch void class async await exports module require prototype"
    " arguments length".split()
)
MUCH = 50
"""New words in the code behind one call, which is more than tidying or one new option brings."""
REWRITTEN = 0.4
"""Code that has less than this share of its words in common with the other version's is another program."""
THIN, SMALL, LARGE = 300, 6000, 10_000
"""Characters of reached code: a wrapper, a function that does one thing to text, and a system."""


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
        return set(re.findall(r"[\w$]+", _DATA.sub("", self.code)))

    @cached_property
    def vocabulary(self) -> set[str]:
        return {word for word in self.words - _KEYWORDS if len(word) > 2}

    @cached_property
    def defaults(self) -> dict[str, dict[str, Definition]]:
        """By option, the literals that stand in when it is not given."""
        found: dict[str, dict[str, Definition]] = defaultdict(dict)
        for definition, code in self.texts:
            is_table = "default" in definition.name.lower() and definition.node.type == "object"
            for name, literal in _defaults_in(code, is_table):
                found[name][literal] = definition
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
    def is_replaced(self) -> bool:
        """So much changed that no sign of harm, or lack of one, means anything."""
        was, now = self.old.vocabulary, self.new.vocabulary
        is_reworked = len(now - was) >= MUCH and len(was - now) >= MUCH // 5
        return is_reworked or self.is_rewritten or self.is_outgrown or self.is_unsettled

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
        return is_replaced and len(now - was) * 3 > MUCH * 2 and len(was & now) < REWRITTEN * len(now)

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

    @property
    def moved_helper(self) -> str | None:
        """The package that a mere wrapper hands its input to, if that moves a major."""
        fed = self.before.fed & self.after.fed if 0 < len(self.new.code) < THIN else set()
        was, now = map(majors, self.ranges(fed, fed))
        return min((name for name in fed if was[name] != now[name]), default=None)

    @cached_property
    def has_new_logic(self) -> bool:
        """Code that goes through text by the character has half as many names again, apart from messages."""
        if not _SCANS.search(self.old.code):
            return False
        was, now = (set(re.findall(r"[\w$]{3,}", _MESSAGE.sub("", one.code))) for one in (self.old, self.new))
        return len(now - was - _KEYWORDS) * 2 >= max(MUCH * 2 / 3, len(was - _KEYWORDS))

    def reroutes(self, keys: Iterable[str]) -> bool:
        """An option that its own code never reads went to a package that is replaced, or moves a major."""
        is_replaced = self.delegates and bool(self.before.packages - self.after.packages)
        return (is_replaced or self.moves_a_major) and any(key not in self.new.words for key in keys)

    @cached_property
    def farewells(self) -> list[str]:
        """The new code's messages that say that something is gone."""
        said = (one[1:-1] for one in _MESSAGE.findall(self.added.code) if GONE.search(one))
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
            if _TYPE_CHECK.search(text(thrown.guard)[:400]) or len(words) < 2 or "type" in words:
                continue
            is_known = any(len(words & other) * 2 >= len(words) for other in known)
            phrase = max(thrown.message.split("…"), key=len).strip()
            is_new_feature = set(re.findall(r"\b[a-z]+[A-Z]\w+", thrown.message)) - self.old.words
            if not is_known and not is_new_feature and not self.pair.old.mentions(phrase[:60], "{}"):
                found.append(thrown)
        unread = sum(len(words) < 2 for words in known)  # any of these may be the same refusal
        return found if len(self.after.throws) > len(known) and len(found) > unread else []

    @cached_property
    def refusals(self) -> list[str]:
        """The messages of new errors, however they are handed over. Complaints of types are left out."""
        made = {one for code in self.after.errors for one in _ERROR.findall(code)}
        said = sorted(one[1:-1] for one in made if one in self.added.code)
        known = [_words(one) for one in _MESSAGE.findall(self.gone.code)]
        return [
            message
            for message in said
            if len(words := _words(message)) > 2
            and not _OF_TYPES.search(message)
            and not any(len(words & other) * 2 >= len(words) for other in known)
        ]

    @cached_property
    def limits(self) -> list[str]:
        """The limits that input is now held to in more places."""
        before, after = (Counter(_LIMIT.findall(one.code)) for one in (self.gone, self.added))
        return sorted(
            name
            for name in after
            if after[name] > before[name] and self.new.defaults.get(name, {}).keys() - {"0", "false"}
        )


@lru_cache(2000)
def _defaults_in(code: str, is_table: bool) -> list[tuple[str, str]]:
    """Many calls reach one definition, and the search for a safe version reads the old one again."""
    pairs = []
    if "opt" in code or "config" in code or "settings" in code or "params" in code:
        pairs += _FALLBACKS.findall(code)
        pairs += [(name, str(test[0] == "!").lower()) for name, test in _SWITCHES.findall(code)]
    assigned, merged = (
        [code[: match.start()].rpartition("{")[2] for match in pattern.finditer(code, 0, LARGE)]
        for pattern in (_DESTRUCTURED, _MERGED)
    )
    for tables, sign in (assigned, " = "), (merged + [code] * is_table, ": "):
        pairs += [pair for table in tables for pair in re.findall(rf"\b(\w+){sign}{_LITERAL}", table + "\n")]
    return [(name, _normal(literal)) for name, literal in pairs]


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
