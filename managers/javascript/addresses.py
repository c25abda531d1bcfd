"""Which registry serves a package, and with which credential.

A repo's file may name any registry, so it never decides where the user's secrets go.
"""

import base64
import os
import re

from depbump.api.context import Context
from depbump.records.errors import Unreachable
from depbump.records.registry import Origin
from depbump.system import secrets
from depbump.system.net.guard import is_confidential, is_listed
from depbump.system.net.http import Endpoint, basic, host, netloc
from depbump.system.workers import once

from ..common.shapes import is_address
from .rcfiles import Layer, Values, prefix

_VARIABLE = re.compile(r"\$\{(\w+)(?:(\?)|:?-([^${}]*))?\}")
_CREDENTIAL = re.compile(r"(|.*:)(_authToken|_auth|username|_?password)")
_REGISTRY_TOKEN = re.compile(r"(NPM|NODE|YARN)_(AUTH_)?TOKEN")


def _expand(text: str, variables: Values) -> str | None:
    """Return the text with its variables filled in, or None if one with no default is missing."""
    if any(
        name not in variables and not (optional or default)
        for name, optional, default in _VARIABLE.findall(text)
    ):
        return None
    return _VARIABLE.sub(lambda match: variables.get(match[1]) or match[3] or "", text)


def _scope(name: str) -> str:
    return name.partition("/")[0] + ":" if name.startswith("@") else ""


class Addresses:
    def __init__(self, context: Context, layers: list[Layer], public: str) -> None:
        self.context, self.layers, self.public = context, layers, public
        self.own = [layer for layer in layers if not layer.repo_file]
        self.variables = dict(os.environ)
        for layer in layers:
            self._remember(layer)

    def _remember(self, layer: Layer) -> None:
        """Add a layer's secrets to those that are masked, even ones that only the package manager sends."""
        for key, text in layer.values.items():
            if key.endswith("registry"):
                secrets.add_address(_expand(text, self.variables) or "")
        for fields in _credentials(layer, self.variables).values():
            values = {key: _expand(text, self.variables) or "" for key, text in fields.items()}
            secrets.add(*(value for key, value in values.items() if key != "username"))
            secrets.add_authorization(_header(values))

    def is_public(self, url: str) -> bool:
        """Return whether an address is at the public registry, which Yarn knows under a name of its own."""
        return netloc(url) == netloc(self.public) or netloc(url).endswith(".yarnpkg.com")

    def endpoint(self, name: str, url: str = "") -> Endpoint:
        """Return the package's registry, with the credential for `url` if that is on the same host."""
        registry = self._endpoint(_scope(name), "")
        return self._endpoint(_scope(name), url) if url and netloc(url) == netloc(registry.url) else registry

    def origin(self, name: str) -> Origin:
        try:
            address = self._registry(_scope(name), self.layers)
            if self.is_public(address.url):
                return "public"
            return "mirror" if address.url == self._registry("", self.layers).url else "private"
        except Unreachable:
            return "private"

    def rehome(self, name: str, url: str) -> str:
        """Return where to get an archive.

        As npm assumes, a mirror serves the public links that it repeats.
        """
        registry = self.endpoint(name).url
        if url.startswith(f"{self.public}/"):
            return registry + url.removeprefix(self.public)
        return (
            url.replace("http:", "https:", 1) if f"{registry}/".startswith(f"https://{netloc(url)}/") else url
        )

    @once
    def _endpoint(self, scope: str, url: str) -> Endpoint:
        registry = self._registry(scope, self.layers)
        authorization = registry.authorization or self._authorization(
            scope, registry.url, url or registry.url
        )
        files = (_expand(layer.values.get("cafile", ""), self._visible(layer)) for layer in self.layers)
        ca_file = next((os.path.expanduser(file) for file in files if file and file != "null"), None)
        return Endpoint(registry.url, authorization, ca_file, registry.query)

    def _visible(self, layer: Layer) -> Values:
        return {} if layer.repo_file else self.variables

    def _registry(self, scope: str, layers: list[Layer]) -> Endpoint:
        for key in f"{scope}registry", "registry":
            for layer in layers:
                if text := layer.values.get(key):
                    return self._address(text, key, layer)
        return Endpoint(self.public)

    def _address(self, text: str, key: str, layer: Layer) -> Endpoint:
        variables = self._visible(layer)
        # A variable that is a whole address names its own host.
        whole = _VARIABLE.fullmatch(text.rstrip("/"))
        if whole and whole[1] in self.variables and re.search("(?i)npm|yarn|registry", whole[1]):
            variables = self.variables
        address = (_expand(text, variables) or "").strip()
        if not is_address(address):
            where = layer.repo_file or "your npm settings"
            raise Unreachable(
                f"`{key}` in {where} is not an http(s) address, or needs a variable that is unset or that a"
                f" repo's file may not read. Set npm_config_{key} to the address."
            )
        return Endpoint.at(address)

    def _authorization(self, scope: str, registry: str, url: str) -> str:
        """Return the credential with the longest matching prefix; among equals, that of the strongest
        layer.
        """
        offers = []
        for rank, layer in enumerate(self.layers):
            for start, fields in _credentials(layer, self._visible(layer)).items():
                if self._applies(layer, start, scope, registry, url):
                    length = len(start) if start.startswith("//") else bool(start)
                    offers.append((-length, rank, fields))
        ordered = sorted(offers, key=lambda offer: offer[:2])
        headers = (self._header(self.layers[rank], fields, registry) for _, rank, fields in ordered)
        return next(filter(None, headers), "")

    def _applies(self, layer: Layer, start: str, scope: str, registry: str, url: str) -> bool:
        if start.startswith("//"):
            allowed = layer.repo_file or is_confidential(registry) or self._is_users(registry)
            return bool(allowed) and any(
                prefix(one).startswith(prefix(start[:-1])) for one in (url, registry)
            )
        if start not in ("", scope):
            return False
        # It names no host, so it is for the registry that its own author chose.
        follows_repo = layer.repo_file or self._is_listed(registry)
        return self._registry(start, [layer, *(self.layers if follows_repo else self.own)]).url == registry

    def _is_users(self, registry: str) -> bool:
        """Return whether the user's own settings lead to this registry."""
        keys = {key for layer in self.own for key in layer.values if key.endswith(":registry")} | {"registry"}
        return any(self._registry(key.removesuffix("registry"), self.own).url == registry for key in keys)

    def _is_listed(self, registry: str) -> bool:
        return is_listed(registry, self.context.settings.trusted_hosts)

    def _header(self, layer: Layer, fields: Values, registry: str) -> str:
        asked = {match[1] for text in fields.values() for match in _VARIABLE.finditer(text)}
        variables = self._visible(layer) or self._granted(asked & set(self.variables), layer, registry)
        return _header({key: value for key, text in fields.items() if (value := _expand(text, variables))})

    def _granted(self, asked: set[str], layer: Layer, registry: str) -> Values:
        """Return the variables that a repo's file may send to this registry."""
        if not asked:
            return {}
        from depbump.system import programs

        harmless, granted = programs.environment(), {}
        for name in asked:
            usual = _REGISTRY_TOKEN.fullmatch(name) and self._is_users(registry)
            if name in harmless and (usual or self._is_listed(registry)):
                granted[name] = harmless[name]
            else:
                step = (
                    "add the host to DEPBUMP_TRUSTED_HOSTS" if name in harmless else "set it in your ~/.npmrc"
                )
                self.context.notices.add(
                    f"${name} was not sent to {host(registry)}, as only {layer.repo_file} asks for that."
                    f" If that is your registry, {step}."
                )
        return granted


def _credentials(layer: Layer, variables: Values) -> dict[str, Values]:
    found: dict[str, Values] = {}
    for key, value in layer.values.items():
        if match := _CREDENTIAL.fullmatch(_expand(key, variables) or ""):
            found.setdefault(match[1], {})[match[2]] = value
    return found


def _header(fields: Values) -> str:
    if token := fields.get("_authToken"):
        return f"Bearer {token.strip()}"
    if pair := fields.get("_auth"):
        return basic(*pair.split(":", 1)) if ":" in pair else f"Basic {pair.strip()}"
    try:
        password = fields.get("password") or base64.b64decode(fields["_password"] + "==").decode()
        return basic(fields["username"], password)
    except (KeyError, ValueError):
        return ""
