"""pnpm-lock.yaml, versions 5 to 9."""

import re
from collections.abc import Sequence

from ..manifests import SECTIONS
from ..shapes import table, yaml
from ..specifiers import Specifier
from .lock import Lock, edges, locked, peers, resolved, unknown

_VERSION = r"(\d+\.\d+\.\d+[0-9A-Za-z.+-]*)(?:[(_].*)?"
_REFERENCE = re.compile(rf"(?:(?:[\w.+-]*/)??((?:@[^/@]+/)?[^/@:]+)[@/])??{_VERSION}")
"""`1.0.0`, `name@1.0.0`, `/name@1.0.0` or `/name/1.0.0`, with its peers after it."""


def parse(text: str) -> Lock:
    data = yaml(text)
    version = unknown(data.get("lockfileVersion"), (5, 5.1, 5.2, 5.3, 5.4, 6, 6.0, 6.1, 7.0, 9, 9.0))
    importers = table(data, "importers") or {".": data}

    def find(folder: str, key: str, texts: Sequence[str]) -> Specifier | None:
        for section in SECTIONS:
            if entry := table(importers, folder, section).get(key):
                return _identify(key, str(entry.get("version") if isinstance(entry, dict) else entry))
        return None

    facts = table(data, "packages")
    packages = (
        locked(_identify("", key), edges(entry), peers(facts.get(key.partition("(")[0]) or table(entry)))
        for key, entry in (table(data, "snapshots") or facts).items()
    )
    return Lock(find, packages, version)


def _identify(key: str, reference: str) -> Specifier:
    if match := _REFERENCE.fullmatch(reference):
        return Specifier(match[1] or key, match[2])
    if reference.startswith("link:"):
        return Specifier(key, elsewhere="a workspace member")
    return resolved(key, reference)
