"""The indexes that a project's package manager would ask, in its order."""

import os
from fnmatch import fnmatchcase
from functools import cache, cached_property

import msgspec

from depbump.api.context import Context
from depbump.records.errors import Unreachable
from depbump.records.project import Project
from depbump.system.files import Files
from depbump.system.net.http import Endpoint, netloc
from depbump.system.workers import once

from ...common.defaults import public_origin
from ...common.paths import beside
from ...common.shapes import Table
from ..readers.manifests import ManifestIndex, kind
from ..versions import canonical
from . import settings
from .credentials import Credentials
from .cutoffs import Cutoffs
from .settings import Index

_manifests = cache(ManifestIndex)


class Indexes:
    def __init__(self, context: Context, project: Project | None) -> None:
        self.context = context
        self.manager = (
            "uv" if project and project.manager == "script" else project.manager if project else "pip"
        )
        self.sources = project.sources if project else {}
        self.uv_tables = settings.uv_user_tables() if self.manager == "uv" else []
        self.uv_strategy = ""
        pip = settings.pip_options()
        repo = self._of_repo(context.config, project) if context.config and project else []
        chosen = [Index(url=context.settings.pypi_url, role="default")] if context.settings.pypi_url else []
        # Whoever has set a default for one tool wants it for the others too, rather than the public index.
        borrowed = [
            one for one in settings.from_options(pip) + settings.uv_environment() if one.role == "default"
        ]
        self.all = chosen + self._in_order(repo, pip) + borrowed
        own = [index for index in self.all if not index.file]
        ca_file = pip["cert"] or os.environ.get("REQUESTS_CA_BUNDLE")
        self.credentials = Credentials(
            context, self.manager, own, ca_file if ca_file and os.path.isfile(ca_file) else None
        )
        self.cutoffs = Cutoffs(_manifests(context.config) if context.config else None, project, self.manager)
        for index in self.all:
            self.credentials.remember(index)

    def _in_order(self, repo: list[Index], pip: Table) -> list[Index]:
        if self.manager == "uv":
            user = [one for table in self.uv_tables for one in settings.from_uv(table)]
            return settings.uv_environment() + repo + user
        if self.manager == "pdm":
            return repo + settings.pdm_user()
        if self.manager == "pipenv":
            return repo + settings.from_options({"index-url": os.environ.get("PIPENV_PYPI_MIRROR")})
        return repo if self.manager == "poetry" else repo + settings.from_options(pip)

    def _of_repo(self, config: Files, project: Project) -> list[Index]:
        manifests, path = _manifests(config), project.manifest
        if path not in config:
            return []
        found = []
        compiled = [manifests.pip.all[one] for one in manifests.pip.outputs(path)]
        for file in manifests.pip.family(path) + manifests.pip.limits(path) + compiled:
            found += [
                one for name, url in file.options for one in settings.from_options({name[2:]: url}, file.path)
            ]
        if kind(path) == "pipfile":
            return config.parse(
                path, lambda _: _checked(settings.from_pipfile(manifests.document(path).data, path))
            )
        home = path if kind(path) in ("script", "pyproject.toml") else beside(path, "pyproject.toml")
        for one in dict.fromkeys([home, manifests.workspace(home)] if home in config else []):
            found += self._of_tools(manifests, one) if one == path or self.manager == "uv" else []
        if self.manager == "uv" and (own := beside(project.lock or path, "uv.toml")) in config:
            found = self._of_tools(manifests, own) + found
        return found

    def _of_tools(self, manifests: ManifestIndex, path: str) -> list[Index]:
        def read(_: str) -> list[Index]:
            document = manifests.document(path)
            uv = document.data if path.endswith("uv.toml") else document.table("tool", "uv")
            self.uv_strategy = uv.get("index-strategy") or self.uv_strategy
            poetry = settings.from_poetry(document.table("tool", "poetry"), path)
            return _checked(
                settings.from_uv(uv, path) + poetry + settings.from_pdm(document.table("tool", "pdm"), path)
            )

        return manifests.files.parse(path, read)

    @cached_property
    def _public(self) -> str:
        return public_origin(self.context.cache, "pypi") + "/simple"

    def is_public(self, url: str) -> bool:
        return not url or netloc(url) == netloc(self._public)

    @cached_property
    def default(self) -> Endpoint:
        """The default index. A repo that names the public one gets the user's replacement, if any."""
        defaults = [index for index in self.all if index.role == "default"]
        named = (index for index in defaults if not (index.file and self.is_public(index.url)))
        return self.credentials.endpoint(next(named, None) or Index(url=self._public, role="default"))

    @once
    def _endpoint(self, number: int) -> Endpoint:
        index = self.all[number]
        if index.file and self.is_public(index.url):
            own = (one for one in self.all if one.role == "default" and not one.file)
            index = next(own, None) or Index(url=self._public, role="default")
        return self.credentials.endpoint(index)

    def ties(self, name: str) -> list[int]:
        """Return the places in `all` of the indexes that alone serve a package."""
        if source := self.sources.get(name):
            found = [n for n, index in enumerate(self.all) if index.name.lower() == source.lower()]
            if not found:
                raise Unreachable(
                    f"It comes from an index named {source!r}, which is not defined. Define it."
                )
            return found[:1]
        globs = enumerate(index.packages for index in self.all)
        return [n for n, patterns in globs if any(fnmatchcase(name, canonical(one)) for one in patterns)]

    def tiers(self, name: str) -> list[list[Endpoint]]:
        """Return a package's indexes in tiers. One tier is merged; the next is asked if it has nothing."""
        tied = self.ties(name)
        return [[self._endpoint(number) for number in tied]] if tied else self._usual_tiers

    def serving(self, name: str) -> list[Endpoint]:
        return [endpoint for tier in self.tiers(name) for endpoint in tier]

    def reachable(self) -> list[Endpoint]:
        """Return the indexes that may be asked for any package."""
        tied = (number for number, index in enumerate(self.all) if index.packages)
        numbers = {*tied, *(number for name in self.sources for number in self.ties(name))}
        return [*map(self._endpoint, numbers), *(one for tier in self._usual_tiers for one in tier)]

    @cached_property
    def _usual_tiers(self) -> list[list[Endpoint]]:
        def having(role: str) -> list[Endpoint]:
            return [self._endpoint(number) for number, index in enumerate(self.all) if index.role == role]

        main = list({endpoint.url: endpoint for endpoint in [*having("extra"), self.default]}.values())
        stated = [os.environ.get("UV_INDEX_STRATEGY"), self.uv_strategy]
        strategy = next(filter(None, stated + [table.get("index-strategy") for table in self.uv_tables]), "")
        first_wins = self.manager == "uv" and not str(strategy).startswith("unsafe")
        return [*([[endpoint] for endpoint in main] if first_wins else [main]), having("fallback")]


def _checked(indexes: list[Index]) -> list[Index]:
    return msgspec.convert(msgspec.to_builtins(indexes), list[Index])
