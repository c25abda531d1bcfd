"""Asks each repository of hooks for its tags and its list of hooks, by git's protocol."""

import functools

from depbump.api.context import Context
from depbump.records.project import Project
from depbump.records.registry import NotAsked

from ..common.git.registry import GitRegistry
from .configs import address

HOOKS = ".pre-commit-hooks.yaml"


class Hooks(GitRegistry):
    described_by = (HOOKS,)

    def address(self, name: str) -> str:
        if found := address(name):
            return found
        raise NotAsked("it is not the address of a repository on a server")


def connect(context: Context, project: Project | None) -> Hooks:
    return _shared(context)


_shared = functools.lru_cache(maxsize=4)(Hooks)
