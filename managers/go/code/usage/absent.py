"""Finds the Go code that is built with a module, and that is not among the repo's files."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from depbump.records.errors import Unreadable

from ....common.paths import upwards
from ...versions import owner
from .codebase import Codebase

_IGNORED_CODE = re.compile(r"(?m)^(?![#!])(?:\S*/)?(?!_|\*\.cgo\d)[^\s/]+\.go(?=\s*$)")
"""The usual templates also list what cgo and `go test` once left behind, which is never built."""


def absent_code(code: Codebase, root: str) -> Iterator[str]:
    """Yield the missing folders of the build, the packages with no files, and the code that git ignores."""
    files, manifest = code.files, posixpath.join(root, "go.mod")
    yield from (posixpath.dirname(one) for one in code.built_with(manifest) if one not in files.names)
    module, required = code.module_path(manifest), code.declared(root).requires
    for path, importers in code.importers(root).items():
        is_own = owner(path, {*code.roots(), *required}) == module
        if (
            is_own
            and path not in code.folders(root)
            and any("testdata/" not in one.path for _, one in importers)
        ):
            yield path
    for name in files.names:
        folder, last = posixpath.split(name)
        if last == ".gitignore" and (folder in upwards(root) or root in upwards(folder)):
            with suppress(Unreadable):
                yield from (f"{pattern} in {name}" for pattern in _IGNORED_CODE.findall(files.text(name)))
