"""What an entry of the notes is about: which names, which parameters, and in what way."""

import re
from functools import cached_property, lru_cache

from depbump.records.research import Entry

Name = tuple[str, ...]

LEAD = 400
"""Characters. Further on, a long entry or a guide's section names things only to explain itself."""
_SPAN = r"`[^`\n]{1,120}`"
_SPANS = rf"{_SPAN}(?:(?:,? and |,? or |, ?|/| & ){_SPAN}){{0,12}}"
_PARAMETER = (
    r"(?:keyword |positional |config(?:uration)? )?"
    r"(?:arg(?:ument)?|param(?:eter)?|option|kwarg|keyword|flag|prop|input)s?"
)
_PARAMETERS = re.compile(rf"({_SPANS}) (?:\w+ )?{_PARAMETER}\b|\b{_PARAMETER}:? ({_SPANS})", re.IGNORECASE)
_PLAIN_PARAMETER = re.compile(r"\b[Tt]he ([a-z_]{2,40}) (?:keyword|kwarg)\b")
_DOTTED = re.compile(r"(?<![\w.#$@])`?@?[\w$]+(?:(?:\.|#|::)[\w$]+){0,8}")
_EXAMPLE = re.compile(r"\be\.g\.|\bexample\b", re.IGNORECASE)
_ASSIGNED = re.compile(r"\b([A-Za-z_]\w{0,60})=(?!=)")
_PLACES = re.compile(
    r"\b(?:of|from|in|on|to|use|using|for|with|by|via|as|than|like|see|an?|into|e\.g\.) (?:the )?"
    rf"(?:{_SPANS}(?:,? and |,? or |, ?))?$",
    re.IGNORECASE,
)
_VERB = re.compile(r"\b(?:now|no longer|will|has|have|is|are|was|were|so|which|when|if|instead)\b|[.;] ")
_COSMETIC = re.compile(
    r"^\W*(?:\w+\W+)?(?:(?:bug ?)?fix(?:e[sd])?|bug|perf|typing|types|ts|docs?|recommend|document"
    r"|cache|speed|clean(?:ed)?|reuse|inherit)\b|^\S+$"
    r"|\b(?:regression|reverted|diagnostics|(?:error|warning) message|soft-deprecat"
    r"|(?:issue|emit)s? an? `?\w*Warning|type[ -](?:hint|annot|stub|check)|typing\.|TypeGuard|mypy)"
    r"|^We (?:\w+ ){0,3}added\b|\binstead of (?:raising|failing|crashing|an? (?:error|exception))"
    r"|\bnow (?:also )?(?:accept|support|allow|generic)(?!\w* only)|non-keyword arguments|__repr__"
    r"|\b(?:can be|can now|may now)\b|\bimprovements?\b|\bis now a subclass",
    re.IGNORECASE,
)
_FLAGGED = re.compile(r"breaking|incompatib|!:", re.IGNORECASE)
_REMOVAL = re.compile(
    r"\b(?:remov|dropp?|delet|renam|mov)(?:ed?|es|ing)?:? (?:(?:the|all|old|long|previously|deprecated|legacy"
    r"|unused|undocumented|private|internal|function|method|class|module|attribute|property)s?[ -]){0,4}`"
    r"|\b(?:been|is|are|was|were|be) (?:now |also |finally )?(?:removed|renamed|moved|dropped|deleted)\b"
    r"|^`[^`]+` (?:moved|renamed|removed)\b",
    re.IGNORECASE,
)
_OMISSION = re.compile(
    r"\b(?:now|new|chang\w+|no longer)\b[^.:]{0,40}\bdefault|\bdefault[^.:]{0,80}\b(?:now|changed)\b"
    r"|\bnow (?:required|mandatory)|\brequires? (?:an )?explicit|must (?:now )?be (?:passed|given)"
    r"|^`\w+=[^`]+` by default|\bto opt.out"
    r"|\b(?:keep|get|restore|retain|preserve) the (?:old|previous|former)",
    re.IGNORECASE,
)
_DEMANDS_CALL = re.compile(
    r"\b(?:must|need to|have to) (?:\w+ ){0,2}?"
    r"(?:call `|be called (?:explicitly|manually|first|before|after))"
)
_UNWRITTEN = re.compile(r"[\w.]*(?:Error|Exception)|__\w+__")
"""What code meets without naming it."""
_CHANGE = re.compile(
    r"\b(?:now|no longer|any ?more|instead|must|will|used to|previously|breaking|stricter)\b|!:"
    r"|\b(?:chang|switch|disallow|enforc|reject|requir|rais|returns|throw|validat|default|remov|drop|replac"
    r"|forbid|ignor)(?:e?[ds]?|ing)\b",
    re.IGNORECASE,
)
_MARKS = re.compile(r"^(?:[^`:]{1,40}: )*(?:The )?")
"""What may stand before an entry's subject, such as "Breaking: "."""
_NOW_OTHERWISE = re.compile(r"\b(?:now|no longer|instead of|previously|stricter)\b", re.IGNORECASE)
_ADDS = re.compile(
    r"^\W*add|\bnow (?:also )?(?:accept|support|allow|work)|\b(?:can|may) now\b", re.IGNORECASE
)
_VALUES = {"true", "false", "none", "null", "nil", "undefined"}
_FILLER = {"default", "get", "set", "is", "to", "on", "of"}


@lru_cache(4096)
def split(name: str) -> Name:
    """`Class#method()`, `Class.prototype.method` and `mod::Class::method` are all dotted names."""
    dotted = name.replace("().", ".").partition("(")[0]
    return tuple(part for part in re.findall(r"[\w$]+", dotted) if part != "prototype")


def is_distinctive(word: str) -> bool:
    """Not a word that could stand in any sentence, or on any class."""
    return "_" in word.strip("_") or (word[1:] != word[1:].lower() and len(word) > 3)


@lru_cache(4096)
def spelt_out(name: str) -> str:
    """`defaultArrayMerge` as prose would say it: "array merge"."""
    words = (word.lower() for word in re.findall("[A-Za-z][a-z]*", name))
    return " ".join(word.removesuffix("s") for word in words if word not in _FILLER)


def could_mean(mention: Name, qualified: Name) -> bool:
    """Whether the notes could mean this definition by that mention."""
    *owners, last = mention
    if last != qualified[-1]:
        return False
    parents = [part.lower() for part in qualified[:-1]]
    if not owners:
        return len(qualified) <= 2 or is_distinctive(last) or last[0].isupper() or qualified[-2].islower()
    owner = owners[-1]
    if owner.lower() in parents[-1:] or (owner.lower() in parents and not qualified[-2][0].isupper()):
        return True
    # Notes often name an instance, such as `res.send` for `Response.send`.
    is_instance = owner.islower() and len(owners) == 1 and owner not in parents
    return is_instance and (is_distinctive(last) or any(parent.startswith(owner) for parent in parents[1:]))


class ParsedNote:
    """An entry of the notes, with what it is about. Each part is worked out when it is first asked for.

    In "`get` and `put` now return a `Reply`, as in `Client`", all four names are `mentions`. `Client` only
    explains, so it is not among the `subjects`. The `focus` is `get` and `put`, which stand before the verb.
    """

    def __init__(self, entry: Entry, version: str) -> None:
        self.entry, self.version = entry, version
        self.title = entry.heading.rpartition(" > ")[2]
        self.lead = " ".join(entry.text[:LEAD].split())
        self.where = f"{self.title} {self.lead}"
        self.quote = f"{self.lead}…" if len(entry.text) > LEAD else self.lead
        self.advice = f"Use `{entry.replacement.strip('`')}`." if entry.replacement else ""

    @property
    def is_suspect(self) -> bool:
        """Whether it may break code: it is marked or worded so, or it changes a default."""
        entry = self.entry
        return not entry.reverted_in and (entry.kind == "breaking" or entry.declared or entry.changes_default)

    @cached_property
    def tells_of_change(self) -> bool:
        """Whether it says that something now acts otherwise, rather than that something is new."""
        return (
            self.entry.kind != "deprecation"
            and bool(_NOW_OTHERWISE.search(self.lead))
            and not _ADDS.search(self.lead)
        )

    @cached_property
    def says_more(self) -> bool:
        """Whether a later clause tells of a further change, which is not about a version."""
        later = re.split(r"(?<=[.;]) |,? and (?=\w+ed |now )", self.lead)[1:]
        return any(
            (_NOW_OTHERWISE.search(one) or one.startswith("changed")) and not re.search(r"\d|support", one)
            for one in later
        )

    @cached_property
    def is_cosmetic(self) -> bool:
        """Whether it tells of nothing that working code relies on. Its makers' word outweighs ours."""
        if self.entry.declared and not self.entry.guide:
            return False
        is_mild = _COSMETIC.search(self.lead[:160]) and not _FLAGGED.search(self.lead[:80])
        return bool(is_mild or (self.entry.guide and not _CHANGE.search(self.lead[:200])))

    @cached_property
    def is_removal(self) -> bool:
        """Whether it says that a name is gone, rather than one way to call it."""
        if self.spans and re.search(r"\w\([^)=]+\)", self.spans[0]):
            return False
        is_bare = self.lead.startswith("`") and not _CHANGE.search(self.lead.partition(";")[0])
        return (is_bare and "remov" in self.entry.heading.lower()) or bool(_REMOVAL.search(self.lead))

    @cached_property
    def is_about_keywords(self) -> bool:
        """Whether it is about any keyword arguments at all, so that it spares a call that passes none."""
        return bool(re.match(r"(?i)(?:passing |extra )?keyword arguments (?:to|of) ", self.lead))

    @cached_property
    def hits_omission(self) -> bool:
        """Whether it is about a default or a new requirement, so that it hits calls without the parameter."""
        return bool(_OMISSION.search(self.lead))

    @cached_property
    def code_names(self) -> list[str]:
        """All that it writes as code, other than plain values and the replacement."""
        written = [*self.entry.names, *self.spans, *sorted(self.parameters)]
        plain = (re.split(r"[(=]", name.strip())[0].strip("\"' ") for name in written)
        kept = (name for name in plain if re.search(r"[A-Za-z]{2}", name) and name.lower() not in _VALUES)
        return [name for name in dict.fromkeys(kept) if name != self.entry.replacement and len(name) < 80]

    @cached_property
    def api_names(self) -> list[str]:
        """The `code_names` that code has to write in order to be concerned.

        A plain word may as well be a header or a value, unless the entry removes it or starts with it.
        """
        start = _MARKS.sub("", self.lead)

        def is_api(name: str) -> bool:
            if (
                _UNWRITTEN.fullmatch(name)
                or f"{name}` values" in self.lead
                or _DEMANDS_CALL.search(self.lead)
            ):
                return False
            is_spelt_as_code = bool(re.fullmatch(r"--[\w-]+|[@\w$]+((\.|::|#|/)[\w$-]+)+", name))
            is_word = bool(re.fullmatch(r"[\w$]+", name))
            is_marked = name in self.parameters or f"{name}(" in self.lead or start.startswith(f"`{name}`")
            return is_spelt_as_code or (is_word and (is_marked or is_distinctive(name)))

        return [name for name in self.code_names if self.is_removal or is_api(name)]

    @cached_property
    def subject_spans(self) -> list[str]:
        """The `code_names` that it says something of, rather than those that place or explain it."""
        words = {name[-1] for name in self.focus & self.subjects} | self.parameters
        return [name for name in self.code_names if words.intersection(split(name)[-1:])]

    @cached_property
    def owners(self) -> set[Name]:
        """The mentions that are functions or classes, rather than settings or options."""
        calls = {split(span) for span in self.spans if "(" in span}
        return {
            name
            for name in self.mentions
            if not name[-1].isupper()
            and (name in calls or len(name) > 1 or name[-1][0].isupper() or self.parameters)
        }

    @cached_property
    def sections(self) -> list[str]:
        """The parts of the package that its headings name, such as a module."""
        titles = (title.strip("` ") for title in self.entry.heading.split(" > "))
        return [title for title in titles if re.fullmatch(r"[a-z_]\w+(?:(?:\.|::)[a-z_]\w+)+", title)]

    @cached_property
    def products(self) -> list[str]:
        """The proper names in it, other than at the start of a sentence."""
        return re.findall(r"(?<=[\w,] )[A-Z][A-Za-z]{2,}", self.lead) + self.title.split()[:1]

    @cached_property
    def spans(self) -> list[str]:
        return [span.strip("`") for span in re.findall(_SPAN, self.lead)]

    @cached_property
    def parameters(self) -> set[str]:
        listed = _names_in(
            " ".join(before or after for before, after in _PARAMETERS.findall(f"{self.title}. {self.lead}"))
        )
        claims = re.findall(_SPAN, _EXAMPLE.split(self.lead)[0])
        assigned = {word for span in claims for word in _ASSIGNED.findall(span)}
        replacement = set(re.findall(r"\w+", self.entry.replacement or ""))
        return (
            {name[-1] for name in listed}
            | set(_PLAIN_PARAMETER.findall(self.lead))
            | (assigned - replacement)
        )

    @cached_property
    def mentions(self) -> set[Name]:
        """Without the parameters, and without a class that is named only as the owner of another mention."""
        found = {name for name in map(split, self.entry.names) if name and name[-1] in self.where}
        found |= _names_in(self.title)
        owners = {name[-2] for name in found if len(name) > 1}
        found = {name for name in found if name[-1] not in owners}
        return {name[:-1] if name[-1] in self.parameters else name for name in found} - {()}

    @cached_property
    def subjects(self) -> set[Name]:
        """The mentions that the entry says something of, rather than those that place or explain it."""
        placing = {name for name in self.mentions if all(map(_PLACES.search, self._lead_ins(name)))}
        return self.mentions - placing | _names_in(self.title) & self.mentions

    @cached_property
    def focus(self) -> set[Name]:
        """What the entry is first about: "`a` and `b` now return a `C`" changes `a` and `b` alone."""
        # A function that only places the entry is still where it happens; a class that does is scenery.
        subjects = self.subjects or {name for name in self.mentions if not name[-1][0].isupper()}
        starts = {name: len(before[0]) for name in subjects if (before := self._lead_ins(name))}
        first = min(starts.values(), default=0)
        verb = _VERB.search(self.lead, first)
        end = verb.start() if verb else len(self.lead)
        return {name for name in subjects if starts.get(name, 0) <= end}

    @cached_property
    def phrases(self) -> set[str]:
        """The runs of two and three words of an entry that names no API, to match with `spelt_out`."""
        words = (
            []
            if self.mentions or self.spans
            else [word.removesuffix("s") for word in re.findall("[a-z]+", self.lead[:160].lower())]
        )
        return {" ".join(words[at : at + size]) for size in (2, 3) for at in range(len(words) - size + 1)}

    def _lead_ins(self, name: Name) -> list[str]:
        """The text before each place where the name stands."""
        return [self.lead[:start] for start, parts in self._dotted if name[-1] in parts]

    @cached_property
    def _dotted(self) -> list[tuple[int, list[str]]]:
        """Each word or dotted name, with where it starts."""
        return [(match.start(), re.findall(r"[\w$]+", match[0])) for match in _DOTTED.finditer(self.lead)]


def _names_in(text: str) -> set[Name]:
    return {name for span in re.findall(_SPAN, text) if (name := split(span.partition("=")[0]))}
