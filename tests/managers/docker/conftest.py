import base64
import hashlib
import json
import re
import shutil
import subprocess
from urllib.parse import urljoin

import httpx
import pytest

from tests.support.server import Server

OCI = "application/vnd.oci.image"


class Distribution:
    """The real registry server, with images that tests push to it."""

    def __init__(self, url):
        self.url, self.host = url, url.removeprefix("http://")
        self.client = httpx.Client(base_url=url, trust_env=False)

    def push(self, name, tags, platforms="linux/amd64", **config):
        """Pushes an image with no layers under each of the tags, and returns its digest."""
        images = []
        for platform in platforms.split():
            facts = dict(zip(("os", "architecture", "variant"), platform.split("/"), strict=False))
            blob = json.dumps({**facts, "config": config, "author": tags}).encode()
            upload = urljoin(self.url, self.client.post(f"/v2/{name}/blobs/uploads/").headers["location"])
            self.client.put(f"{upload}&digest={_digest(blob)}", content=blob).raise_for_status()
            manifest = {"config": _descriptor("config", blob), "layers": []}
            images.append(
                self._put(name, None if " " in platforms else tags, "manifest", manifest)
                | {"platform": facts}
            )
        return (self._put(name, tags, "index", {"manifests": images}) if images[1:] else images[0])["digest"]

    def _put(self, name, tags, kind, fields):
        media = f"{OCI}.{kind}.v1+json"
        body = json.dumps({"schemaVersion": 2, "mediaType": media, **fields}).encode()
        for reference in (tags or _digest(body)).split():
            path = f"/v2/{name}/manifests/{reference}"
            self.client.put(path, content=body, headers={"content-type": media}).raise_for_status()
        return _descriptor(kind, body)


def _digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _descriptor(kind, content):
    return {"mediaType": f"{OCI}.{kind}.v1+json", "digest": _digest(content), "size": len(content)}


@pytest.fixture(scope="session")
def images(tmp_path_factory):
    """All tests share it, so each pushes under names of its own."""
    if not (program := shutil.which("docker-registry")):
        pytest.skip("needs Debian's docker-registry")
    folder = tmp_path_factory.mktemp("images")
    config = {
        "version": "0.1",
        "log": {"accesslog": {"disabled": True}},
        "storage": {"inmemory": {}},
        "http": {"addr": "127.0.0.1:0", "secret": "dummy"},
    }
    (folder / "config.yml").write_text(json.dumps(config))
    with (folder / "log").open("w") as log:
        server = subprocess.Popen([program, "serve", folder / "config.yml"], stderr=log, env={})
    try:
        while not (address := re.search(r"listening on ([\d.:]+)", (folder / "log").read_text())):
            with pytest.raises(subprocess.TimeoutExpired):
                server.wait(0.05)
        yield Distribution(f"http://{address[1]}")
    finally:
        server.kill()
        server.wait()


class Gate(Server):
    """Stands before the real server as hosted registries do: with tokens, pages and a limit on pulls."""

    def __init__(self, images):
        super().__init__()
        self.images, self.private, self.pulls_left = images, {}, 100
        self.host, self.fallback = self.url.removeprefix("http://"), self._forward
        self.routes["/token"] = self._token

    def _token(self, request):
        name = request.query["scope"].split(":")[1]
        login = base64.b64decode(request.headers.get("authorization", "").removeprefix("Basic ")).decode()
        assert request.query["service"] == "gate"
        return {"access_token": f"for-{name}" if self.private.get(name, login) == login else "for-nothing"}

    def _forward(self, request):
        name, kind = re.match(r"/v2/(.+)/(tags|manifests|blobs)/", request.path).groups()
        if request.headers.get("authorization") != f"Bearer for-{name}":
            return 401, {"WWW-Authenticate": f'Bearer realm="{self.url}/token",service="gate"'}, ""
        if (kind, request.method) == ("manifests", "GET"):
            self.pulls_left -= 1
            if self.pulls_left < 0:
                return 429, {"Retry-After": "21600"}, ""
        accept = {"accept": request.headers.get("accept", "")}
        answer = self.images.client.request(request.method, request.path, headers=accept)
        if kind != "tags" or answer.is_error:
            return (
                answer.status_code,
                {"Docker-Content-Digest": answer.headers.get("docker-content-digest", "")},
                answer.content,
            )
        tags = sorted(tag for tag in answer.json()["tags"] if tag > request.query.get("last", ""))
        link = {"Link": f'<{request.path}?n=2&last={tags[1]}>; rel="next"'} if tags[2:] else {}
        return 200, link, {"name": name, "tags": tags[:2]}


@pytest.fixture
def hub(serve, images, env):
    gate = serve(Gate, images)
    env["DEPBUMP_DOCKER_URL"] = gate.url
    return gate
