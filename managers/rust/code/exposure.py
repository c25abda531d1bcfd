"""Whether a crate's public API is made of another crate's types."""

import re
from collections.abc import Iterator

from depbump.records.errors import Unreadable
from depbump.system.archives import Archive

from ...common.syntax import child, text
from ..manifest import Manifest, identifier
from .model.crates import Crate, Sources
from .model.items import Item, Scope
from .model.modules import modules_mentioning


def exposes(archive: Archive, package: str) -> bool:
    try:
        manifest = Manifest(archive, "Cargo.toml")
    except Unreadable:
        return False
    crate = Crate(Sources(archive), manifest, manifest.beside(manifest.lib.path), set())
    keys = {identifier(key) for key, source in manifest.requirements if (source.package or key) == package}
    return any(_shows(scope, key) for key in keys for scope in modules_mentioning(crate, key, True))


def _shows(scope: Scope, key: str) -> bool:
    uses = [use for uses in scope.imports.values() for use in uses if key in use.path[:2]]
    if any(use.public and not _is_hidden(use.attributes) for use in uses):
        return True
    imported = [use.name for use in uses if use.name not in ("*", "_", key)]
    pattern = re.compile(
        r"(?<![\w:])(?:" + "|".join([f"(?:::)?{key}::", *(rf"{name}\b" for name in imported)]) + ")"
    )
    return any(map(pattern.search, _headers(scope)))


def _headers(scope: Scope) -> Iterator[str]:
    public = [
        item for items in scope.items.values() for item in items if item.public and item.kind != "macro"
    ]
    for item in public + [impl for impl in scope.impls if _is_for_public(impl)]:
        trait = child(item.node, "trait")
        if not _is_hidden(item.attributes) and not text(trait).startswith("From<"):  # `?` needs those inside
            yield _header(item)
            yield from (_header(member) for member in item.members if member.public and not trait)


def _is_for_public(impl: Item) -> bool:
    name = text(child(impl.node, "type")).partition("<")[0]
    return all(item.public for item in impl.scope.items.get(name, []))


def _is_hidden(attributes: list[str]) -> bool:
    return "doc(hidden)" in attributes


def _header(item: Item) -> str:
    value = child(item.node, "value")
    return item.head.rpartition(text(value))[0] if value else item.head
