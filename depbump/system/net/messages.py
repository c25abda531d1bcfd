"""What goes to a server and comes back: endpoints, requests and replies."""

import time
from base64 import b64encode
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from depbump.records.errors import Rejected
from depbump.system.secrets import mask_host


class Endpoint(Struct, frozen=True):
    """An address that the user configured. Its origin is trusted, and alone gets its credential."""

    url: str
    authorization: str = ""
    ca_file: str | None = None
    query: str = ""
    """The query of the configured address, which goes with each request to its origin."""

    @classmethod
    def at(cls, url: str, authorization: str = "", ca_file: str | None = None) -> "Endpoint":
        """Return the endpoint of an address, with its login and its query taken out of `url`."""
        scheme, _, rest = url.strip().partition("://")
        userinfo, found, _ = rest.partition("/")[0].rpartition("@")
        if found:
            user, _, password = userinfo.partition(":")
            rest, authorization = rest[len(userinfo) + 1 :], basic(unquote(user), unquote(password))
        rest, _, query = rest.partition("?")
        return cls(f"{scheme}://{rest}".rstrip("/"), authorization, ca_file, query)

    def __repr__(self) -> str:
        return f"Endpoint({host(self.url)!r})"


def basic(user: str, password: str) -> str:
    """Return the Authorization header for a user and a password."""
    return "Basic " + b64encode(f"{user}:{password}".encode()).decode()


class Request(Struct, frozen=True):
    url: str
    endpoint: Endpoint | None = None
    """None for a stranger's link, which may only lead to a public address."""
    method: str = "GET"
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    limit: int = 128 << 20
    """Bytes, after decompression."""
    seconds: float | None = None
    """For an optional source: the time for the whole exchange, with no second try."""
    slow: bool = False
    """For an optional source that is known to think long: it gets more time, and a second try after that."""
    retry: bool = True
    """False for a write that must not be made twice."""


class RateLimited(Rejected):
    """A server will answer no more requests for a while."""


class Reply(Struct):
    status: int
    url: str
    """After redirects."""
    headers: dict[str, str]
    """With lower-case names."""
    body: bytes

    @property
    def limited_for(self) -> int | None:
        """The seconds to wait if this reports a rate limit, else None.

        GitHub does so with a 403 too, and for a secondary limit it may say so only in the body.
        """
        if self.status not in (403, 429):
            return None
        after, reset = (self.headers.get(name, "")[:12] for name in ("retry-after", "x-ratelimit-reset"))
        if after.isdecimal():
            return int(after)
        if self.headers.get("x-ratelimit-remaining") == "0":
            return max(int(reset) - int(time.time()), 0) + 1 if reset.isdecimal() else 60
        return 60 if self.status == 429 or b"rate limit" in self.body[:4000].lower() else None

    def check(self) -> "Reply":
        """Return the reply, or raise `Rejected` if its status is an error."""
        if (seconds := self.limited_for) is not None:
            advice = f"Its rate limit is reached: try again in {seconds // 60 + 1} min."
            raise RateLimited(f"{host(self.url)} answered {self.status}. {advice}", self.status, self.headers)
        if self.status >= 300:
            advice = " Check the credentials for it." if self.status in (401, 403) else ""
            message = f"{host(self.url)} answered {self.status}.{advice}"
            raise Rejected(message, self.status, self.headers)
        return self


def host(url: str) -> str:
    """Return the host and port of an address, for a message. No other part of it may be shown."""
    return mask_host(netloc(url))


def netloc(url: str) -> str:
    """Return the host and port of an address, for a comparison; "" if it is not an address."""
    try:
        return urlsplit(url).netloc.rpartition("@")[2].lower().removesuffix(":443")
    except ValueError:
        return ""
