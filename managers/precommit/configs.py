"""A .pre-commit-config.yaml: its repositories, their hooks, and the packages that those are given."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from depbump.system.files import Files

from ..common import located_yaml
from ..common.git.refs import Ref
from ..common.located_yaml import Text, items
from ..common.positions import Lines
from ..common.shapes import string, table

_REQUIREMENTS = {
    "pypi": re.compile(r"([A-Za-z0-9][\w.-]*) ?(?:\[[\w, .-]*\])? ?== ?(\d[\w.!+]*)(?: ?;.*)?"),
    "npm": re.compile(r"((?:@[\w.-]+/)?[\w.-]+)@(\d+\.\d+\.\d+(?:-[\w.-]+)?)"),
    "cargo": re.compile(r"(?:cli:)?([\w-]+):(\d+\.\d+\.\d+[\w.+-]*)"),
}
"""Each language's way to name one exact version. No two of them read the same text."""
_ADDRESS = re.compile(
    r"(?:(https?)://|(?:ssh|git)://|(?=[\w.-]+@))(?:[^/@]*@)?([\w.-]+)(:\d+(?=/))?[:/]([\w./~+-]+)"
)


class Repository(NamedTuple):
    written: str
    ref: Ref | None
    """None for the repo's own hooks, and for an address that is not on a server."""
    hooks: list[dict[str, Any]]


class Extra(NamedTuple):
    """An entry of `additional_dependencies`."""

    written: Text
    hook: dict[str, Any]
    ecosystem: str = ""
    """Empty unless it names one exact version."""
    name: str = ""
    version: str = ""
    offset: int = 0
    """Of its version."""


class Config:
    def __init__(self, files: Files, path: str) -> None:
        self.path, self.lines = path, Lines(files.text(path))
        data: Any = files.parse(path, located_yaml.parse)
        self.repositories = [self._repository(table(entry)) for entry in items(data.get("repos"))]

    @property
    def refs(self) -> list[Ref]:
        return [repository.ref for repository in self.repositories if repository.ref]

    def _repository(self, entry: dict[str, Any]) -> Repository:
        written, rev, ref = string(entry.get("repo")), entry.get("rev"), None
        if isinstance(rev, Text) and address(written):
            name = re.sub(r"(?<=://)[^/@]*@", "", written) if written.startswith("http") else written
            ref = Ref.at_end_of(str(name), str(rev), rev, self.lines.text)
        hooks = [hook for hook in map(table, items(entry.get("hooks"))) if isinstance(hook.get("id"), Text)]
        return Repository(written, ref, hooks)

    def extras(self) -> Iterator[Extra]:
        for hook in (hook for repository in self.repositories for hook in repository.hooks):
            for written in items(hook.get("additional_dependencies")):
                if isinstance(written, Text) and not written.startswith("-"):
                    yield _extra(written, hook)


def _extra(written: Text, hook: dict[str, Any]) -> Extra:
    for ecosystem, pattern in _REQUIREMENTS.items():
        if found := pattern.fullmatch(written):
            return Extra(written, hook, ecosystem, found[1], found[2], written.offset + found.start(2))
    return Extra(written, hook)


def address(repository: str) -> str | None:
    """Return the http(s) address of a repository. One that is written for SSH is asked over https."""
    found = _ADDRESS.fullmatch(repository)
    if not found or ".." in found[4].split("/"):
        return None
    port = found[3] or "" if found[1] else ""
    return f"{found[1] or 'https'}://{found[2].lower()}{port}/{found[4].strip('/').removesuffix('.git')}"


def tool(repository: str) -> str:
    """Return the name of the package that a repository of hooks seems to run, such as `ruff`."""
    name = (address(repository) or "").rpartition("/")[2].lower()
    return re.sub(r"^(mirrors?|pre-?commit)-|-pre-?commit(-mirror|-hooks?)?$|-mirror$", "", name)
