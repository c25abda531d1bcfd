"""pnpm-lock.yaml, versions 5 to 9."""

import re
from collections.abc import Sequence

from depbump.records.project import Locked

from ...common.shapes import Table, table, yaml
from ..manifests import SECTIONS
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
    graph = table(data, "snapshots") if str(data["lockfileVersion"])[0] in "79" else facts

    def package(key: str, entry: Table) -> Locked | None:
        own = facts.get(key.partition("(")[0]) or entry
        archive = table(own, "resolution")
        # Before version 9, the key of a package from another registry starts with that registry's host.
        elsewhere = re.match(r"([\w-]+[.+][\w.+-]+)/(?!\d+\.\d+\.\d)", key)
        address = archive.get("tarball") or archive.get("registry")
        address = address or (elsewhere and f"https://{elsewhere[1].replace('+', ':')}")
        return locked(_identify("", key), edges(entry), peers(own), address, archive.get("integrity"))

    lock = Lock(find, (package(key, entry) for key, entry in graph.items()), version)
    # YAML that is cut short is still YAML.
    held = {(package.name, package.version) for package in lock.packages}
    for folder, importer in importers.items():
        for key in (key for section in SECTIONS for key in table(importer, section)):
            found = find(folder, key, ())
            if found and found.pin and (found.name, found.pin) not in held and not version:
                raise ValueError(f"it has no entry for {found.name} {found.pin}")
    return lock


def _identify(key: str, reference: str) -> Specifier:
    if match := _REFERENCE.fullmatch(reference):
        return Specifier(match[1] or key, match[2])
    if reference.startswith("link:"):
        return Specifier(key, elsewhere="a workspace member")
    return resolved(key, reference)
