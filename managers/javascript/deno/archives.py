"""A JSR package's files, laid out like an npm package so that JavaScript's analyser can read them.

JSR holds TypeScript. Each `a.ts` appears as `a.js`, which is that file without its types, and as `a.d.ts`.
"""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from urllib.parse import quote

from msgspec import Struct

from depbump.api.context import Context
from depbump.records.errors import Refused, Unreadable
from depbump.system.archives import Archive
from depbump.system.cache import digest
from depbump.system.files import decode
from depbump.system.net.http import Endpoint, Request
from depbump.system.workers import once, parallel

LARGEST_FILE = 20 << 20
READ_AHEAD = 200
"""Imports are followed one by one, each a round trip. A package with no more modules is fetched at once."""
_TYPED = re.compile(r"(?<!\.d)\.(m?ts|tsx)$")
_TEST = re.compile(r"[._](test|bench)\.\w+$")
_OWN_MODULE = re.compile(r"""(["']\.\.?/[^"'\n]*?)(?<!\.d)\.(?:m?ts|tsx)(?=["'])""")


class Manifest(Struct):
    files: dict[str, tuple[int, str]]
    """The size and the checksum of each."""
    exports: dict[str, str]


class JsrArchive(Archive):
    def __init__(
        self, context: Context, endpoint: Endpoint, url: str, label: str, manifest: Manifest
    ) -> None:
        self.context, self.endpoint, self.url, self.manifest = context, endpoint, url, manifest
        self.label, self.key = label, digest(manifest)

    @cached_property
    def _sources(self) -> dict[str, str]:
        """The published file behind each name."""
        published = self.manifest.files
        typed = {
            _TYPED.sub(ending, path): path
            for path in filter(_TYPED.search, published)
            for ending in (".js", ".d.ts")
        }
        return typed | {path: path for path in published if not _TYPED.search(path)} | {"package.json": ""}

    @property
    def names(self) -> Collection[str]:
        return self._sources

    @once
    def read(self, name: str) -> bytes:
        if name not in self:
            return super().read(name)
        if not (source := self._sources[name]):
            exports = {key: _TYPED.sub(".js", path) for key, path in self.manifest.exports.items()}
            return json.dumps({"type": "module", "exports": exports}, indent=1).encode()
        if name.endswith(".js"):
            self._read_ahead()
        if source == name and not name.endswith(".js"):
            return self._fetch(source)
        text = _OWN_MODULE.sub(r"\1.js", decode(self._fetch(source)))
        if source == name or name.endswith(".d.ts"):
            return text.encode()
        from .erasure import without_types  # loads the grammar

        return without_types(text, is_jsx=source.endswith("x"))

    def checksum(self, name: str) -> tuple[int, int]:
        size, checksum = self.manifest.files.get(self._sources[name]) or (0, digest(self.manifest.exports))
        return size, int(digest(checksum)[:15], 16)

    def prefetch(self, names: Iterable[str]) -> None:
        parallel(self._fetch, {source for name in names if (source := self._sources.get(name))}, 16)

    def cite(self, name: str, line: int = 0) -> str:
        return super().cite(self._sources.get(name, name) or "its exports", line)

    @once
    def _read_ahead(self) -> None:
        if (
            len(modules := [name for name in self.names if name.endswith(".js") and not _TEST.search(name)])
            <= READ_AHEAD
        ):
            self.prefetch(modules)

    @once
    def _fetch(self, path: str) -> bytes:
        size, checksum = self.manifest.files[path]
        if size > LARGEST_FILE or ".." in path.split("/"):
            raise Unreadable(self.cite(path), "is too large, or lies outside its package")
        if (data := self.context.cache.read("archives", checksum)) is None:
            request = Request(f"{self.url}/{quote(path)}", self.endpoint, limit=LARGEST_FILE)
            data = self.context.http.send(request).check().body
            if f"sha256-{hashlib.sha256(data).hexdigest()}" != checksum:
                raise Refused(f"{self.cite(path)} does not match the hash that its registry gives")
            self.context.cache.write("archives", checksum, data)
        return data
