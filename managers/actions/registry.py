"""Asks GitHub for an action's tags and files, by git's protocol, which leaves the API's budget for notes."""

import functools
import os

from depbump.api.context import Context
from depbump.records.project import Project
from depbump.records.registry import NotAsked
from depbump.system.net.http import host, netloc

from ..common.git.registry import PUBLIC_GITHUB, GitRegistry


class Actions(GitRegistry):
    described_by = ("action.yml",)

    def address(self, name: str) -> str:
        server = os.environ.get("GITHUB_SERVER_URL") or PUBLIC_GITHUB
        if self.github.url == PUBLIC_GITHUB and netloc(server) != netloc(PUBLIC_GITHUB):
            raise NotAsked(f"it may be on {host(server)}. Set DEPBUMP_GITHUB_URL to that server.")
        return f"{self.github.url}/{name}"


def connect(context: Context, project: Project | None) -> Actions:
    return _shared(context)


_shared = functools.lru_cache(maxsize=4)(Actions)
