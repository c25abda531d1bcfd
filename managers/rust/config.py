"""Which index Cargo would ask, from its config files and variables. No program is run."""

import os
import posixpath
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from depbump.api.context import Context
from depbump.records.errors import Unreachable, Unreadable
from depbump.records.registry import Cutoff, Origin
from depbump.system import formats, secrets
from depbump.system.files import Files
from depbump.system.net.guard import is_listed, origin
from depbump.system.net.http import Endpoint, host, netloc
from depbump.system.repo import Repo

from ..common.cutoffs import cutoff
from ..common.defaults import public_origin
from ..common.paths import upwards
from ..common.shapes import table

DEFAULT = "crates-io"


class Index(NamedTuple):
    endpoint: Endpoint
    origin: Origin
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
        self._remember_secrets()

    def _remember_secrets(self) -> None:
        """Add every configured address and token to those that are masked."""
        variables = [pair for pair in os.environ.items() if pair[0].startswith("CARGO_REGISTR")]
        settings = [(name.rpartition("_")[2].lower(), value) for name, value in variables]
        for layer in *self.repo, *self.user, *self.credentials:
            homes = [
                layer.get("registry"),
                *table(layer, "registries").values(),
                *table(layer, "source").values(),
            ]
            settings += [(key, str(value)) for home in homes for key, value in table(home).items()]
        for key, value in [*settings, ("index", self.context.settings.cargo_url or "")]:
            if key == "token":
                secrets.add_authorization(value)
            elif key in ("index", "registry"):
                secrets.add_address(value)

    def is_public(self, url: str) -> bool:
        return netloc(url) == netloc(self._public.endpoint.url)

    def cutoff(self, registry: str | None) -> Cutoff | None:
        """Return the limit that `min-publish-age` sets for a named registry, or for the default one."""
        own = ("registries", registry) if registry else ("registry",)
        if self._setting("resolver", "incompatible-publish-age") != "allow":
            for keys in (*own, "min-publish-age"), ("registry", "global-min-publish-age"):
                if value := self._setting(*keys):
                    return cutoff(value, f"Cargo's {'.'.join(keys)}")
        return None

    def _setting(self, *keys: str) -> str | None:
        variable = "_".join(("cargo", *keys)).upper().replace("-", "_")
        return os.environ.get(variable) or _get(self.repo + self.user, *keys)

    def index(self, registry: str | None) -> Index:
        """Return the index of a registry that the config names, or the default one for None."""
        if not registry and (url := self.context.settings.cargo_url):
            return Index(self._endpoint(url.removeprefix("sparse+")), "mirror")
        name = self._replacement(registry or DEFAULT)
        if name == DEFAULT:
            return self._public
        url = self._address(name, self.repo + self.user) or (name if "://" in name else "")
        if not url and not registry and self._is_vendored(name):
            return self._public
        if not url.startswith("sparse+"):
            shown = host(name) if "://" in name else name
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
        """Return whether a source is a folder, whose next versions come from the public registry."""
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
        """Return the token for a registry. A repo may name any address, so it never gets the user's."""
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
        if isinstance(value := table(layer, *keys[:-1]).get(keys[-1]), str):
            return value
    return None


def _repo_layers(files: Files, folder: str) -> list[dict[str, Any]]:
    """Return the repo's config files that hold for a folder, the nearest first."""
    return [layer for one in upwards(folder) for layer in _layer(files, posixpath.join(one, ".cargo/config"))]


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
