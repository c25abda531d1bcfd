"""Pipenv's Pipfile."""

from .. import requirement
from ..requirement import Requirement
from .pyproject import elsewhere
from .records import Manifest
from .toml import Document

NOT_PACKAGES = "source", "requires", "scripts", "pipenv", "pipfile"
SECTIONS = {"packages": "default", "dev-packages": "develop"}
"""The lock's names for the two built-in categories."""


def read_pipfile(path: str, document: Document) -> Manifest:
    manifest = Manifest(path=path, manager="pipenv")
    for key in "python_version", "python_full_version":
        if version := document.string("requires", key):
            manifest.runtime, manifest.runtime_key = (
                f"=={version}.*" if version[0].isdigit() else version,
                key,
            )
    for category in document.data:
        for name in document.table(category) if category not in NOT_PACKAGES else ():
            manifest.requirements += _entry(manifest, document, category, name)
    return manifest


def _entry(manifest: Manifest, document: Document, category: str, name: str) -> list[Requirement]:
    details = {} if isinstance(document.get(category, name), str) else document.table(category, name)
    key = (category, name, "version") if "version" in details else (category, name)
    range = document.string(*key).strip() if isinstance(document.get(*key), str) else ""
    text = name + ("" if range == "*" else f"=={range}" if range[:1].isdigit() else range)
    found = manifest.parse(text, document.span(*key), category, category != "packages")
    markers = [details.get("markers")]
    markers += [
        f"{key} {details[key]}" for key in ("python_version", "python_full_version") if key in details
    ]
    for one in found:
        one.notation, one.extras = "range", list(map(str, details.get("extras", [])))
        one.marker = " and ".join(f"({marker})" for marker in markers if marker)
        one.source = "" if details.get("index") == "pypi" else str(details.get("index", ""))
        one.elsewhere = requirement.kind_of(details["file"]) if "file" in details else elsewhere(details)
    return found
