"""Which of the user's credentials an index gets. A repo's file alone never decides that."""

import contextlib
import re

from msgspec.structs import replace

from depbump.api.context import Context
from depbump.records.errors import Refused
from depbump.system import secrets
from depbump.system.net.guard import Origin, is_confidential, is_listed, origin
from depbump.system.net.http import Endpoint, basic, host

from ...common.defaults import netrc_login
from .settings import Index, named_login

_VARIABLE = re.compile(r"\$\{(\w+)\}|\$(\w+)")


def _expand(url: str) -> str:
    if "$" not in url:
        return url
    from depbump.system.programs import environment

    known = environment()
    return _VARIABLE.sub(lambda found: known.get(found[1] or found[2], ""), url).replace("://:@", "://")


def origin_of(url: str) -> Origin | None:
    """Return an address's origin, or None. The error is dropped, as it could hold a variable's value."""
    with contextlib.suppress(Refused):
        return origin(url)
    return None


class Credentials:
    def __init__(self, context: Context, manager: str, own: list[Index], ca_file: str | None) -> None:
        self.context, self.manager, self.ca_file = context, manager, ca_file
        endpoints = sorted((Endpoint.at(index.url) for index in own), key=lambda one: one.authorization)
        self.own = {origin_of(one.url): one.authorization for one in endpoints}

    def remember(self, index: Index) -> None:
        """Add an index's secrets to those that are masked, even ones that only its package manager sends."""
        secrets.add_address(address := _expand(index.url))
        if index.name and (login := named_login(self.manager, index.name)[0]):
            secrets.add_login(*login)
        if place := origin_of(address):
            netrc_login(place[1], "default")

    def endpoint(self, index: Index) -> Endpoint:
        """Return an index's address with the credential that may go to it."""
        endpoint = Endpoint.at(_expand(index.url) if index.file else index.url)
        # An address that is one variable is the user's own: the repo only says where to read it.
        is_own = not index.file or _VARIABLE.fullmatch(index.url)
        withheld = "$" in index.url and not is_own and not self._is_trusted(endpoint.url)
        if withheld:
            endpoint = replace(Endpoint.at(index.url), authorization="")
            if "$" in endpoint.url + endpoint.query:
                raise Refused(_advice(index, "an index whose address holds a variable", "its host"))
        if not (place := origin_of(endpoint.url)):
            raise Refused(f"An index in {index.file or 'your settings'} is not an http(s) address. Check it.")
        login: tuple[str, str] | None
        login, kept_for = named_login(self.manager, index.name) if index.name else (None, "")
        if (
            login
            and index.file
            and not (origin_of(kept_for) == place if kept_for else self._is_trusted(endpoint.url))
        ):
            login, withheld = None, True
        if not login and (is_own or is_confidential(endpoint.url)):
            login = netrc_login(place[1]) if index.file else netrc_login(place[1], "default")
        authorization = endpoint.authorization or (basic(*login) if login else self.own.get(place, ""))
        if withheld and not authorization:
            name = host(endpoint.url)
            self.context.notices.add(
                _advice(index, f"{name}, so it was asked without your credentials", name)
            )
        return Endpoint(endpoint.url, authorization, self.ca_file, endpoint.query)

    def _is_trusted(self, address: str) -> bool:
        if not (place := origin_of(address)):
            return False
        return place in self.own or is_listed(address, self.context.settings.trusted_hosts)


def _advice(index: Index, what: str, name: str) -> str:
    return f"Only {index.file} names {what}. If you trust it, add {name} to DEPBUMP_TRUSTED_HOSTS."
