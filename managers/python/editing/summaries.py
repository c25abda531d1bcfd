"""What each of Python's locks holds besides its versions."""

import json
from typing import Any

from depbump.api.editing import LockSummary
from depbump.system import formats
from depbump.system.console import without_logins

from ..readers.manifests import ManifestIndex

_INDEX_OPTIONS = "--index-url", "--extra-index-url", "--find-links", "--no-binary", "--only-binary"


def summarize(manifests: ManifestIndex, path: str) -> LockSummary:
    if path in manifests.pip.all:
        file = manifests.pip.all[path]
        traits = ["pins with hashes" if file.hashed else "plain pins"]
        traits += [f"for Python {file.python}"] if file.python else []
        # Addresses may hold secrets, so only the options' names are told.
        options = {f"`{name}`" for name, _ in file.options if name in _INDEX_OPTIONS}
        return LockSummary(format=" ".join(traits), overrides=options)
    if path.endswith("Pipfile.lock"):
        return LockSummary(
            format=f"version {manifests.files.parse(path, json.loads)['_meta'].get('pipfile-spec')}"
        )
    data = manifests.files.parse(path, formats.toml)
    metadata, manifest = data.get("metadata", {}), data.get("manifest", {})
    if "lock_version" in metadata:  # PDM
        traits = [f"version {metadata['lock_version'].partition('.')[0]}"]
        traits += [f"with the groups {', '.join(sorted(metadata['groups']))}"] if "groups" in metadata else []
        settings = {"lock version": metadata["lock_version"], "strategy": _text(metadata.get("strategy", ""))}
        return LockSummary(format=" ".join(traits), settings=settings)
    version = data.get("version") or data.get("lock-version") or metadata.get("lock-version")
    forced = [*manifest.get("overrides", []), *manifest.get("constraints", [])]
    settings = {key: data[key] for key in ("revision", "requires-python") if key in data} | data.get(
        "options", {}
    )
    return LockSummary(
        format=f"version {version}",
        overrides={one["name"] for one in forced if "name" in one},
        settings={key: _text(value) for key, value in settings.items()},
    )


def _text(value: Any) -> str:
    return without_logins(", ".join(map(str, value)) if isinstance(value, list) else str(value))
