"""Sends one request over httpx: the address guard, redirects, retries and limits."""

import io
import ssl
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from urllib.parse import urljoin
from urllib.request import getproxies

import httpx
from zlib_ng import zlib_ng as zlib

from depbump import __version__
from depbump.records.errors import Refused, Unreachable
from depbump.system import tuning
from depbump.system.gzip_reader import BadStream
from depbump.system.net import guard
from depbump.system.net.messages import Reply, Request, host
from depbump.system.workers import once

TRIES = 3
MOST_CONNECTIONS = 64
REDIRECTS = 8
LONGEST_WAIT = 10
"""Seconds. A server that asks for more is reported as limiting us."""
FAILURES_BEFORE_GIVING_UP = 3
SLOW = 4 / 3
"""How much more time a slow service gets: 40 seconds for the usual 30, as OSV allows itself 35."""
LARGE = 8 << 20
TRANSIENT = {408, 429, 500, 502, 503, 504}
_running = threading.local()
"""Holds the `deadline` of this thread's request. A connection serves one thread after another."""


class Transport:
    def __init__(
        self,
        timeout: float,
        resolver: guard.Resolver = guard.resolve,
        wire: httpx.BaseTransport | None = None,
    ) -> None:
        self.timeout, self.resolver, self.wire = timeout, resolver, wire
        self.proxies = getproxies()
        tuning.resolve_each_host_once()
        self.large = threading.Semaphore(2)
        """How many answers may be growing past `LARGE` at once."""
        self.failures: Counter[str] = Counter()
        """For each host, the requests in a row that got no answer."""
        self._turns = threading.Semaphore(MOST_CONNECTIONS)
        self._idle: dict[tuple[guard.Origin, str | None], list[httpx.Client]] = defaultdict(list)

    def send(self, request: Request) -> Reply:
        deadline = time.monotonic() + (request.seconds or 10 * self.timeout)
        url = request.url
        for _ in range(REDIRECTS):
            reply = self._persist(request, url, deadline)
            if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                return reply
            try:
                url = urljoin(url, reply.headers["location"])
            except ValueError:
                raise Refused(f"{host(url)} redirects to something that is not an address") from None
        raise Refused(f"{host(request.url)} redirects more than {REDIRECTS} times")

    def _persist(self, request: Request, url: str, deadline: float) -> Reply:
        guard.origin(url)
        name = host(url)
        if self.failures[name] >= FAILURES_BEFORE_GIVING_UP:
            raise Unreachable(f"{name} could not be reached. Check the network and its address.")
        tries_left = TRIES if request.retry and not request.seconds else 1
        pause = 0.2
        timeouts_left = 2 if request.slow else 1
        while True:
            tries_left -= 1
            try:
                reply = self._exchange(request, url, deadline)
            except (httpx.HTTPError, httpx.InvalidURL, BadStream, UnicodeError) as error:
                timeouts_left -= isinstance(error, httpx.TimeoutException)
                if not tries_left or not timeouts_left:
                    self.failures[name] += 1
                    advice = "Check the network and its address."
                    raise Unreachable(f"{name} {_complaint(error)}. {advice}") from None
            else:
                self.failures[name] = 0
                asked = reply.headers.get("retry-after", "")
                pause = float(asked) if asked.isdecimal() else pause
                if reply.status not in TRANSIENT or not tries_left or pause > LONGEST_WAIT:
                    return reply
            time.sleep(pause)
            pause *= 3

    def _exchange(self, request: Request, url: str, deadline: float) -> Reply:
        endpoint = request.endpoint
        headers = {"user-agent": f"depbump/{__version__}", "accept-encoding": "gzip", **request.headers}
        check, sent = None, url
        if endpoint and guard.origin(endpoint.url) == guard.origin(url):
            headers |= {"authorization": endpoint.authorization} if endpoint.authorization else {}
            if endpoint.query not in url:
                sent += ("&" if "?" in url else "?") + endpoint.query
        else:
            check = self._guard(request, url)
        silence = self.timeout * SLOW if request.slow else self.timeout
        timeout = min(silence, max(deadline - time.monotonic(), 0.01))
        outgoing = httpx.Request(request.method, sent, headers=headers, content=request.body)
        outgoing.extensions = {
            "timeout": httpx.Timeout(timeout, pool=None).as_dict(),
            "trace": partial(_on_connection, check),
        }
        _running.deadline = deadline
        with self._client(guard.origin(url), endpoint.ca_file if endpoint else None) as client:
            response = client.send(outgoing, stream=True)
            try:
                body = _drain(response, request.limit, self.large)
            finally:
                response.close()
                del response.stream  # it points back, and the cycle would keep 15 KB of each request
        return Reply(response.status_code, url, dict(response.headers), body)

    def _guard(self, request: Request, url: str) -> Callable[[str], None] | None:
        """Check the host, and return the check for the socket: a name may resolve differently twice."""
        scheme, name, _ = guard.origin(url)
        # Where a company's cache answers for a registry, it answers for the registry's file host too.
        home = guard.origin(request.endpoint.url) if request.endpoint else None
        cache = (
            self._resolve(home[1]) if home and home[::2] == guard.origin(url)[::2] == ("https", 443) else []
        )

        def check(address: str) -> None:
            if not guard.is_public(address) and address not in cache:
                raise Refused(f"{host(url)} is not a public address, so the link was not followed")

        addresses = self._resolve(name)
        for address in addresses:
            check(address)
        if scheme in self.proxies or "all" in self.proxies:
            return None  # the proxy resolves the name, and the socket leads to the proxy
        if not addresses:
            raise Unreachable(f"{host(url)} could not be reached. Check the network and its address.")
        return check

    @once
    def _resolve(self, name: str) -> list[str]:
        return self.resolver(name)

    @contextmanager
    def _client(self, origin: guard.Origin, ca_file: str | None) -> Iterator[httpx.Client]:
        """Lend a client with one connection. httpx's own pool takes quadratic time in its connections."""
        with self._turns:
            idle = self._idle[origin, ca_file]
            try:
                client = idle.pop()
            except IndexError:
                client = self._new_client(origin[0], ca_file)
            try:
                yield client
            finally:
                if sum(map(len, list(self._idle.values()))) < 2 * MOST_CONNECTIONS:
                    idle.append(client)
                else:
                    client.close()

    def _new_client(self, scheme: str, ca_file: str | None) -> httpx.Client:
        try:
            trust = self._trust(scheme, ca_file)
            return httpx.Client(verify=trust, transport=self.wire, trust_env=bool(self.proxies))
        except (OSError, ImportError, ValueError) as error:
            advice = "Check the certificate and proxy settings."
            raise Unreachable(f"No connection can be set up ({type(error).__name__}). {advice}") from None

    @once
    def _trust(self, scheme: str, ca_file: str | None) -> ssl.SSLContext:
        if scheme == "http":  # loading the certificates takes longer than a look-up
            return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context = httpx.create_ssl_context()
        if ca_file:
            context.load_verify_locations(ca_file)
        return context


def _on_connection(check: Callable[[str], None] | None, event: str, facts: dict[str, Any]) -> None:
    if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
        stream = facts["return_value"]
        stream.read = partial(_read_in_time, stream.read)
        if check and ".connect_tcp" in event:
            check(stream.get_extra_info("server_addr")[0])


def _read_in_time(read: Callable[[int, float], bytes], max_bytes: int, timeout: float) -> bytes:
    """Read until the deadline. httpx limits only each silence, so an answer that drips would never end."""
    left = _running.deadline - time.monotonic()
    if left <= 0:
        raise httpx.ReadTimeout("too slow")
    return read(max_bytes, min(timeout, left))


def _drain(response: httpx.Response, limit: int, large: threading.Semaphore) -> bytes:
    """Return the body. It is inflated here, where the limit can stop a bomb within one chunk."""
    packed = response.headers.get("content-encoding") == "gzip"
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    # Closing frees the bytes, which a remembered failure's frames would otherwise hold.
    with ExitStack() as turn, io.BytesIO() as body:
        for chunk in response.iter_raw():
            while chunk:
                before = body.tell()
                body.write(inflater.decompress(chunk, 1 << 20) if packed else chunk)
                chunk = inflater.unconsumed_tail
                if body.tell() > limit:
                    raise Refused(f"{host(str(response.url))} sent more than the limit of {limit:,} bytes")
                if before <= LARGE < body.tell():
                    turn.enter_context(large)
                if inflater.unused_data:  # the inflater would hoard all that follows the end
                    return body.getvalue()
        if packed and response.num_bytes_downloaded and not inflater.eof:
            raise httpx.ReadError("cut short")
        return body.getvalue()


def _complaint(error: Exception) -> str:
    """Describe a failure without the error's own text, which may quote a header."""
    if isinstance(error, httpx.TimeoutException):
        return "did not answer in time"
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "has a certificate that is not trusted (SSL_CERT_FILE names others to trust)"
    return "could not be reached" if isinstance(error, httpx.ConnectError) else "broke off its answer"
