"""A registry that misbehaves, at each stage and in each ecosystem. Afterwards the cache must not mislead."""

import gzip
import re
import socket
import struct
import time

import pytest

from tests.faults.world import SECRET, rows
from tests.support.registry import as_bytes

STAGES = {
    "index": r"/simple/demo/|/npm/demo|/cargo/de/mo/demo|/go/x.io/demo/@(v/list|latest)",
    "metadata": r".*(\.metadata|/config\.json|v1\.\d\.0\.(info|mod))",
    "archive": r".*(\.(whl|tgz|zip)|/download)",
}
HTML = {"Content-Type": "text/html"}
LOGIN = "<!doctype html>\n<title>Sign in</title>\n<a href='/sso'>Sign in</a>\n"


def reset(request, body):
    request.handler.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def raw(make):
    def send(request, body):
        request.handler.wfile.write(make(body))

    return send


def forever(piece, pause, head=b"HTTP/1.1 200 OK\r\n\r\n"):
    def send(request, body):
        request.handler.wfile.write(head)
        while True:
            request.handler.wfile.write(piece)
            time.sleep(pause)

    return send


def sized(length, body):
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (length, body)


GZIP, KEEP = {"Content-Encoding": "gzip"}, {"Cache-Control": "max-age=600"}
FAULTS = {
    "silent": lambda request, body: time.sleep(3),
    "drips": forever(b" ", 0.1),
    "drips headers": forever(b"a", 0.1, b"HTTP/1.1 200 OK\r\nX-Slow: "),
    "endless": forever(bytes(1 << 20), 0),
    "resets": reset,
    "truncates": raw(lambda body: sized(len(body), body[: len(body) // 2])),
    "not http": raw(lambda body: b"SSH-2.0\r\n\x00\xff"),
    "cut gzip": lambda request, body: (200, GZIP, gzip.compress(body)[:-12]),
    "false gzip": lambda request, body: (200, GZIP, body),
    "gzip bomb": lambda request, body: (200, GZIP, gzip.compress(bytes(300 << 20), 1)),
    "unknown coding": lambda request, body: (200, {"Content-Encoding": "br"}, bytes(range(255, 0, -1))),
    "limits": lambda request, body: (429, {"Retry-After": "3600"}, "slow down"),
    "limits oddly": lambda request, body: (429, {"Retry-After": "\xb2"}, "slow down"),
    "fails": lambda request, body: (503, HTML, "<h1>Down</h1>"),
    "refuses": lambda request, body: (401, {}, f"bad {request.headers.get('authorization')}"),
    "login page": lambda request, body: (200, HTML | KEEP, LOGIN),
    "login redirect": lambda request, body: (302, {"Location": f"/login?token={SECRET}"}, ""),
    "redirect loop": lambda request, body: (302, {"Location": request.handler.path}, ""),
    "redirect to nothing": lambda request, body: (302, {}, ""),
    "unasked 304": lambda request, body: (304, {}, ""),
    "no content": lambda request, body: (204, {}, ""),
    "error as JSON": lambda request, body: {"error": "sign in first"},
    "deep JSON": lambda request, body: '{"name":"demo","a":' + "[" * 200_000,
    "noise": lambda request, body: bytes(range(255, 0, -1)) * 9,
}
QUICK = "login page at index", "login page at metadata", "login page at archive", "truncates at archive"


def spoil(registry, stage, fault):
    """Gives the routes as they were."""
    sound = dict(registry.routes)

    def answer(request):
        body = sound.get(request.path, b"Metadata-Version: 2.1\n")
        body = body(request)[2] if callable(body) else body
        return fault(request, as_bytes(body))

    paths = [*sound, *(f"{path}.metadata" for path in sound)]
    registry.routes |= {path: answer for path in paths if re.fullmatch(STAGES[stage], path)}
    registry.routes["/login"] = 200, HTML, LOGIN
    return sound


@pytest.mark.parametrize("row", rows([f"{fault} at {stage}" for fault in FAULTS for stage in STAGES], QUICK))
def test_a_faulty_registry(world, registry, row):
    fault, stage = row.split(" at ")
    sound = spoil(world.publish().registry, stage, FAULTS[fault])
    is_slow = fault.startswith(("silent", "drips"))
    world.plan(env={"DEPBUMP_TIMEOUT": "0.3" if is_slow else "30"}).is_honest(3)
    registry.routes = sound
    world.plan().is_right()


@pytest.mark.parametrize("stage", rows(STAGES, ["archive"]))
def test_a_passing_fault_costs_nothing(world, registry, stage):
    def once(request, body):
        registry.routes[request.path] = sound.get(request.path, (404, {}, ""))
        return 429, {"Retry-After": "0"}, ""

    sound = spoil(world.publish().registry, stage, once)
    world.plan().is_right()


def test_a_registry_that_is_down(world, registry):
    world.publish().plan().is_right()
    registry.routes, registry.fallback = {}, lambda request: reset(request, b"")
    world.plan("--offline").is_right()
    world.plan(env={"DEPBUMP_CACHE_DIR": str(world.cache / "new")}).is_honest(3)


def test_a_proxy_that_refuses_what_it_lacks_still_serves_offline(world, registry):
    registry.fallback = lambda request: (403, {}, "")
    world.publish().plan().is_right()
    world.plan("--offline").is_right()


def test_an_archive_that_is_not_the_published_one(world, registry):
    """Go's proxy gives no hash, but its zip names the version."""
    sound = dict(world.publish().registry.routes)
    for path in filter(re.compile(STAGES["archive"]).fullmatch, sound):
        registry.routes[path] = sound[path.replace("1.1.0", "1.0.0")]
    outcome = world.plan()
    outcome.is_honest(3)
    outcome.is_refused(3, "does not match the hash")
    assert set(outcome.verdicts.values()) == {"unknown"}
    registry.routes = sound
    world.plan().is_right()
