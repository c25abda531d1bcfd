"""The public Python index and npm registry on loopback: each answer is asked for once, and served late."""

import gzip
import hashlib
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx
from packageurl.contrib import purl2url

from depbump.system.cache import Cache, digest
from depbump.system.workers import Once
from tests.support.server import Request, Server, ranged

LATENCY = 0.05
MAX_AGE = 600
UPSTREAM = {"pypi": purl2url.get_repo_url("pkg:pypi/a@1"), "npm": purl2url.get_download_url("pkg:npm/a@1")}
SIMPLE = "application/vnd.pypi.simple.v1+json"


class Mirror(Server):
    """Serves `/pypi/simple/`, `/pypi/pypi/` and `/npm/`.

    `/_stats` has the bytes sent since it was last asked. `/_set` takes `mbit`, a limit on bandwidth that all
    connections share, and `max_age`, the seconds for which answers stay fresh.
    """

    def __init__(self, store: Path) -> None:
        super().__init__()
        self.store, self.once, self.client = Cache(store, 1 << 40), Once(), httpx.Client(timeout=120)
        self.hosts = {name: urlsplit(url).netloc for name, url in UPSTREAM.items()}
        self.fallback, self.routes = self._answer, {"/_stats": self._stats, "/_set": self._set}
        self.mbit, self.max_age = 0.0, MAX_AGE
        self._line, self._line_free_at = threading.Lock(), 0.0

    def _set(self, request: Request) -> str:
        self.mbit, self.max_age = (
            float(request.query.get("mbit", 0)),
            int(request.query.get("max_age", MAX_AGE)),
        )
        return ""

    def _answer(self, request: Request) -> tuple[int, dict[str, str], bytes]:
        """Return the recorded answer once it would have arrived."""
        answer = self._replay(request)
        size = 0 if request.method == "HEAD" else len(answer[2])
        with self._line:
            start = max(self._line_free_at, time.monotonic())
            self._line_free_at = arrival = start + (size * 8 / (self.mbit * 1e6) if self.mbit else 0)
        time.sleep(max(0, arrival - time.monotonic()) + LATENCY)
        return answer

    def _stats(self, _: Request) -> dict[str, int]:
        sent, self.sent = self.sent, 0
        self.requests.clear()
        return {"bytes": sent}

    def _replay(self, request: Request) -> tuple[int, dict[str, str], bytes]:
        _, place, path = request.path.split("/", 2)
        if place not in self.hosts:
            return 404, {}, b""
        if "/-/" in path or place not in UPSTREAM:
            data = self.once(request.path, lambda: self._record(place, path, "*/*"))
            return ranged(data)(request) if data else (404, {}, b"")
        kind = SIMPLE if path.startswith("simple/") else "application/json"
        body = self.once(request.path, lambda: self._localise(place, self._record(place, path, kind)))
        headers = {
            "ETag": f'"{hashlib.md5(body).hexdigest()}"',
            "Cache-Control": f"public, max-age={self.max_age}",
        }
        if request.headers.get("if-none-match") == headers["ETag"]:
            return 304, headers, b""
        return (
            (200, headers | {"Content-Type": kind, "Content-Encoding": "gzip"}, body)
            if body
            else (404, {}, b"")
        )

    def _record(self, place: str, path: str, accept: str) -> bytes:
        url = f"https://{self.hosts[place]}/{path}"
        if (data := self.store.read("answers", url)) is None:
            reply = self.client.get(url, headers={"accept": accept}, follow_redirects=True)
            data = b"" if reply.status_code == 404 else reply.raise_for_status().content
            self.store.write("answers", url, data)
        return data

    def _localise(self, place: str, document: bytes) -> bytes:
        """Points the archives' addresses here."""
        if place == "pypi" and b'.whl"' in document:
            host = urlsplit(
                document.rpartition(b'.whl"')[0].rpartition(b'"url"')[2].decode().strip(': "')
            ).netloc
            self.hosts[place := digest(host)] = host
        local = document.replace(f"https://{self.hosts[place]}/".encode(), f"{self.url}/{place}/".encode())
        return gzip.compress(local, 6) if document else b""


if __name__ == "__main__":
    print(Mirror(Path(sys.argv[1])).url, flush=True)
    sys.stdin.read()
