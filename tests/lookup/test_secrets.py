"""A token in any part of an index's address is neither shown nor stored."""

import random
from pathlib import Path

import pytest

from depbump.system import secrets
from tests.managers.go.proxy import go_mod, publish
from tests.managers.rust.conftest import Index

TOKEN = "tok9Dummy8Value7"
FILES = {
    "requirements.txt": "a==1.0.0\n",
    "package.json": {"dependencies": {"a": "1.0.0"}},
    "Cargo.toml": "[package]\nname = 'app'\n[dependencies]\na = '=1.0.0'\n",
    "go.mod": go_mod("example.com/a v1.0.0"),
}


@pytest.mark.parametrize("place", ["path", "query"])
def test_a_token_in_an_address_reaches_its_server_alone(depbump, repo, registry, env, place):
    prefix, query = (f"/{TOKEN}", "") if place == "path" else ("", f"?key={TOKEN}")
    registry.url += prefix  # so that its links hold the token too
    index = Index(registry)
    for version in "1.0.0", "1.0.1":
        registry.pypi("a", version, {"a.py": ""})
        registry.npm("a", version, {"index.js": ""})
        index.publish("a", version)
        publish(registry, "example.com/a", f"v{version}", {"a.go": "package a\n"})
    routes, registry.routes = registry.routes, {}

    def guarded(request):
        answer = routes.get(request.path.removeprefix(prefix), (404, {}, ""))
        if TOKEN not in request.handler.path:
            return 403, {}, ""
        return answer(request) if callable(answer) else answer

    registry.fallback = guarded
    for name, path in {"PYPI": "simple", "NPM": "npm", "CARGO": "cargo", "GO": "go"}.items():
        env[f"DEPBUMP_{name}_URL"] = f"{registry.url}/{path}{query}"
    repo.write(FILES)

    assert len(depbump.json("plan")["upgrades"]) == 4
    assert len(depbump.json("plan", "--offline")["upgrades"]) == 4
    routes.clear()
    failed = depbump("plan", status=None, env={"DEPBUMP_CACHE_DIR": f"{env['DEPBUMP_CACHE_DIR']}/new"})

    written = [*Path(env["DEPBUMP_CACHE_DIR"]).rglob("*"), *(repo.path / ".depbump").rglob("*")]
    assert [path for path in written if path.is_file() and TOKEN.encode() in path.read_bytes()] == []
    assert "config.json" in failed.stderr and TOKEN not in failed.stdout + failed.stderr


def test_a_broken_line_is_quoted_without_its_token(depbump, repo):
    repo.write(
        {"requirements.txt": f"a b https://corp.example/{TOKEN} ==\n\\ ?https://corp.example?k={TOKEN}\n"}
    )
    done = depbump("deps", status=None)
    assert TOKEN not in done.stdout + done.stderr


def test_each_part_of_an_address_is_masked_by_value(monkeypatch):
    rng = random.Random(1)
    shapes = "https://{}@h.example/simple", "https://me:{}@h.example", "https://h.example/{}/simple/"
    for shape in *shapes, "sparse+https://h.example/index?a=1&sig={}", "https://{}.h.example/npm":
        for _ in range(20):
            monkeypatch.setattr(secrets, "_known", [])
            token = "".join(rng.choices("abcdef0123456789", k=rng.randrange(16, 60))) + "a1"
            secrets.add_address(shape.format(token))
            assert secrets.mask(f"GET {token} simple index") == "GET *** simple index"
