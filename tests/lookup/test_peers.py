"""A lock with no peer ranges hides no indirect package's."""

import pytest

NEEDS = {"host": {}, "kit": {"plugin": "^1.0.0"}, "plugin": {}}
YARN = "".join(
    f'{name}@^1.0.0:\n  version "1.0.0"\n' + ('  dependencies:\n    plugin "^1.0.0"\n' if needs else "")
    for name, needs in NEEDS.items()
)
NPM = {
    "lockfileVersion": 1,
    "dependencies": {name: {"version": "1.0.0", "requires": needs} for name, needs in NEEDS.items()},
}


def verdict(depbump, repo, registry, lock, target, peer):
    for version in "1.0.0", target:
        registry.npm("host", version, {"index.js": "exports.a = 1"})
    registry.npm("kit", "1.0.0", {"index.js": ""}, dependencies=NEEDS["kit"])
    registry.npm("plugin", "1.0.0", {"index.js": ""}, peerDependencies={"host": peer})
    manifest = {"dependencies": {"host": "^1.0.0", "kit": "^1.0.0"}}
    repo.write(lock | {"package.json": manifest, "a.js": "require('host').a"})
    return depbump.upgrades(status=None)["host"]["verdict"]


@pytest.mark.parametrize(
    ("lock", "peer", "expected"),
    [
        ({"yarn.lock": YARN}, "^1.0.0", "blocked"),
        pytest.param({"package-lock.json": NPM}, "^1.0.0", "blocked", marks=pytest.mark.slow),
        pytest.param({"yarn.lock": YARN}, ">=1", "safe", marks=pytest.mark.slow),
    ],
)
def test_a_breaking_bump_is_held_to_them(depbump, repo, registry, lock, peer, expected):
    assert verdict(depbump, repo, registry, lock, "2.0.0", peer) == expected


@pytest.mark.parametrize(
    ("lock", "peer", "expected"),
    [
        ({"yarn.lock": YARN}, "~1.0.0", "blocked"),
        pytest.param({"package-lock.json": NPM}, "1.0.0", "blocked", marks=pytest.mark.slow),
        pytest.param({"yarn.lock": YARN}, "^1.0.0", "safe", marks=pytest.mark.slow),
    ],
)
def test_so_is_a_compatible_one(depbump, repo, registry, lock, peer, expected):
    assert verdict(depbump, repo, registry, lock, "1.1.0", peer) == expected


@pytest.mark.parametrize(("version", "asks_whole"), [("1.0.0", False), ("0.9.0", True)])
def test_one_release_is_asked_for_where_the_registry_has_it(depbump, repo, registry, version, asks_whole):
    registry.routes["/npm/plugin/1.0.0"] = {"version": version, "peerDependencies": {"host": "^1.0.0"}}
    assert verdict(depbump, repo, registry, {"yarn.lock": YARN}, "2.0.0", "^1.0.0") == "blocked"
    assert ("/npm/plugin" in registry.paths) == asks_whole
