"""The user's logins to image registries, from the files and helpers that Docker and Podman use."""

import base64
import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from depbump.records.errors import DepbumpError
from depbump.system import secrets
from depbump.system.files import decode

from ..common.shapes import string, table

IDENTITY = "<token>"
"""The user name of a login whose password is an OAuth refresh token."""
_HUB = "https://index.docker.io/v1/"


class Login(NamedTuple):
    user: str
    password: str


def login(registry: str) -> Login | None:
    """Return the user's login to one registry. A helper is run only if the user's own config names it."""
    for config in _configs():
        stored = {_registry_of(key): table(entry) for key, entry in table(config, "auths").items()}
        helpers = {_registry_of(key): name for key, name in table(config, "credHelpers").items()}
        helper = string(helpers.get(registry) or (registry in stored and config.get("credsStore")))
        if found := _from_entry(stored.get(registry, {})) or _from_helper(helper, registry):
            secrets.add_login(*found)
            return found
    return None


def _configs() -> Iterator[dict[str, Any]]:
    folder = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")
    runtime = os.environ.get("XDG_RUNTIME_DIR") or Path.home() / ".config"
    paths = (
        folder / "config.json",
        Path(os.environ.get("REGISTRY_AUTH_FILE") or Path(runtime, "containers/auth.json")),
    )
    with contextlib.suppress(ValueError):
        yield table(json.loads(os.environ.get("DOCKER_AUTH_CONFIG", "")))
    for path in filter(os.path.isfile, paths):
        with contextlib.suppress(OSError, ValueError):
            yield table(json.loads(decode(path.read_bytes())))


def _registry_of(key: str) -> str:
    host = key.lower().rpartition("://")[2].partition("/")[0]
    return "docker.io" if host.endswith(".docker.io") else host


def _from_entry(entry: dict[str, Any]) -> Login | None:
    if token := string(entry.get("identitytoken")):
        return Login(IDENTITY, token)
    with contextlib.suppress(ValueError):
        user, _, password = base64.b64decode(string(entry.get("auth"))).decode().partition(":")
        if password:
            return Login(user, password)
    return Login(string(entry.get("username")), entry["password"]) if string(entry.get("password")) else None


def _from_helper(helper: str, registry: str) -> Login | None:
    if not re.fullmatch(r"[\w.-]+", helper):
        return None
    from depbump.system import programs

    server = _HUB if registry == "docker.io" else registry
    with contextlib.suppress(DepbumpError, OSError, ValueError, LookupError, TypeError):
        done = programs.run(
            [f"docker-credential-{helper}", "get"], Path.home(), timeout=30, input=server.encode()
        )
        answer = json.loads(done.stdout)
        return Login(str(answer["Username"]), str(answer["Secret"]))
    return None
