"""Tells the repo's own files from what is installed, vendored or generated.

A name alone decides only where a tool reserves it. People call their own folders `vendor`, `build` or
`third_party` too, so those are judged by what they hold.
"""

import os
import re
from collections.abc import Collection, Iterator

from depbump.records.errors import Unreadable
from depbump.system.files import Files

RESERVED = frozenset(
    ".git .hg .svn .depbump bower_components jspm_packages .yarn .pnpm-store .next .nuxt .svelte-kit"
    " site-packages __pycache__ __pypackages__ .tox .nox .eggs .mypy_cache .pytest_cache".split()
)
MARKS = "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".bower.json"
"""What an environment, a build cache or an installed component holds, whatever its name."""

_VENDOR = r"(?:^|/)(?:_?vendor(?:ed|s)?|(?:third|3rd)[-_]?party)/"
_FOREIGN_FOLDER = [
    re.compile(pattern)
    for pattern in (
        r"(.+/)(?:conda-meta/|(?:CACHEDIR\.TAG|\.bower\.json|\.cargo-checksum\.json)$)",
        # The lists that `go mod vendor` and Composer leave.
        rf"(.*{_VENDOR})(?:modules\.txt|composer/installed\.json)$",
        r"((?:.*/)?node_modules/(?:@[^/]+/)?[^/]+/)package\.json$",
    )
]
_COPY = re.compile(
    rf"(.*{_VENDOR})vendor\.txt$"
    rf"|(.*{_VENDOR}.+/)(?i:licen[cs]e|copying)(?:[-.][A-Z0-9.-]+)?(?:\.md|\.txt|\.rst)?$"
)
"""A copy of someone else's project comes with its licence, or with the list that `vendoring` leaves."""
_MAY_MARK = re.compile(r"conda-meta|CACHEDIR|\.bower|\.cargo-|endor|party|node_modules")
_PROJECT_FILE = ".py", ".toml", ".txt"


def is_installed(path: str) -> bool:
    """Return whether this folder on disk is certainly not the repo's own, so that a walk can skip it."""
    parent, name = os.path.split(path)
    if name in RESERVED:
        return True
    if not os.path.isdir(path):
        return False
    if name == "node_modules":  # with no manifest beside it, it may be a way to import the repo's own code
        return os.path.basename(parent) != "src" or os.path.exists(f"{parent}/package.json")
    if name == "vendor" and os.path.exists(f"{path}/modules.txt"):
        return True
    marks = [mark for mark in MARKS if os.path.exists(f"{path}/{mark}")]
    if marks == ["pyvenv.cfg"]:  # people make an environment right in a project's folder
        return not any(entry.endswith(_PROJECT_FILE) for entry in os.listdir(path))
    return bool(marks)


def own_files(names: Collection[str], files: Files) -> list[str]:
    """Return the `names` that are the repo's own, judging only by them and by the contents of `files`."""
    foreign = {*_foreign_folders(names), *_installed_by_pip(names, files)}
    verdicts = {"": False}

    def is_foreign(folder: str) -> bool:
        if folder not in verdicts:
            parts = folder.split("/")
            verdicts[folder] = (
                not RESERVED.isdisjoint(parts)
                or any(f"{'/'.join(parts[:end])}/" in foreign for end in range(1, len(parts) + 1))
                or ("node_modules" in parts and "/src/node_modules/" not in f"/{folder}/")
            )
        return verdicts[folder]

    return [name for name in names if name not in foreign and not is_foreign(name.rpartition("/")[0])]


def copied_projects(names: Collection[str]) -> tuple[str, ...]:
    """Return the folders that hold copies of other projects.

    Their manifests install nothing, but their code runs against the repo's packages, so it is the repo's own.
    """
    found = filter(None, map(_COPY.match, filter(_MAY_MARK.search, names)))
    return tuple({one[1] or one[2] for one in found})


def _foreign_folders(names: Collection[str]) -> Iterator[str]:
    for name in filter(_MAY_MARK.search, names):
        yield from (found[1] for pattern in _FOREIGN_FOLDER if (found := pattern.match(name)))
    environments = {name.removesuffix("pyvenv.cfg") for name in names if name.endswith("/pyvenv.cfg")}
    if environments:
        yield from environments - {f"{os.path.dirname(one)}/" for one in names if one.endswith(_PROJECT_FILE)}


def _installed_by_pip(names: Collection[str], files: Files) -> Iterator[str]:
    """Yield the files that `pip install --target` put among the repo's own, as its records list them."""
    for name in names:
        if name.endswith(".dist-info/RECORD") and "site-packages/" not in name:
            folder = name[: name.rfind("/", 0, name.rfind("/")) + 1]
            try:
                rows = files.text(name).splitlines()
            except Unreadable:
                continue
            yield from (folder + row.rsplit(",", 2)[0].strip('"') for row in rows)
