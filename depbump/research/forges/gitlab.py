"""GitLab's REST API and raw files, for public projects."""

from collections.abc import Callable, Iterator
from typing import TypeVar
from urllib.parse import quote, urlencode, urljoin

import msgspec
from msgspec import Struct

from depbump.research.forges.repository import Commit, Release, Releases, Repository, in_path, next_page
from depbump.system.net.http import Reply

T = TypeVar("T")
TREE_PAGES = 4


class _Release(Struct):
    tag_name: str
    description: str | None = None


class _File(Struct):
    path: str
    type: str


class _Files(Struct):
    files: list[_File]
    next: str | None


class _Commit(Struct):
    title: str
    web_url: str


class _Comparison(Struct):
    commits: list[_Commit]


class GitLab(Repository):
    """A public project on GitLab."""

    def raw_address(self, ref: str, path: str) -> str:
        return f"{self.url}/-/raw/{in_path(f'{ref}/{path}')}"

    def file_address(self, ref: str, path: str) -> str:
        return f"{self.url}/-/blob/{in_path(f'{ref}/{path}')}"

    def releases(self, page: str | None) -> Releases:
        def parse(reply: Reply) -> Releases:
            listed = msgspec.json.decode(reply.body, type=list[_Release])
            return Releases(list(map(self._release, listed)), next_page(reply))

        return self._ask(page or "releases?per_page=100", parse, Releases) or Releases([], None)

    def release(self, tag: str) -> Release | None:
        def parse(reply: Reply) -> Release:
            return self._release(msgspec.json.decode(reply.body, type=_Release))

        return self._ask(f"releases/{quote(tag, safe='')}", parse, Release)

    def paths(self, ref: str) -> list[str]:
        """Return the files at the root and in the docs. A whole tree would come a hundred files at a time."""
        files = list(self._files(ref=ref))
        for folder in [file.path for file in files if file.path in ("doc", "docs")]:
            files += self._files(ref=ref, path=folder, recursive="true")
        return [file.path for file in files if file.type == "blob"]

    def commits(self, base: str, head: str) -> list[Commit]:
        def parse(reply: Reply) -> list[Commit]:
            commits = msgspec.json.decode(reply.body, type=_Comparison).commits
            return [Commit(one.title, one.web_url) for one in commits]

        return (
            self._ask(f"repository/compare?{urlencode({'from': base, 'to': head})}", parse, list[Commit])
            or []
        )

    def _files(self, **query: str) -> Iterator[_File]:
        def parse(reply: Reply) -> _Files:
            return _Files(msgspec.json.decode(reply.body, type=list[_File]), next_page(reply))

        address: str | None = f"repository/tree?{urlencode(query)}&per_page=100"
        for _ in range(TREE_PAGES):
            if not address or not (page := self._ask(address, parse, _Files)):
                return
            yield from page.files
            address = page.next

    def _release(self, release: _Release) -> Release:
        address = f"{self.url}/-/releases/{quote(release.tag_name, safe='')}"
        return Release(release.tag_name, release.description or "", address)

    def _ask(self, path: str, parse: Callable[[Reply], T], kind: type[T]) -> T | None:
        project = f"{self.site.url}/api/v4/projects/{quote(self.slug, safe='')}/"
        return self._get(urljoin(project, path), self.site, parse, kind)
