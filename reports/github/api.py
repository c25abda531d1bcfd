"""The few calls to GitHub that publishing needs."""

import os
import re
import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from depbump.api.context import Context
from depbump.records.errors import DepbumpError, Unreachable
from depbump.system.console import say
from depbump.system.net.http import Endpoint, Reply, Request

T = TypeVar("T")
PAGE = 100
TRIES = 3
LONGEST_WAIT = 300
"""Seconds. A limit that lasts longer ends the run."""


class Denied(DepbumpError):
    """The token may not do this, or the repository has the feature turned off."""


class Absent(DepbumpError):
    """GitHub has no such thing, or hides it from the token."""


class User(Struct):
    login: str


class Post(Struct):
    """A comment, an issue or a pull request."""

    id: int
    updated_at: str
    user: User | None = None
    body: str | None = None
    number: int = 0
    state: str = "open"


class Pointer(Struct):
    sha: str


class Head(Pointer):
    ref: str = ""


class AutoMerge(Struct):
    enabled_by: User | None = None


class Pull(Post, kw_only=True):
    head: Head
    node_id: str = ""
    auto_merge: AutoMerge | None = None
    merged_at: str | None = None


class Repository(Struct):
    node_id: str
    default_branch: str
    owner: User
    allow_merge_commit: bool = True
    allow_rebase_merge: bool = True

    @property
    def merge_method(self) -> str:
        """One that the repository allows, and that keeps a commit for each step if any does."""
        return "MERGE" if self.allow_merge_commit else "REBASE" if self.allow_rebase_merge else "SQUASH"


class Api:
    """One repository's endpoints, called with the token of GITHUB_TOKEN."""

    def __init__(self, context: Context, repository: str) -> None:
        token = os.environ.get("GITHUB_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise DepbumpError("GITHUB_TOKEN holds no token. Set it to one that may write to the repository.")
        url = os.environ.get("GITHUB_API_URL") or context.settings.github_api_url
        self.http, self.name = context.http, repository
        self.endpoint = Endpoint.at(url, f"Bearer {token}")

    def get(self, path: str, kind: type[T], **query: str | int) -> T:
        return self._call("GET", f"{self._url(path)}?{urlencode(query)}".removesuffix("?"), kind)

    def write(self, method: str, path: str, kind: type[T], **body: object) -> T:
        return self._call(method, self._url(path), kind, body)

    def each(self, path: str, kind: type[list[T]], **query: str) -> Iterator[T]:
        for page in range(1, 1001):
            items = self.get(path, kind, **query, per_page=PAGE, page=page)
            yield from items
            if len(items) < PAGE:
                return

    def graphql(self, query: str, **variables: object) -> Any:
        url = f"{self.endpoint.url.removesuffix('/v3')}/graphql"  # an Enterprise Server has /api/v3
        answer = self._call("POST", url, dict[str, Any], {"query": query, "variables": variables})
        for error in answer.get("errors") or ():
            failure = Denied if error.get("type") == "FORBIDDEN" else Unreachable
            raise failure(f"GitHub refused: {error.get('message')}")
        return answer["data"]

    def mutate(self, name: str, **fields: object) -> None:
        kind = f"{name[0].upper()}{name[1:]}Input"
        self.graphql(
            f"mutation($input: {kind}!) {{ {name}(input: $input) {{ clientMutationId }} }}", input=fields
        )

    @cached_property
    def repository(self) -> Repository:
        return self.get("", Repository)

    @cached_property
    def login(self) -> str:
        """Whom the token speaks as. Only GraphQL tells that to an app, and a workflow's token is an app's."""
        try:
            return self._call("GET", f"{self.endpoint.url}/user", User).login
        except Denied:
            return str(self.graphql("query { viewer { login } }")["viewer"]["login"])

    def wrote(self, post: Post, marker: str) -> bool:
        """Return whether the post is ours. Anybody can copy a marker, so the author counts too."""
        return (
            (post.body or "").startswith(marker) and post.user is not None and post.user.login == self.login
        )

    def _url(self, path: str) -> str:
        return f"{self.endpoint.url}/repos/{self.name}/{path}".rstrip("/")

    def _call(self, method: str, url: str, kind: type[T], body: object = None) -> T:
        headers = {"accept": "application/vnd.github+json", "content-type": "application/json"}
        payload = None if body is None else msgspec.json.encode(body)
        reply = self._persist(Request(url, self.endpoint, method, headers, payload, retry=method != "POST"))
        if reply.status >= 400:
            raise self._failure(reply, f"{method} {url.removeprefix(self.endpoint.url).partition('?')[0]}")
        try:
            return msgspec.json.decode(reply.body, type=kind)
        except msgspec.DecodeError:
            raise Unreachable("GitHub's answer cannot be read. Check GITHUB_API_URL.") from None

    def _persist(self, request: Request) -> Reply:
        """Send the request, waiting out rate limits. Even a write can be repeated after one."""
        tries_left = TRIES
        while (wait := (reply := self.http.send(request)).limited_for) is not None:
            tries_left -= 1
            if wait > LONGEST_WAIT or not tries_left:
                raise Unreachable(f"GitHub's rate limit is reached. Publish again in {wait // 60 + 1} min.")
            say(f"depbump: GitHub's rate limit is reached; waiting {wait} s")
            time.sleep(wait)
        return reply

    def _failure(self, reply: Reply, call: str) -> DepbumpError:
        said = f"GitHub answered {reply.status} to {call}{_explanation(reply)}."
        if reply.status == 401:
            return DepbumpError(f"{said} Set GITHUB_TOKEN to a valid token.")
        if reply.status in (403, 410):
            return Denied(f"{said} Give the token the permissions in docs/action.md.")
        if reply.status == 404:
            return Absent(f"{said} Check that it exists, and that the token can see {self.name}.")
        advice = "Check the repository's rules." if reply.status == 422 else "Publish again later."
        return Unreachable(f"{said} {advice}")


def _explanation(reply: Reply) -> str:
    try:
        answer = msgspec.json.decode(reply.body)
        details = [error["message"] for error in answer.get("errors", ()) if "message" in error]
        return f" ({'; '.join([answer['message'], *details])[:300]})"
    except (msgspec.DecodeError, AttributeError, LookupError, TypeError):
        return ""
