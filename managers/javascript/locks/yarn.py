"""yarn.lock: Yarn 1's own format, and the YAML of later versions."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

from depbump.records.project import Locked

from ...common.shapes import Table, string, table, yaml
from .. import specifiers
from ..specifiers import Specifier
from .lock import Lock, edges, locked, peers, resolved, unknown

_FIELD = re.compile(r'("[^"]*"|[^\s:"]+):?\s*(.*)')


def is_berry_lock(text: str) -> bool:
    """Return whether Yarn 2 or later wrote this lock."""
    return "__metadata:" in text[:2000]


def parse(text: str) -> Lock:
    berry = is_berry_lock(text)
    entries = yaml(text) if berry else _classic(text)
    if berry:
        version = unknown(table(entries.pop("__metadata")).get("version"), range(4, 11))
    else:
        stated = re.search(r"# yarn lockfile v(\d+)", text[:2000])
        version = unknown(stated[1] if stated else 1, [1])
    identify = _identify_berry if berry else _identify_classic
    found = {heading: identify(heading, entry) for heading, entry in entries.items()}
    index = {one.partition("::")[0]: found[heading] for heading in entries for one in descriptors(heading)}

    def find(folder: str, key: str, texts: Sequence[str]) -> Specifier | None:
        # Yarn 1 lets a direct dependency keep its own range, whatever `resolutions` say.
        ordered = texts if berry else texts[::-1]
        names = (f"{key}@{protocol}{text}" for text in ordered for protocol in ("", "npm:"))
        return next((index[name] for name in names if name in index), None)

    package = _berry_package if berry else _classic_package
    return Lock(find, (package(found[heading], entry) for heading, entry in entries.items()), version)


def _classic_package(found: Specifier, entry: Table) -> Locked | None:
    return locked(found, edges(entry), None, entry.get("resolved"), entry.get("integrity"))


def _berry_package(found: Specifier, entry: Table) -> Locked | None:
    """Return an entry as a record. Its checksum is that of Yarn's own zip, which no registry knows."""
    archive = re.search(r"__archiveUrl=([^&]+)", entry["resolution"])
    package = locked(found, edges(entry), peers(entry), archive and unquote(archive[1]), "")
    cache_format, _, checksum = string(entry.get("checksum")).rpartition("/")
    if package and checksum:
        package.hashes = [f"yarn{cache_format}:{checksum}"]
    return package


def descriptors(heading: str) -> list[str]:
    return [part.strip().strip('"') for part in heading.split(",")]


def _classic(text: str) -> dict[str, Table]:
    entries: dict[str, Table] = {}
    entry: Table | None = None
    inner: Table = {}
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if not content or content.startswith("#"):
            continue
        if not line[0].isspace() and content.endswith(":"):
            entry = entries[content[:-1]] = {}
        elif (
            entry is None
            or not line[0].isspace()
            or content.count('"') % 2
            or not (field := _FIELD.match(content))
        ):
            raise ValueError(f"line {number} is not part of an entry")
        elif line.startswith("    "):
            inner[field[1].strip('"')] = field[2].strip('"')
        elif field[2]:
            entry[field[1].strip('"')] = field[2].strip('"')
        else:
            inner = entry[field[1].strip('"')] = {}
    return entries


def _identify_classic(heading: str, entry: Table) -> Specifier:
    if "version" not in entry:
        raise ValueError(f"{heading} has no version")
    wanted = specifiers.parse(*specifiers.split(descriptors(heading)[0]))
    return wanted if wanted.elsewhere else resolved(wanted.name, entry["version"])


def _identify_berry(heading: str, entry: Table) -> Specifier:
    if not (resolution := string(table(entry).get("resolution"))):
        raise ValueError(f"{heading} has no resolution")
    name, reference = specifiers.split(resolution.partition("::")[0])
    return resolved(name, reference)
