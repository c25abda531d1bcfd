"""Finds syntax that the project's Node cannot load, in a release that does not say which it needs."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from depbump.api import plugins
from depbump.api.analysis import AnalysisRequest
from depbump.records.analysis import Observation
from depbump.records.errors import Unreadable
from depbump.system.archives import Archive
from depbump.system.cache import Cache

from ....common.paths import TEST_FOLDER
from ....common.shapes import table
from ....common.syntax import captures, line, parse
from ...versions import VERSIONS
from ..model.modules import loadable
from ..resolution import Layout, Mode
from ..source import SCRIPTS
from .catalogue import observation

LARGEST_PARSED, FEW = 150_000, 3
Entry = tuple[str, Mode]
"""A path behind the package's name, and how Node is asked to load it."""


class Syntax(NamedTuple):
    name: str
    node: str
    """The range of Node that has it."""
    sign: str
    """A pattern that all such code matches, so that most files need no parsing."""
    query: str
    is_plain: bool = False
    """A few of its signs outside comments and strings show it, in a file that is too large to parse."""


def _spelt(kind: str, pattern: str) -> str:
    return f'(({kind}) @it (#match? @it "{pattern}"))'


_TEXT = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z)|//(?<![\\:]//).*|"(?>(?:[^"\\\n]++|\\.)*)"?|'(?>(?:[^'\\\n]++|\\.)*)'?"""
)
_PRIVATE = "(private_property_identifier)"
_MODIFIER = _spelt("regex_pattern", r"(^|[^\\\\])[(][?]-?[ims]")
_PREFIXED = """([(arguments . (string) @it) (import_statement (string) @it)] (#match? @it "^.node:[a-z]"))"""
_SPREAD = "[(object (spread_element)) (object_pattern (rest_pattern))] @it"
_NEWEST_FIRST = (
    Syntax("a `using` declaration", ">=24", r"using \w+ ?=", "(using_declaration) @it"),
    Syntax("a regex with a modifier", ">=23", r"\(\?-?[ims]", _MODIFIER),
    Syntax("a regex with the flag `v`", ">=20", r"/[dgimsy]*v[dgimsy]*\b", _spelt("regex_flags", "v")),
    Syntax("`with` in an import", "^18.20 || >=20.10", r"with ?\{", '(import_attribute "with") @it'),
    Syntax("a `static` block", ">=16.11", r"static ?\{", "(class_static_block) @it", is_plain=True),
    Syntax("`#name in`", ">=16.4", r"#[\w$]+ in\b", f"(binary_expression left: {_PRIVATE}) @it"),
    Syntax("a regex with the flag `d`", ">=16", r"/[gimsuy]*d[gimsuy]*\b", _spelt("regex_flags", "d")),
    Syntax("`??=`, `||=` or `&&=`", ">=15", r"\?\?=|\|\|=|&&=", '["??=" "||=" "&&="] @it', is_plain=True),
    Syntax("a `node:` import", "^14.18 || >=16", r"""node:(?<=["']node:)""", _PREFIXED),
    Syntax("a private method", ">=14.6", r"#[\w$]+ ?\(", f"(method_definition name: {_PRIVATE}) @it", True),
    Syntax("`?.` or `??`", ">=14", r"\?[.?](?!\d)", '[(optional_chain) "??"] @it', is_plain=True),
    Syntax("`_` in a number", ">=12.5", r"_(?<=\d_)\d", _spelt("number", "_")),
    Syntax("a class field", ">=12", r"class\b", "(field_definition) @it"),
    Syntax("a BigInt", ">=10.4", r"n(?<=\dn)\b", _spelt("number", "n$")),
    Syntax("`catch` with no variable", ">=10", r"catch ?\{", "(catch_clause !parameter) @it", is_plain=True),
    Syntax("`for await`", ">=10", r"for await", '(for_in_statement "await") @it'),
    Syntax("`...` in an object", ">=8.3", r"\.\.\.", _SPREAD),
    Syntax("an `async` function", ">=7.6", r"async\b", '"async" @it'),
)


def check(request: AnalysisRequest, entries: set[Entry], cache: Cache | None) -> Iterator[Observation]:
    """Yield the newest syntax that the project's Node lacks, unless the release in use has such already."""
    name, project = request.dependency.name, request.project
    runtime = project.runtime or plugins.ecosystem("npm").usual_runtime
    lacked = [at for at, one in enumerate(_NEWEST_FIRST) if not VERSIONS.supports(runtime, one.node)]
    if not lacked or not entries or request.current == request.target:
        return
    package = request.registry.package(name)
    if package and any(one.runtime for one in package.releases if one.version == request.target):
        return
    old, new = (request.registry.archive(name, one) for one in (request.current, request.target))

    def search() -> list[tuple[int, str, int]]:
        edited = (path for path in _loaded(new, entries) if not _is_same(path, old, new))
        found = [*_newer_and_newer(new, edited, lacked)][-1:]
        as_new = [at for at in lacked if found and at <= found[0][0]]
        return [] if as_new and any(_newer_and_newer(old, _loaded(old, entries), as_new)) else found

    key = old.key, new.key, sorted(entries), lacked
    for at, path, number in (
        cache.remember("needs", key, list[tuple[int, str, int]], search) if cache else search()
    ):
        syntax = _NEWEST_FIRST[at]
        summary = f"`{name}` now has {syntax.name}, which needs Node {syntax.node}"
        summary += f". The project may run on {runtime}"
        facts = {"subject": name, "source": new.cite(path, number), "sites": [request.dependency.site]}
        yield observation("newer-node", "likely", summary, **facts)


def _is_same(path: str, old: Archive, new: Archive) -> bool:
    return path in old and old.checksum(path) == new.checksum(path)


def _loaded(archive: Archive, entries: set[Entry]) -> list[str]:
    """Return the scripts that these entries and the package's commands can load."""
    layout = Layout(archive)
    commands = layout.manifest.get("bin")
    programs = [commands] if isinstance(commands, str) else list(map(str, table(commands).values()))
    starts = [
        path
        for subpath, mode in entries
        for path in (map(layout.file, programs) if mode == "file" else [layout.entry(subpath, mode)])
        if path
    ]
    scripts = (path for path in archive.names if path.endswith(SCRIPTS) and not TEST_FOLDER.search(path))
    found = (loadable(layout, starts) or {*starts, *scripts}) if starts else ()
    listed = (path for path in archive.names if path in found)  # in packed order
    return [path for path in listed if path.endswith(SCRIPTS) or "." not in path.rpartition("/")[2]]


def _newer_and_newer(
    archive: Archive, paths: Iterable[str], wanted: list[int]
) -> Iterator[tuple[int, str, int]]:
    """Yield each wanted syntax that is newer than the last, with its file and its line."""
    for path in paths:
        with suppress(Unreadable):
            if wanted and (found := next(_found(archive.text(path), wanted), None)):
                yield found[0], path, found[1]
                wanted = [at for at in wanted if at < found[0]]


def _found(code: str, wanted: list[int]) -> Iterator[tuple[int, int]]:
    """Yield the wanted syntax that some code has, the newest first, each with its line."""
    is_large = len(code) > LARGEST_PARSED
    possible = {at: _NEWEST_FIRST[at] for at in wanted if not is_large or _NEWEST_FIRST[at].is_plain}
    possible = {at: one for at, one in possible.items() if re.search(one.sign, code)}
    if possible and is_large:
        bare = _TEXT.sub(lambda text: "\n" * text[0].count("\n"), code)
        for at, one in possible.items():
            if len(signs := list(islice(re.finditer(one.sign, bare), FEW))) == FEW:
                yield at, bare.count("\n", 0, signs[0].start()) + 1
    elif possible:
        root = parse("javascript", code)
        for at, one in possible.items():
            if nodes := captures("javascript", one.query, root).get("it"):
                yield at, min(map(line, nodes))
