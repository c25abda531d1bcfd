"""A weekly branch, written through the API, so that git never sees the token."""

import re
from base64 import b64encode
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from msgspec import Struct

from depbump.records.errors import DepbumpError, Unreachable
from depbump.system.cache import digest

from .api import Absent, Api, Pointer

_SEAL = re.compile(r"^Depbump-Seal: (\w+) (\w+)\s*\Z", re.MULTILINE)


class Moved(DepbumpError):
    """Somebody pushed to the branch while it was being updated."""


class File(NamedTuple):
    path: str
    """From the top of the repository."""
    mode: str
    data: bytes | None
    """None removes it."""


class NewCommit(NamedTuple):
    message: str
    files: list[File]


class Ref(Struct):
    object: Pointer


class Commit(Struct):
    message: str
    tree: Pointer
    parents: list[Pointer]


def tip(api: Api, name: str) -> str | None:
    try:
        return api.get(f"git/ref/heads/{quote(name)}", Ref).object.sha
    except Absent:
        return None


class Branch:
    """A branch of our commits. The last one's message seals its tree and parent against any change."""

    def __init__(self, api: Api, name: str) -> None:
        self.api, self.name = api, name
        self.head = tip(api, name)

    @cached_property
    def contents(self) -> str | None:
        """The digest of the files that our commits change; None if the head is not ours."""
        if self.head:
            commit = self.api.get(f"git/commits/{self.head}", Commit)
            expected = _seal(commit.tree.sha, [parent.sha for parent in commit.parents])
            if (seal := _SEAL.search(commit.message)) and seal[1] == expected:
                return seal[2]
        return None

    def put(self, base: str, commits: list[NewCommit], *, afresh: bool) -> None:
        """Make the branch these commits on `base`.

        Unless `afresh`, a branch that already makes the same changes stays on its older base.
        """
        contents = digest([commit.files for commit in commits])[:16]
        if contents == self.contents and not afresh:
            return
        parent, tree = base, self.api.get(f"git/commits/{base}", Commit).tree.sha
        for number, (message, files) in enumerate(commits, 1):
            entries = [
                {"path": one.path, "mode": one.mode, "type": "blob"} | self._blob(one.data) for one in files
            ]
            tree = self.api.write("POST", "git/trees", Pointer, base_tree=tree, tree=entries).sha
            if number == len(commits):
                message += f"\n\nDepbump-Seal: {_seal(tree, [parent])} {contents}\n"
            parent = self.api.write(
                "POST", "git/commits", Pointer, message=message, tree=tree, parents=[parent]
            ).sha
        try:
            self._point_to(parent)
        except Unreachable:
            if tip(self.api, self.name) in (self.head, parent):
                raise
            raise Moved from None
        self.head = parent

    def _blob(self, data: bytes | None) -> dict[str, str | None]:
        """Return a tree entry's contents. Small text goes with the tree, as GitHub limits writes."""
        if data is None:
            return {"sha": None}
        if data.isascii() and b"\0" not in data and len(data) < 1 << 18:
            return {"content": data.decode()}
        encoded = b64encode(data).decode()
        return {"sha": self.api.write("POST", "git/blobs", Pointer, content=encoded, encoding="base64").sha}

    def _point_to(self, commit: str) -> None:
        name = f"refs/heads/{self.name}"
        if self.head:  # only GraphQL can force a ref on condition that it has not moved
            update = {"name": name, "beforeOid": self.head, "afterOid": commit, "force": True}
            self.api.mutate("updateRefs", repositoryId=self.api.repository.node_id, refUpdates=[update])
        else:
            self.api.write("POST", "git/refs", Ref, ref=name, sha=commit)


def _seal(tree: str, parents: list[str]) -> str:
    return digest(tree, parents)[:16]
