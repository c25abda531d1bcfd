"""Which of the user's credentials an index gets. A repo's file alone never decides that."""

import os
import re

from depbump.context import Context
from depbump.errors import Refused
from depbump.net.guard import origin
from depbump.net.http import Endpoint, basic, host

from .settings import Index, named_login, netrc_login

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
_USERINFO = re.compile(r"(?<=://)[^/]*@")
_LOOPBACK = "127.0.0.1", "localhost", "::1"


def _expand(url: str) -> str:
    return _VARIABLE.sub(lambda found: os.environ.get(found[1] or found[2], ""), url)


class Credentials:
    def __init__(self, context: Context, manager: str, own: list[Index], ca_file: str | None) -> None:
        self.context, self.manager, self.ca_file = context, manager, ca_file
        endpoints = [Endpoint.at(index.url) for index in own if re.match(r"https?://[^/]", index.url)]
        self.own = {
            origin(one.url): one for one in sorted(endpoints, key=lambda one: bool(one.authorization))
        }

    def endpoint(self, index: Index) -> Endpoint:
        # An address that is one variable is the user's own: the repo only says where to read it.
        is_own = not index.file or bool(_VARIABLE.fullmatch(index.url))
        address = _expand(index.url) if is_own else _USERINFO.sub("", index.url)
        if not re.match(r"https?://[^/]", address):
            raise Refused(f"An index in {index.file or 'your settings'} is not an http(s) address. Check it.")
        if not is_own and _VARIABLE.search(host(address)):
            if not self._is_trusted(address := _expand(address)):
                raise Refused(self._advice(index, "an index whose host comes from a variable", "that host"))
            return self._with_login(index, _expand(index.url), is_own=False)
        if is_own or self._is_trusted(address):
            return self._with_login(index, _expand(index.url), is_own)
        if _VARIABLE.search(address):
            raise Refused(self._advice(index, "an index whose address holds a variable", host(address)))
        return self._with_login(index, address if _VARIABLE.search(index.url) else index.url, is_own=False)

    def _is_trusted(self, address: str) -> bool:
        scheme, name, _ = place = origin(address)
        listed = {name, host(address)} & set(self.context.settings.trusted_hosts)
        return place in self.own or bool(listed and (scheme == "https" or name in _LOOPBACK))

    def _with_login(self, index: Index, url: str, is_own: bool) -> Endpoint:
        endpoint = Endpoint.at(re.sub(r"://:?@", "://", url), ca_file=self.ca_file)
        if endpoint.authorization:
            return endpoint
        scheme, name, _ = place = origin(endpoint.url)
        login, kept_for = named_login(self.manager, index.name) if index.name else (None, "")
        allowed = not index.file or (
            origin(kept_for) == place if kept_for else self._is_trusted(endpoint.url)
        )
        withheld = (login and not allowed) or (_VARIABLE.search(index.url) and url != _expand(index.url))
        if not (login and allowed):
            is_private = scheme == "https" or name in _LOOPBACK
            login = netrc_login(name, or_default=not index.file) if is_own or is_private else None
        known = self.own[place].authorization if place in self.own else ""
        authorization = basic(login.user, login.password) if login else known
        if withheld and not authorization:
            asked = f"{host(endpoint.url)}, which was asked without your credentials"
            self.context.notices.add(self._advice(index, asked, host(endpoint.url)))
        return Endpoint(endpoint.url, authorization, self.ca_file)

    @staticmethod
    def _advice(index: Index, what: str, name: str) -> str:
        return f"Only {index.file} names {what}. If you trust it, add {name} to DEPBUMP_TRUSTED_HOSTS."
