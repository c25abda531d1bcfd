"""The text of one version of a tool: which words it knows, which it calls gone, and its schemas."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from depbump.api.reading import Registry
from depbump.records.errors import Unreadable
from depbump.system.archives import Archive
from depbump.system.cache import Cache

from ....common.paths import TEST_FOLDER
from ..model.package import newest
from ..resolution import Layout
from ..source import SCRIPTS

T = TypeVar("T")
LARGEST = 40 << 20
"""Bytes of a tool's code. One with more is not searched."""
LARGEST_FRONT = 20_000
"""A tool with less code only starts the packages that do its work."""
MOST_MENTIONS, MOST_PARTS = 200, 4
_MESSAGE_END = re.compile(rb'[\n";]')
_SAYS_GONE = re.compile(rb"(?i)no longer|(been|was|were|is) (removed|renamed|replaced)|migration guide")
_STYLED = re.compile(
    rb"""\$\{[\w.()]{1,40}\(\s*['"]{1,2}([\w.-]{1,60})['"]{1,2},?\s*\)\}|\\"([\w.-]{1,60})\\\""""
)
"""A name that a message quotes or prints in bold."""
_NO_VALUE = rb"\s*\)|,\s*(?:/\*\w*\*/\s*)?(?:void 0|undefined)"
_SCHEMA = re.compile(r"(?i)(schema[^/]*|schemas?/[^/]+|options)\.json$")


class Property(NamedTuple):
    type: str
    description: str


class ToolCode:
    def __init__(self, registry: Registry, name: str, version: str, cache: Cache | None = None) -> None:
        self.registry, self.name, self.version, self._cache = registry, name, version, cache
        self.archive = registry.archive(name, version)

    def _remember(self, question: object, kind: type[T], search: Callable[[], T]) -> T:
        """Every run asks for the same words, and a tool's code can be tens of megabytes."""
        if self._cache is None:
            return search()
        archives = [(one.key, one.label) for one in (self.archive, *self._parts)]
        return self._cache.remember("tools", (archives, question), kind, search)

    @cached_property
    def size(self) -> int:
        return self._remember(None, int, lambda: sum(map(len, self.files.values())))

    @cached_property
    def files(self) -> dict[tuple[Archive, str], bytes]:
        """All the code that it ships, and that of its parts if it is only their front."""
        return {key: code for one in (self.archive, *self._parts) for key, code in _code_of(one).items()}

    @cached_property
    def _parts(self) -> list[Archive]:
        """The packages named after a small tool that read its flags and its config, such as `tool-cli`."""
        is_part = re.compile(rf"@?{re.escape(self.name)}[/-](cli|config|core)").fullmatch
        todo, found = [(self.name, self.version)], dict[str, Archive]()
        while todo:
            for name, wanted in self.registry.metadata(*todo.pop()).requires.items():
                is_wanted = is_part(name) and name not in found and len(found) < MOST_PARTS and self._is_front
                if is_wanted and (version := newest(self.registry, name, wanted)):
                    found[name] = self.registry.archive(name, version)
                    todo.append((name, version))
        return list(found.values())

    @cached_property
    def _is_front(self) -> bool:
        def measure() -> bool:
            return 0 < sum(map(len, _code_of(self.archive).values())) < LARGEST_FRONT

        return self._cache.remember("tools", self.archive.key, bool, measure) if self._cache else measure()

    @cached_property
    def schema(self) -> dict[str, list[Property]]:
        """By key, what its JSON schemas say of each property so named."""
        return self._remember("schema", dict[str, list[Property]], self._schema)

    def _schema(self) -> dict[str, list[Property]]:
        found: dict[str, list[Property]] = {}
        layout = Layout(self.archive)
        todo: list[Any] = [layout.settings(name) for name in self.archive.names if _SCHEMA.search(name)]
        while todo:
            item = todo.pop()
            todo += item.values() if isinstance(item, dict) else item if isinstance(item, list) else ()
            properties = item.get("properties") if isinstance(item, dict) else None
            for key, rule in properties.items() if isinstance(properties, dict) else ():
                facts = (str(rule.get(one, "")) if isinstance(rule, dict) else "" for one in Property._fields)
                found.setdefault(key, []).append(Property(*facts))
        return found

    @cached_property
    def rules(self) -> set[str]:
        """The names that have a file or a folder of their own under `rules/`."""

        def listed() -> set[str]:
            return set(re.findall(r"(?m)(?:^|/)rules/([\w-]+)", "\n".join(self.archive.names)))

        return self._remember("rules", set[str], listed)

    def has(self, word: str) -> bool:
        """Return whether the word stands in the code, in kebab case or in camel case."""
        return self._remember(("has", word), bool, lambda: self._has(word))

    def _has(self, word: str) -> bool:
        spellings = {word, re.sub(r"-(\w)", lambda letter: letter[1].upper(), word)}
        return any(
            one.encode() in code and re.search(rb"%b(?![\w-])" % re.escape(one.encode()), code)
            for one in spellings
            for code in self.files.values()
        )

    def removal_notices(self, word: str) -> dict[str, str]:
        """Return the messages that name the word and go on to say that it is gone, each with its place.

        A plain word stands in any message, so it counts only in quotes, after a word such as "option".
        """
        return self._remember(("removal_notices", word), dict[str, str], lambda: self._removal_notices(word))

    def _removal_notices(self, word: str) -> dict[str, str]:
        found, spelt, is_plain = {}, re.escape(word.encode()), word.isalpha() and word.islower()
        pattern = re.compile(
            spelt + (rb"""\\?[`'"]""" if is_plain else rb"(?![\w-]|\.[a-z]+\b(?<!json|yaml))")
        )
        named = re.compile(
            rb"(?i:option|key|field|setting|property) [`']%b[`']" % spelt
            if is_plain
            else rb"%b(?![\w-])" % spelt
        )
        for (archive, path), code in self.files.items():
            for at in (match.start() for match in islice(pattern.finditer(code), MOST_MENTIONS)):
                around = code[max(at - 160, 0) : at + 300]
                if said := _notice_in(around, named) or _reporting_call(
                    code[max(at - 60, 0) : at + 120], spelt
                ):
                    found[said] = archive.cite(path, code.count(b"\n", 0, at) + 1)
        return found


def _code_of(archive: Archive) -> dict[tuple[Archive, str], bytes]:
    names = [name for name in archive.names if name.endswith((*SCRIPTS, ".json")) or "bin/" in name]
    names = [name for name in names if not TEST_FOLDER.search(name) and name != "package.json"]
    is_small = sum(archive.checksum(name)[0] for name in names) < LARGEST
    try:
        return {(archive, name): archive.read(name) for name in names} if is_small else {}
    except Unreadable:
        return {}


def _notice_in(around: bytes, named: re.Pattern[bytes]) -> str:
    if not _SAYS_GONE.search(around):
        return ""
    for message in _MESSAGE_END.split(_STYLED.sub(lambda found: b"`%b`" % (found[1] or found[2]), around)):
        name, said = named.search(message), message.strip(b" \t',+")
        if name and _SAYS_GONE.search(message[name.end() :][:80]) and not said.startswith((b"*", b"/")):
            return re.sub(r"^.*=> *`\s*|^`\s+", "", said.decode(errors="replace"))
    return ""


def _reporting_call(around: bytes, spelt: bytes) -> str:
    """Return a call that reports the word as deprecated or removed, as `deprecate("word", "value")` does."""
    found = re.search(
        rb"""\w*(?i:deprecat|removed)\w*\(\s*["']%b["'](?:,\s*["'][\w.-]+["']|(?=%b))""" % (spelt, _NO_VALUE),
        around,
    )
    return "".join(found[0].decode().split()).replace(",", ", ") + ")" if found else ""
