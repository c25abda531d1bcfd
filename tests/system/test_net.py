import gzip
import itertools
import socket
import time

import httpx
import pytest

from depbump.records.errors import Refused, Unreachable
from depbump.system import tuning
from depbump.system.cache import Cache
from depbump.system.net.http import Endpoint, Http, Request
from depbump.system.net.transport import Transport
from depbump.system.workers import parallel

PUBLIC = "93.184.216.34"


class Wire(httpx.BaseTransport):
    """Stands in for the network, so no socket is opened."""

    def __init__(self, redirects=()):
        self.redirects, self.seen = dict(redirects), []

    def handle_request(self, request):
        self.seen.append(request)
        target = self.redirects.get(str(request.url))
        headers = {"location": target} if target else {}
        return httpx.Response(302 if target else 200, headers=headers, stream=httpx.ByteStream(b"page"))


def transport(wire, **addresses):
    sender = Transport(5, lambda name: addresses.get(name.partition(".")[0], [PUBLIC]), wire)
    sender.proxies = {}
    return sender


PRIVATE = """127.0.0.1 10.1.2.3 192.168.0.9 169.254.0.7 100.64.0.1 0.0.0.0 224.0.0.1
    ::1 fd00::1 fe80::1%1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::""".split()


@pytest.mark.parametrize("address", PRIVATE)
def test_a_link_never_leads_to_a_private_address(address):
    wire = Wire({"https://blog.test/": "http://inside.test/"})
    sender = transport(wire, inside=[PUBLIC, address])
    for url in "http://inside.test/", "https://blog.test/":
        with pytest.raises(Refused, match="not a public address"):
            sender.send(Request(url))
    assert [request.url.host for request in wire.seen] == ["blog.test"]


@pytest.mark.parametrize(
    "url", ["file:///etc/hostname", "ftp://blog.test/", "http://", "http://[", "//blog.test"]
)
def test_only_http_is_followed(url):
    with pytest.raises(Refused):
        transport(Wire()).send(Request(url))


def test_a_name_that_resolves_differently_the_second_time_gets_no_request(serve):
    server = serve()
    with pytest.raises(Refused):
        transport(None).send(Request(server.url))
    assert not server.requests


def test_a_credential_stays_with_its_origin():
    hops = ["https://index.test/a", "https://index.test/b", "http://index.test/", "https://files.test/"]
    wire = Wire(itertools.pairwise(hops))
    endpoint = Endpoint.at("https://me:s%40cret@index.test/simple/")
    assert transport(wire).send(Request(hops[0], endpoint)).body == b"page"
    assert [request.headers.get("authorization") for request in wire.seen] == ["Basic bWU6c0BjcmV0"] * 2 + [
        None
    ] * 2
    assert endpoint.url == "https://index.test/simple"
    assert "bWU" not in repr(endpoint)


def test_a_private_registry_vouches_for_no_other_private_address():
    sender = transport(Wire(), index=["10.0.0.1"], files=["10.0.0.1"], admin=["10.0.0.2"])
    endpoint = Endpoint("https://index.test")
    assert sender.send(Request("https://files.test/", endpoint)).status == 200
    for url in "https://admin.test/", "https://index.test:8443/", "http://files.test/":
        with pytest.raises(Refused):
            sender.send(Request(url, endpoint))


@pytest.fixture
def fetch(serve, tmp_path):
    server = serve()

    def fetch(**options):
        http = Http(Cache(tmp_path, 1 << 20), offline=False, timeout=0.3)
        request = Request(f"{server.url}/it", Endpoint(server.url), **options)
        return http.fetch(request, lambda reply: reply.body.decode(), str)

    fetch.server = server
    return fetch


def test_the_cache_revalidates_and_keeps_no_failure(fetch):
    routes, requests = fetch.server.routes, fetch.server.requests
    routes["/it"] = (403, {}, b"")
    with pytest.raises(Unreachable, match="403"):
        fetch()
    routes["/it"] = (200, {"ETag": '"1"'}, "one")
    assert fetch() == "one"
    routes["/it"] = (304, {"Cache-Control": "max-age=60"}, b"")
    assert fetch() == fetch() == "one"
    assert [request.headers.get("if-none-match") for request in requests] == [None, None, '"1"']


def test_a_passing_fault_is_tried_again(fetch):
    answers = iter([None, (429, {"Retry-After": "0"}, b""), "fine"])
    fetch.server.routes["/it"] = lambda request: next(answers)
    assert fetch() == "fine"


def test_a_bomb_and_a_silent_host_are_given_up(fetch):
    fetch.server.routes["/it"] = (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(1 << 20)))
    with pytest.raises(Refused, match="limit"):
        fetch(limit=1000)
    fetch.server.routes["/it"] = lambda request: time.sleep(2)
    with pytest.raises(Unreachable, match="in time"):
        fetch()


def test_a_host_is_resolved_once_and_a_failure_again(monkeypatch):
    asked = []

    def resolver(host, port):
        asked.append(host)
        if asked == ["flaky.test"] * len(asked) and len(asked) < 3:
            raise socket.gaierror
        return [host]

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    tuning.resolve_each_host_once.__wrapped__()
    with pytest.raises(socket.gaierror):
        socket.getaddrinfo("flaky.test", 443)
    assert socket.getaddrinfo("flaky.test", 443) == ["flaky.test"]
    assert parallel(lambda _: socket.getaddrinfo("a.test", 443), range(40)) == [["a.test"]] * 40
    assert asked.count("a.test") == 1
