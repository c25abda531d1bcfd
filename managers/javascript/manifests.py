"""One package.json."""

import json
import posixpath
import re
from functools import cached_property
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.system.files import Files

from ..common.shapes import Table, string

SECTIONS = "optionalDependencies", "dependencies", "devDependencies", "peerDependencies"
"""A name that is in several is installed from the first."""
Keys = tuple[str, ...]

_TOKEN = re.compile(r'("(?>(?:[^"\\]|\\.)*)")(\s*+:)?|[{}\[\]]')
BUNDLERS = frozenset(
    "webpack vite rollup esbuild parcel next nuxt astro react-scripts react-native expo browserify tsup"
    " electron gatsby @angular/core @sveltejs/kit @vue/cli-service @rspack/core @rsbuild/core"
    " @babel/cli".split()
)
"""With one of these, the repo's imports are not Node's to resolve."""


class Literal(NamedTuple):
    """A string as it is written, without its quotes."""

    line: int
    column: int
    text: str


class Manifest:
    def __init__(self, files: Files, path: str) -> None:
        self.path, self.folder = path, posixpath.dirname(path)
        self.text = files.text(path)
        self.data: Table = files.parse(path, json.loads)
        if not isinstance(self.data, dict):
            raise Unreadable(path, "is not a JSON object. Fix it.")
        self.name = string(self.data.get("name"))
        self.sections = {name: self._section(name) for name in SECTIONS}

    def _section(self, name: str) -> dict[str, str]:
        for key in self.data:
            if key != name and key.strip().lower() == name.lower() and self.data[key]:
                raise Unreadable(self.path, f"package managers ignore `{key}`. Spell it `{name}`.")
        section = self.data.get(name) or {}
        if not isinstance(section, dict):
            raise Unreadable(self.path, f"`{name}` is not an object of names and versions. Fix it.")
        entries = {key: value for key, value in section.items() if not key.startswith("//")}
        if "" in entries:
            raise Unreadable(self.path, f"an entry of `{name}` has no name. Remove it.")
        for key, value in entries.items():
            if not isinstance(value, str):
                raise Unreadable(self.path, f"the version of `{key}` in `{name}` is not a string. Quote it.")
        return entries

    def sections_of(self, key: str) -> list[str]:
        return [name for name, section in self.sections.items() if key in section]

    @cached_property
    def literals(self) -> dict[Keys, Literal]:
        """Where each string value is. Of two with the same keys the last counts, as it does for npm."""
        found: dict[Keys, Literal] = {}
        keys: list[str] = []
        line, seen, line_start = 1, 0, 0
        for token in _TOKEN.finditer(self.text):
            if token[0] in "{[":
                keys.append("")
            elif token[0] in "}]":
                keys.pop()
            elif token[2]:
                keys[-1] = json.loads(token[1])
            else:
                line += self.text.count("\n", seen, token.start())
                line_start = self.text.rfind("\n", seen, token.start()) + 1 or line_start
                seen = token.start()
                found[tuple(keys)] = Literal(line, seen + 1 - line_start, token[1][1:-1])
        return found
