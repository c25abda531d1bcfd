"""Which index Cargo would ask, from its config files and variables. No program is run."""

import os
import posixpath
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from depbump.api.context import Context
from depbump.records.errors import Unreachable, Unreadable
from depbump.system import formats
from depbump.system.files import Files
from depbump.system.net.guard import is_listed, origin
from depbump.system.net.http import Endpoint, host
from depbump.system.repo import Repo

from ..common.defaults import public_origin

DEFAULT = "crates-io"


class Index(NamedTuple):
    endpoint: Endpoint
    origin: Literal["public", "mirror", "private"]
    token: str = ""
    """Sent only if the index asks for it."""


class Config:
    def __init__(self, context: Context, folder: str) -> None:
        self.context = context
        self.repo = _repo_layers(context.config, folder) if context.config else []
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        above = context.config.root.parents if isinstance(context.config, Repo) else []
        self.user = [
            layer for at in (*(up / ".cargo" for up in above), home) for layer in _on_disk(at, "config")
        ]
        self.credentials = _on_disk(home, "credentials")

    def index(self, registry: str | None) -> Index:
        """`registry` is a name from the config, or None for the default."""
        if not registry and (url := self.context.settings.cargo_url):
            return Index(self._endpoint(url.removeprefix("sparse+")), "mirror")
        name = self._replacement(registry or DEFAULT)
        if name == DEFAULT:
            return self._public
        url = self._address(name, self.repo + self.user) or (name if "://" in name else "")
        if not url and not registry and self._is_vendored(name):
            return self._public
        if not url.startswith("sparse+"):
            shown = Endpoint.at(name).url if "://" in name else name
            setting = _variable(shown, "INDEX") if registry else "DEPBUMP_CARGO_URL"
            state = "is a git index, which depbump does not read" if url else "is not in Cargo's config"
            raise Unreachable(f"The registry `{shown}` {state}. Set {setting} to its `sparse+` address.")
        token = self._token(name, url.removeprefix("sparse+"))
        return Index(self._endpoint(url.removeprefix("sparse+")), "private" if registry else "mirror", token)

    @cached_property
    def _public(self) -> Index:
        site = public_origin(self.context.cache, "cargo")
        return Index(self._endpoint(site.replace("://", "://index.")), "public")

    def _endpoint(self, url: str) -> Endpoint:
        return Endpoint.at(
            url, ca_file=os.environ.get("CARGO_HTTP_CAINFO") or _get(self.user, "http", "cainfo")
        )

    def _replacement(self, name: str) -> str:
        seen = {name}
        while following := _get(self.repo + self.user, "source", name, "replace-with"):
            if following in seen:
                raise Unreachable(f"Cargo's source `{name}` is replaced in a circle. Fix `replace-with`.")
            seen.add(name := following)
        return name

    def _is_vendored(self, name: str) -> bool:
        """A folder holds only today's versions. The next ones come from the registry that it stands for."""
        return any(
            _get(self.repo + self.user, "source", name, key) for key in ("directory", "local-registry")
        )

    def _address(self, name: str, layers: list[dict[str, Any]]) -> str | None:
        return (
            os.environ.get(_variable(name, "INDEX"))
            or _get(layers, "registries", name, "index")
            or _get(layers, "source", name, "registry")
        )

    def _token(self, name: str, url: str) -> str:
        """A repo may name any address, so it never decides where the user's token goes."""
        keys = "registries", name, "token"
        token = os.environ.get(_variable(name, "TOKEN")) or _get(self.credentials + self.user, *keys)
        if token and self._is_trusted(name, url):
            return token
        if token:
            self.context.notices.add(
                f"Only the repo names {host(url)} as the registry `{name}`, so it was asked without your"
                f" token. If you trust it, add {host(url)} to DEPBUMP_TRUSTED_HOSTS."
            )
        return _get(self.repo, *keys) or ""

    def _is_trusted(self, name: str, url: str) -> bool:
        own, place = self._address(name, self.user) or "", origin(url)
        if own.startswith("sparse+") and origin(own.removeprefix("sparse+")) == place:
            return True
        return is_listed(url, self.context.settings.trusted_hosts)


def _variable(registry: str, key: str) -> str:
    return f"CARGO_REGISTRIES_{registry.upper().replace('-', '_')}_{key}"


def _get(layers: list[dict[str, Any]], *keys: str) -> str | None:
    for layer in layers:
        value: Any = layer
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, str):
            return value
    return None


def _repo_layers(files: Files, folder: str) -> list[dict[str, Any]]:
    """The nearest first."""
    layers = _layer(files, posixpath.join(folder, ".cargo/config"))
    return layers + (_repo_layers(files, posixpath.dirname(folder)) if folder else [])


def _layer(files: Files, stem: str) -> list[dict[str, Any]]:
    return [files.parse(path, formats.toml) for path in (stem, f"{stem}.toml") if path in files][:1]


def _on_disk(folder: Path, stem: str) -> list[dict[str, Any]]:
    for path in folder / stem, folder / f"{stem}.toml":
        if os.path.isfile(real := Path(os.path.realpath(path))):
            try:
                return [Repo(real.parent).parse(real.name, formats.toml)]
            except Unreadable as error:
                raise Unreadable(str(path), error.reason) from None
    return []
