"""GitHub's REST API and raw files."""

import os
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urljoin

import msgspec
from msgspec import Struct

from depbump.api.context import Context
from depbump.records.errors import Refused
from depbump.research.forges.repository import Commit, Release, Releases, Repository, in_path, next_page
from depbump.system.net import guard
from depbump.system.net.http import Endpoint, Reply

T = TypeVar("T")


class _Release(Struct):
    tag_name: str
    html_url: str
    body: str | None = None
    draft: bool = False


class _File(Struct, gc=False):
    path: str
    type: str


class _Tree(Struct):
    tree: list[_File]
    truncated: bool = False


class _Message(Struct):
    message: str


class _Commit(Struct):
    html_url: str
    commit: _Message


class _Comparison(Struct):
    commits: list[_Commit]


def endpoint(context: Context) -> Endpoint:
    """Return GitHub's API with the user's token, unless a workflow of another GitHub issued that token."""
    api = Endpoint.at(context.settings.github_api_url)
    issuer = os.environ.get("GITHUB_API_URL") or api.url
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
    return (
        Endpoint(api.url, f"Bearer {token}")
        if token and guard.origin(issuer) == guard.origin(api.url)
        else api
    )


class GitHub(Repository):
    """A repository on GitHub."""

    headers = {"accept": "application/vnd.github+json", "x-github-api-version": "2022-11-28"}

    def raw_address(self, ref: str, path: str) -> str:
        return (
            f"{Endpoint.at(self.context.settings.github_raw_url).url}/{self.slug}/{in_path(f'{ref}/{path}')}"
        )

    def file_address(self, ref: str, path: str) -> str:
        return f"{self.url}/blob/{in_path(f'{ref}/{path}')}"

    def releases(self, page: str | None) -> Releases:
        def parse(reply: Reply) -> Releases:
            listed = msgspec.json.decode(reply.body, type=list[_Release])
            return Releases([_release(one) for one in listed if not one.draft], next_page(reply))

        return self._ask(page or "releases?per_page=100", parse, Releases) or Releases([], None)

    def release(self, tag: str) -> Release | None:
        def parse(reply: Reply) -> Release:
            return _release(msgspec.json.decode(reply.body, type=_Release))

        return self._ask(f"releases/tags/{in_path(tag)}", parse, Release)

    def paths(self, ref: str) -> list[str]:
        from depbump.research.locating import CANDIDATE

        def parse(reply: Reply) -> list[str]:
            listing = msgspec.json.decode(reply.body, type=_Tree)
            if listing.truncated:
                raise Refused("The repository has too many files to list. Name its notes in `notes`.")
            files = (file.path for file in listing.tree if file.type == "blob")
            return [path for path in files if CANDIDATE.search(path.lower())]

        return self._ask(f"git/trees/{in_path(ref)}?recursive=1", parse, list[str]) or []

    def commits(self, base: str, head: str) -> list[Commit]:
        def parse(reply: Reply) -> list[Commit]:
            commits = msgspec.json.decode(reply.body, type=_Comparison).commits
            return [Commit(one.commit.message.partition("\n")[0], one.html_url) for one in commits]

        return self._ask(f"compare/{in_path(base)}...{in_path(head)}", parse, list[Commit]) or []

    def _ask(self, path: str, parse: Callable[[Reply], T], kind: type[T]) -> T | None:
        api = endpoint(self.context)
        return self._get(urljoin(f"{api.url}/repos/{self.slug}/", path), api, parse, kind)


def _release(release: _Release) -> Release:
    return Release(release.tag_name, release.body or "", release.html_url)
