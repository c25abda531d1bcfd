"""Each Python package manager's own limit on how new a release may be."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from depbump.records.errors import Unreadable
from depbump.records.project import Project
from depbump.records.registry import Cutoff

from ...common.cutoffs import cutoff, is_exempt, through_the_day
from ...common.paths import folders_above
from ...common.shapes import Table, table
from ..readers.manifests import ManifestIndex, kind
from ..versions import canonical
from . import settings

Setting = tuple[Any, str]
"""A value, and the name and place of the setting that has it."""


class Cutoffs:
    def __init__(self, manifests: ManifestIndex | None, project: Project | None, manager: str) -> None:
        self.manifests, self.project, self.manager = manifests, project, manager

    def of(self, name: str) -> Cutoff | None:
        """Return the limit for one package. The strongest setting that is there decides."""
        for value, setting in self._settings(name):
            if value not in (None, ""):
                return cutoff(through_the_day(value) if self.manager == "uv" else value, setting)
        return None

    def _settings(self, name: str) -> Iterator[Setting]:
        if self.manager == "uv":
            for options, place in self._uv_tables:
                for key, value in table(options, "exclude-newer-package").items():
                    if canonical(key) == name:
                        yield value, f"exclude-newer-package in {place}"
            yield from (
                (options.get("exclude-newer"), f"exclude-newer in {at}") for options, at in self._uv_tables
            )
        elif self.manager == "poetry":
            exempt = next(filter(None, (value for value, _ in self._poetry("min-release-age-exclude"))), "")
            if not is_exempt(name, [canonical(one) for one in re.findall(r"[\w.*-]+", str(exempt))]):
                yield from self._poetry("min-release-age")
        elif self.manager == "pdm":
            options, path = self._file("pyproject.toml", "tool", "pdm", "resolution")
            yield options.get("exclude-newer"), f"exclude-newer in {path}"
        elif self.manager == "pipenv":
            options, path = self._file("Pipfile", "pipenv")
            yield options.get("cool-down-period"), f"cool-down-period in {path}"
        else:
            for words, path in self._commands:
                yield next(_values(words, "--uploaded-prior-to"), None), f"--uploaded-prior-to in {path}"
            yield self._pip_option, "pip's uploaded-prior-to"

    @cached_property
    def _pip_option(self) -> str:
        return settings.pip_options()["uploaded-prior-to"]

    @cached_property
    def _uv_tables(self) -> list[tuple[Table, str]]:
        """uv's settings, the strongest first, with a compiled file's options in the same form."""
        tables: list[tuple[Table, str]] = []
        for words, path in self._commands:
            packages = dict(pair.partition("=")[::2] for pair in _values(words, "--exclude-newer-package"))
            general = next(_values(words, "--exclude-newer"), None)
            tables.append(({"exclude-newer": general, "exclude-newer-package": packages}, path))
        tables.append(({"exclude-newer": os.environ.get("UV_EXCLUDE_NEWER")}, "UV_EXCLUDE_NEWER"))
        is_script = self.project and kind(self.project.manifest) == "script"
        own = self.project.manifest.rpartition("/")[2] if self.project and is_script else "pyproject.toml"
        files = [self._file("uv.toml"), self._file(own, "tool", "uv")]
        for options, path in [*files, *((options, "your uv.toml") for options in settings.uv_user_tables())]:
            tables += (
                [(table(options, "pip"), path), (options, path)] if self._commands else [(options, path)]
            )
        return tables

    def _poetry(self, key: str) -> Iterator[Setting]:
        variable = f"POETRY_SOLVER_{key.upper().replace('-', '_')}"
        yield os.environ.get(variable), variable
        options, path = self._file("poetry.toml", "solver")
        yield options.get(key), f"solver.{key} in {path}"
        yield from ((table(one, "solver").get(key), f"Poetry's solver.{key}") for one in self._poetry_user)

    @cached_property
    def _poetry_user(self) -> list[Table]:
        return settings.poetry_user_tables()

    @cached_property
    def _commands(self) -> list[tuple[list[str], str]]:
        """The command in the header of each file that is compiled from the manifest."""
        if not self.manifests or not self.project:
            return []
        outputs = self.manifests.pip.outputs(self.project.manifest)
        return [(self.manifests.pip.all[path].command, path) for path in outputs]

    def _file(self, name: str, *keys: str) -> tuple[Table, str]:
        """Return a table of the nearest file of this name, from the lock's folder upwards, and its path."""
        if self.manifests and self.project:
            for folder in folders_above(self.project.lock or self.project.manifest):
                if (path := posixpath.join(folder, name)) in self.manifests.files:
                    with contextlib.suppress(Unreadable):  # the package manager reports it
                        return table(self.manifests.document(path).data, *keys), path
        return {}, name


def _values(words: list[str], option: str) -> Iterator[str]:
    """Yield the values that a command gives to one option."""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.partition("=")[0] == option:
            yield word.partition("=")[2] or following
