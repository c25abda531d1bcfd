"""pyproject.toml: the standard tables, and those of uv, Poetry and PDM. Also a script's inline metadata."""

import re
from collections.abc import Iterator
from typing import Any

from ...common.paths import beside
from .. import poetry
from ..requirement import Requirement
from ..versions import canonical
from .records import Manifest
from .toml import Document, Key

DEV_NAME = re.compile(r"(?<![a-z])(dev|develop|development|test(s|ing)?|docs?|lint|typing|ci)(?![a-z])", re.I)
_PLACES = {"git": "git", "url": "URL", "workspace": "workspace", "path": "path", "file": "path"}
_SCRIPT = re.compile(r"^# /// script[ \t]*\n((?:#(?! /// script)(?:[ \t].*)?\n)+?)# ///[ \t]*$", re.MULTILINE)


def elsewhere(table: dict[str, Any]) -> str:
    return next((f"a {kind} dependency" for key, kind in _PLACES.items() if table.get(key)), "")


def read_pyproject(path: str, document: Document) -> Manifest:
    tools = document.table("tool")
    manifest = Manifest(
        path=path,
        manager=next((tool for tool in ("poetry", "uv", "pdm") if tool in tools), "pip"),
        name=canonical(document.string("project", "name") or document.string("tool", "poetry", "name")),
        runtime=document.string("project", "requires-python") or None,
        runtime_key="requires-python",
    )
    for key, group, dev in _arrays(document):
        for text, span in document.strings(*key):
            manifest.requirements += manifest.parse(text, span, group, dev)
    _add_poetry(manifest, document)
    add_uv(manifest, document)
    dynamic = document.table("tool", "setuptools", "dynamic")
    for table in dynamic.get("dependencies", {}), *dynamic.get("optional-dependencies", {}).values():
        names = table.get("file", [])
        manifest.includes += [beside(path, name) for name in ([names] if isinstance(names, str) else names)]
    return manifest


def _arrays(document: Document) -> Iterator[tuple[tuple[str, ...], str, bool]]:
    yield ("project", "dependencies"), "", False
    for extra in document.table("project", "optional-dependencies"):
        yield ("project", "optional-dependencies", extra), extra, bool(DEV_NAME.search(extra))
    for table in ("dependency-groups",), ("tool", "pdm", "dev-dependencies"):
        for group in document.table(*table):
            yield (*table, group), group, True
    yield ("tool", "uv", "dev-dependencies"), "dev", True


def add_uv(manifest: Manifest, document: Document) -> None:
    """Add uv's constraints and sources of this document. Those that the manifest already has stay."""
    for key in "constraint-dependencies", "override-dependencies":
        for text, span in document.strings("tool", "uv", key):
            manifest.constraints += manifest.parse(text, span)
    add_sources(manifest, document)


def add_sources(manifest: Manifest, document: Document) -> None:
    sources = {canonical(name): value for name, value in document.table("tool", "uv", "sources").items()}
    for one in manifest.requirements:
        if one.name in sources and not (one.source or one.elsewhere):
            choices = sources[one.name] if isinstance(sources[one.name], list) else [sources[one.name]]
            one.source = next((str(choice["index"]) for choice in choices if "index" in choice), "")
            one.elsewhere = "" if one.source else next(map(elsewhere, choices), "")


def _add_poetry(manifest: Manifest, document: Document) -> None:
    main = "tool", "poetry", "dependencies"
    if not manifest.runtime and (python := document.string(*main, "python")):
        manifest.runtime, manifest.runtime_key = poetry.to_range(python) or None, "python"
    declared = list(_poetry_table(manifest.path, document, main, ""))
    if document.get("project", "dependencies") is None:
        manifest.requirements += declared
    else:  # beside the standard table, Poetry's own only adds detail
        manifest.constraints += declared
        details = {detail.name: detail for detail in declared}
        for one in manifest.requirements:
            if detail := details.get(one.name):
                one.source, one.elsewhere = detail.source, one.elsewhere or detail.elsewhere
    manifest.requirements += _poetry_table(
        manifest.path, document, ("tool", "poetry", "dev-dependencies"), "dev"
    )
    for group in document.table("tool", "poetry", "group"):
        key = "tool", "poetry", "group", group, "dependencies"
        manifest.requirements += _poetry_table(manifest.path, document, key, group)


def _poetry_table(path: str, document: Document, table: Key, group: str) -> Iterator[Requirement]:
    for name, value in document.table(*table).items():
        keys = [(*table, name, n) for n in range(len(value))] if isinstance(value, list) else [(*table, name)]
        for key in keys if name.lower() != "python" else []:
            details = {} if isinstance(document.get(*key), str) else document.table(*key)
            version = (*key, "version") if "version" in details else key
            markers = [details.get("markers"), poetry.to_marker(details.get("python", ""))]
            source = details.get("source", "")
            yield Requirement(
                name=canonical(name),
                range=poetry.to_range(
                    details.get("version", "") if details or not value else document.string(*key)
                ),
                extras=[canonical(extra) for extra in details.get("extras", [])],
                marker=" and ".join(f"({marker})" for marker in markers if marker),
                elsewhere=elsewhere(details),
                source="" if source.lower() == "pypi" else source,
                path=path,
                span=document.span(*version),
                notation="poetry",
                group=group,
                dev=group not in ("", "main"),
            )


def script_document(text: str) -> Document | None:
    """Return the block of PEP 723. All around it becomes blank, so that places stay those of the script."""
    for block in _SCRIPT.finditer(text):
        before = text[: block.start(1)]
        if not before.count('"""') % 2 and not before.count("'''") % 2:  # else it is an example in a string
            return Document(re.sub(r"[^\n]", " ", before) + re.sub(r"(?m)^#", " ", block[1]))
    return None


def read_script(path: str, document: Document) -> Manifest:
    runtime = document.string("requires-python") or None
    manifest = Manifest(path=path, manager="script", runtime=runtime, runtime_key="requires-python")
    for text, span in document.strings("dependencies"):
        manifest.requirements += manifest.parse(text, span)
    add_uv(manifest, document)
    return manifest
