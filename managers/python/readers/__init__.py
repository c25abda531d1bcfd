"""Finds Python's manifests, and reads each together with its lock."""

import contextlib
import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from depbump.records.errors import Unreadable
from depbump.records.project import Problem, Project, Skipped
from depbump.system.files import Files

from ..versions import pep440, pin
from .manifests import ManifestIndex, kind
from .projects import Projects
from .requirements import may_pin_oldest, says_oldest


def read(files: Files, candidates: Sequence[str]) -> Iterator[Project | Problem]:
    candidates = [path for path in candidates if "{{" not in path]  # a template of a project is none yet
    manifests = ManifestIndex(files, candidates)
    projects = Projects(manifests)
    scripts = [path for path in candidates if kind(path) == "script" and _has_metadata(files, path)]
    yield from manifests.pip.problems
    for path in *manifests.named, *scripts, *manifests.pip.manifests:
        try:
            manifest = manifests.manifest(path)
            yield from manifest.problems
            if manifest.requirements and _pins_oldest(manifests, path):
                reason = "the file pins the oldest versions on purpose"
                skipped = [Skipped(one.name, path, reason) for one in manifest.requirements]
                yield Project(ecosystem="pypi", manager="pip", manifest=path, root=path, skipped=skipped)
            elif manifest.requirements:
                yield from projects.read(manifest)
        except Unreadable as error:
            yield Problem(error.path, error.reason)
    for path in manifests.pip.passed_over:
        notice = f"{path} was not read, as its name says that it is not for pip. Rename it, or exclude it."
        yield Project(ecosystem="pypi", manager="pip", manifest=path, root=path, notices=[notice])
    declaring = {posixpath.dirname(path) for path in (*manifests.named, *manifests.pip.manifests)}
    for path in manifests.pylocks:
        if posixpath.dirname(path) not in declaring:
            notice = f"{path} has no manifest beside it, so it is unknown which of its packages are direct."
            yield Project(
                ecosystem="pypi",
                manager="pylock",
                manifest=path,
                root=posixpath.dirname(path),
                notices=[notice],
            )


def _pins_oldest(manifests: ManifestIndex, path: str) -> bool:
    """Return whether a file pins the oldest versions on purpose.

    One named `min` does so if it pins a package at another manifest's floor, or below another's pin.
    """
    if says_oldest(path) or not may_pin_oldest(path):
        return says_oldest(path)
    pins = {one.name: pep440(pin(one.range) or "") for one in manifests.manifest(path).requirements}
    for other in filterfalse(may_pin_oldest, (*manifests.named, *manifests.pip.all)):
        with contextlib.suppress(Unreadable):  # it is reported in its turn
            for one in manifests.manifest(other).requirements:
                low = re.search(r"(?:==|>=|~=|[~^])\s*(\d[\w.]*)", one.range)
                ours, theirs = pins.get(one.name), pep440(low[1].rstrip(".") if low else "")
                if ours and theirs and (ours < theirs or (ours == theirs and not pin(one.range))):
                    return True
    return False


def _has_metadata(files: Files, path: str) -> bool:
    try:
        data = files.read(path)
    except Unreadable:
        return False  # source that cannot be read is the assessor's to report
    return b"# /// script" in data or (b"\0" in data[:4] and "# /// script" in files.text(path))
