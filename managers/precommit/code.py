"""Compares the hooks that a repository offers at two versions with those that the config runs."""

import re
from collections.abc import Iterator
from typing import Any, cast

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.records.analysis import Analysis, Use
from depbump.records.errors import Unreachable
from depbump.records.findings import Site
from depbump.system import formats
from depbump.system.files import Files, decode

from ..analysis.observations import Change
from ..common.git.pinning import mislabelled
from ..common.located_yaml import Text, items
from ..common.pins import bodies
from ..common.shapes import table
from .configs import Config
from .editing import extras_of
from .readers import NAME
from .registry import HOOKS, Hooks

_DEFAULTS = "entry", "language", "args", "files", "exclude", "types", "types_or", "exclude_types"
"""What a hook's makers set, and a config may override."""


class HookAnalyzer:
    def __init__(self, files: Files, context: Context) -> None:
        self.files = files

    def compare(self, subject: AnalysisRequest) -> Analysis:
        """Report every hook as a tool that judges code, since a new version can fail code that passed."""
        config, dependency = Config(self.files, subject.project.manifest), subject.dependency
        if dependency.ecosystem != NAME:
            lines = {config.lines.line(extra.offset) for extra in extras_of(config, dependency)}
            return Analysis(runs=[Site(config.path, line) for line in sorted(lines)], judges_code=True)
        named = [one for one in config.repositories if one.ref and one.ref.name == dependency.name]
        # Under review, the file already has the new version.
        ours = [one for one in named if one.ref and one.ref.is_of(dependency)] or named
        registry = cast(Hooks, subject.registry)
        commits = [registry.commit(dependency, version) for version in (subject.current, subject.target)]
        old, new = (_offered(registry, dependency.name, commit) for commit in commits)
        analysis = Analysis(judges_code=True, removed_names=sorted(old.keys() - new.keys()))
        for hook in (hook for repository in ours for hook in repository.hooks):
            id, site = str(hook["id"]), Site(config.path, config.lines.line(hook["id"].offset))
            arguments = [one for one in items(hook.get("args")) if isinstance(one, Text)]
            analysis.uses.append(Use(name=id, site=site, kind="call"))
            analysis.runs += sorted(
                {site, *(Site(config.path, config.lines.line(one.offset)) for one in arguments)}
            )
            source = registry.link(dependency.name, subject.target, HOOKS)
            for change in _changes(hook, old.get(id), new, old):
                analysis.observations.append(change.observed("pre-commit", id, source, [site]))
        analysis.observations += mislabelled(subject, [one.ref for one in ours if one.ref], config.lines)
        analysis.bodies = bodies(analysis.uses, is_same=commits[0] == commits[1])
        return analysis


def _offered(registry: Hooks, name: str, commit: str) -> dict[str, dict[str, Any]]:
    """Return a commit's hooks by their ids. It has none if the file that lists them is gone."""
    try:
        hooks = map(table, items(formats.yaml(decode(registry.file(name, commit, HOOKS) or b""))))
        return {str(hook.get("id")): hook for hook in hooks}
    except (ValueError, RecursionError):
        raise Unreachable(f"{HOOKS} of {name} at {commit[:12]} cannot be parsed.") from None


def _changes(
    hook: dict[str, Any], was: dict[str, Any] | None, new: dict[str, dict[str, Any]], old: dict[str, Any]
) -> Iterator[Change]:
    now = new.get(hook["id"])
    if now is None:
        successors = [
            id for id, one in new.items() if id not in old and was and one.get("entry") == was.get("entry")
        ]
        fix = f"Use `{successors[0]}`, which runs the same command." if len(successors) == 1 else ""
        yield Change(
            "hook-removed", "name-removed", "proven", "is no longer a hook of its repository", fix=fix
        )
        return
    if was is None:
        return
    for key in _DEFAULTS:
        before, after = _shown(was.get(key)), _shown(now.get(key))
        if before != after and key not in hook:
            predicate = f"has another `{key}`: `{after or 'none'}`, where it was `{before or 'none'}`"
            yield Change("default-changed", "config-changed", "likely", predicate, key)
    key = "minimum_pre_commit_version"
    if now.get(key) not in (None, "0", was.get(key)):
        yield Change("runner-needed", "runtime-needed", "hint", f"now needs pre-commit {_shown(now[key])}")


def _shown(value: Any) -> str:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value or "")
    return re.sub(r"\s+", " ", text).strip()[:200]


analyzer = HookAnalyzer
