"""The one way to the network, with its cache. httpx is loaded only when a request is really sent."""

import os
import re
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from depbump.records.errors import DepbumpError, Rejected, Unreachable
from depbump.system.cache import Cache
from depbump.system.workers import Once

if TYPE_CHECKING:
    from depbump.system.net.transport import Transport

T = TypeVar("T")
FOREVER = float("inf")


class Endpoint(Struct, frozen=True):
    """An address that the user configured. Its origin is trusted, and alone gets its credential."""

    url: str
    authorization: str = ""
    ca_file: str | None = None

    @classmethod
    def at(cls, url: str, authorization: str = "", ca_file: str | None = None) -> "Endpoint":
        """Takes any `user:password@` out of the address, so that no message or cache holds it."""
        scheme, _, rest = url.strip().partition("://")
        userinfo, found, _ = rest.partition("/")[0].rpartition("@")
        if found:
            user, _, password = userinfo.partition(":")
            rest, authorization = rest[len(userinfo) + 1 :], basic(unquote(user), unquote(password))
        return cls(f"{scheme}://{rest}".rstrip("/"), authorization, ca_file)

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r})"


def basic(user: str, password: str) -> str:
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
        if (seconds := self.limited_for) is not None:
            advice = f"Its rate limit is reached: try again in {seconds // 60 + 1} min."
            raise RateLimited(f"{host(self.url)} answered {self.status}. {advice}", self.status, self.headers)
        if self.status >= 300:
            advice = " Check the credentials for it." if self.status in (401, 403) else ""
            message = f"{host(self.url)} answered {self.status}.{advice}"
            raise Rejected(message, self.status, self.headers)
        return self


class _Stored(Struct, array_like=True):
    expires: float
    etag: str
    value: msgspec.Raw


def host(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


class Http:
    def __init__(self, cache: Cache, *, offline: bool, timeout: float) -> None:
        self.cache, self.offline, self.timeout = cache, offline, timeout
        self.had_failure = False
        """Whether a request for a registry's data went unanswered, so that results may be partial."""
        self._once = Once()

    @property
    def transport(self) -> "Transport":
        def start() -> "Transport":
            from depbump.system.net.transport import Transport

            return Transport(self.timeout)

        return self._once(("transport", os.getpid()), start)  # a forked copy must not share connections

    def send(self, request: Request) -> Reply:
        """Past the cache. Any status is returned; no answer at all raises `Unreachable`."""
        reply = None
        try:
            if self.offline:
                raise Unreachable("It is not in the cache. Run once without --offline.")
            return (reply := self.transport.send(request))
        finally:
            self.had_failure |= not request.seconds and (not reply or reply.status >= 429)

    def fetch(
        self, request: Request, parse: Callable[[Reply], T], kind: type[T], max_age: float | None = None
    ) -> T | None:
        """What `parse` makes of the answer; None for 404 or 410; `Rejected` for another error.

        The cache holds the parsed value, for `max_age` seconds or as long as the server allows, and then
        revalidates it. One run asks once.
        """
        credential = request.endpoint.authorization if request.endpoint else ""
        # Only whether there is a credential: an Action's token is new in every run.
        key = request.url, sorted(request.headers.items()), request.body, bool(credential), repr(kind)
        return self._once(repr(key), lambda: self._fetch(request, parse, kind, max_age, key))

    def _fetch(
        self, request: Request, parse: Callable[[Reply], T], kind: Any, max_age: float | None, key: Any
    ) -> T | None:
        def thaw(stored: _Stored) -> T | None:
            value: T | None = msgspec.msgpack.decode(stored.value, type=kind | None)
            return value

        stored = self.cache.get("http", key, _Stored)
        if stored and (self.offline or time.time() < stored.expires):
            return thaw(stored)
        if stored and stored.etag:
            request = msgspec.structs.replace(
                request, headers={**request.headers, "if-none-match": stored.etag}
            )
        reply = self.send(request)
        lifetime = _lifetime(reply) if max_age is None else max_age
        etag = reply.headers.get("etag", "")
        if stored and reply.status == 304:
            value, etag = thaw(stored), stored.etag
        elif reply.status in (404, 410):
            value, etag, lifetime = None, "", min(lifetime, 86400)
        else:
            value = _understand(_without_logins(reply.check(), request.endpoint), parse)
        frozen = msgspec.Raw(msgspec.msgpack.encode(value))
        self.cache.put("http", key, _Stored(time.time() + lifetime, etag, frozen))
        return value


def _without_logins(reply: Reply, endpoint: Endpoint | None) -> Reply:
    """Some registries repeat the login in each address that they give, and those are cached."""
    if not endpoint or not endpoint.authorization:
        return reply
    login = rf"://[^/@\s\"']++@(?={re.escape(host(endpoint.url))})"
    url, body = re.sub(login, "://", reply.url), re.sub(login.encode(), b"://", reply.body)
    return Reply(reply.status, url, reply.headers, body)


def _understand(reply: Reply, parse: Callable[[Reply], T]) -> T:
    if reply.status == 204:  # where a list is empty text, this would read as "no releases"
        raise Unreachable(f"{host(reply.url)} answered with no content. Check its address.")
    try:
        return parse(reply)
    except DepbumpError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError, msgspec.DecodeError) as error:
        page = "html" in reply.headers.get("content-type", "")
        what = "a web page, such as a login page" if page else "something that cannot be read"
        raise Unreachable(f"{host(reply.url)} answered with {what}. Check its address.") from error


def _lifetime(reply: Reply) -> float:
    control = reply.headers.get("cache-control", "")
    seconds = re.search(r"\bmax-age=(\d{1,9})", control)
    return int(seconds[1]) if seconds and not re.search("no-cache|no-store", control) else 0
