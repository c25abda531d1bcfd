"""The packages that arrive, move or leave with an upgrade are held to the same rule as the upgrade."""

import pytest

from tests.assess.test_dependents import COMPILED
from tests.plan.test_plan import NEW, OLD, lib

RUN = {"index.js": "exports.run = () => 1"}


def locked(**parents):
    """Return a compiled file with each package at 1.0, under the package that brings it in."""
    pins = (f"{name}==1.0\n    # via {via or '-r requirements.in'}\n" for name, via in parents.items())
    direct = "\n".join(name for name, via in parents.items() if not via)
    return {"requirements.in": direct, "requirements.txt": COMPILED + "".join(pins)}


def test_a_package_that_arrives_deep_down_must_run_on_the_projects_node(depbump, repo, registry):
    registry.npm("wire", "1.0.0", RUN, engines={"node": ">=22"})
    registry.npm("middle", "1.0.0", RUN, dependencies={"wire": "^1.0.0"})
    registry.npm("kit", "1.0.0", RUN)
    registry.npm("kit", "1.1.0", RUN)
    registry.npm("kit", "1.2.0", RUN, dependencies={"middle": "^1.0.0"})
    manifest = {"engines": {"node": "20.x"}, "dependencies": {"kit": "1.0.0"}}
    repo.write({"package.json": manifest, "a.js": "require('kit').run()"})
    kit = depbump.upgrades()["kit"]
    assert (kit["verdict"], kit["safe_target"]) == ("blocked", "1.1.0")
    assert "it brings in wire ^1.0.0, which needs Node >=22" in kit["reason"]
    assert [move["name"] for move in kit["indirect"]] == ["middle", "wire"]

    registry.npm("kit", "2.0.0", {"index.js": "exports.run = () => 2"}, dependencies={"middle": "^1.0.0"})
    assert depbump.upgrades()["kit"]["verdict"] == "blocked"  # no run would settle it


def test_a_package_that_leaves_breaks_the_lines_that_import_it(depbump, repo, registry):
    lib(registry, "helper", {"1.0": OLD})
    lib(registry, "frame", {"1.0": OLD}, requires=["helper"])
    lib(registry, "frame", {"1.1": OLD})
    repo.write(locked(frame="", helper="frame") | {"app.py": "import frame\nimport helper\n"})
    [finding] = depbump.upgrades()["frame"]["findings"]
    assert (finding["effect"], finding["sites"][0]["line"]) == ("breaks", 2)
    assert finding["fix"] == "Declare helper in requirements.in."


def test_an_indirect_move_is_checked_against_a_dependent_that_never_declared_it(depbump, repo, registry):
    lib(registry, "core", {"1.0": OLD, "2.0": NEW})
    lib(registry, "frame", {"1.0": OLD}, requires=["core<2"])
    lib(registry, "frame", {"1.1": OLD}, requires=["core>=2"])
    lib(registry, "addon", {"1.0": "from core import gone\n"}, requires=["frame"])
    repo.write(locked(addon="", core="frame", frame="") | {"app.py": "import addon, frame\n"})
    frame = depbump.upgrades()["frame"]
    assert frame["verdict"] == "blocked"
    assert "takes core to 2.0, which breaks addon 1.0" in frame["reason"]


def test_a_module_that_goes_is_looked_for_in_every_direct_dependency(depbump, repo, registry):
    registry.pypi("tools", "1.0", {"tools/__init__.py": "", "extras/__init__.py": OLD})
    registry.pypi("tools", "2.0", {"tools/__init__.py": ""})
    lib(registry, "other", {"1.0": "import extras\n"})
    repo.write({"requirements.txt": "tools==1.0\nother==1.0\n", "app.py": "import other\n"})
    assert "breaks other 1.0" in depbump.upgrades()["tools"]["reason"]


def test_code_is_not_unchanged_if_a_package_that_it_calls_moves(depbump, repo, registry):
    calling = "import core\ndef keep(x):\n    return core.keep(x)\n"
    lib(registry, "core", {"1.0": OLD, "2.0": OLD.replace("return x", "return -x")})
    lib(registry, "frame", {"1.0": calling}, requires=["core<2"])
    lib(registry, "frame", {"2.0": calling}, requires=["core<2"])
    lib(registry, "frame", {"3.0": calling}, requires=["core>=2"])
    repo.write(locked(core="frame", frame="") | {"app.py": "import frame\nframe.keep(1)\n"})
    frame = depbump.upgrades()["frame"]
    assert (frame["verdict"], frame["safe_target"], frame["safe_basis"]) == ("unknown", "2.0", "unchanged")


def test_a_new_required_peer_is_part_of_the_upgrade(depbump, repo, registry):
    for name in "needed", "optional":
        registry.npm(name, "3.0.0", RUN)
    registry.npm("kit", "1.0.0", RUN)
    peers = {
        "peerDependencies": {"needed": "^3", "optional": "^3"},
        "peerDependenciesMeta": {"optional": {"optional": True}},
    }
    registry.npm("kit", "2.0.0", RUN, **peers)
    repo.write({"package.json": {"dependencies": {"kit": "1.0.0"}}, "a.js": "require('kit').run()"})
    kit = depbump.upgrades()["kit"]
    assert kit["indirect"] == [{"name": "needed", "old": None, "new": "3.0.0", "is_peer": True}]
    assert (kit["verdict"], kit["findings"][0]["subject"]) == ("review", "needed")


def test_a_blocker_that_the_same_plan_replaces_is_no_blocker(depbump, repo, registry):
    for version in "1.0.0", "2.0.0":
        registry.npm("host", version, RUN)
        registry.npm("leaf", version, RUN, peerDependencies={"host": f"^{version}"})
        registry.npm("middle", version, RUN, dependencies={"leaf": version})
        registry.npm("widget", version, RUN, dependencies={"middle": version})
    top = {"dependencies": {"host": "1.0.0", "widget": "1.0.0"}}
    entries = {
        "host": {},
        "widget": {"dependencies": {"middle": "1.0.0"}},
        "middle": {"dependencies": {"leaf": "1.0.0"}},
        "leaf": {"peerDependencies": {"host": "^1.0.0"}},
    }
    packages = {f"node_modules/{name}": {"version": "1.0.0", **more} for name, more in entries.items()}
    repo.write(
        {"package.json": top, "package-lock.json": {"lockfileVersion": 3, "packages": {"": top, **packages}}}
    )
    host = depbump.upgrades()["host"]
    assert (host["target"], host["blocked"], host["group"]) == ("2.0.0", False, "host, widget")


def test_the_shared_cache_holds_none_of_the_repos_code(depbump, repo, registry, tmp_path):
    lib(registry, "kit", {"1.0": "def new(x): return x\nold = new\n", "2.0": "def new(x): return x\n"})
    repo.write(
        {"requirements.txt": "kit==1.0\n", "app.py": "from kit import old as our_own\nour_own('our text')\n"}
    )
    first = depbump.upgrades()
    kept = b"".join(path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file())
    assert first["kit"]["findings"][0]["edits"] and b"our_own" not in kept and b"our text" not in kept
    assert depbump.upgrades() == first


def test_assessments_that_came_with_the_repo_prove_nothing(depbump, repo, registry):
    lib(registry, "kit", {"1.0": OLD, "1.1": NEW})
    repo.write({"requirements.txt": "kit==1.0\n", "app.py": "from kit import gone\n"})
    depbump("plan")
    stored = repo.read(path := ".depbump/evidence/assessments.json")
    assert '"proven"' in stored
    repo.write({path: stored.replace('"proven"', '"hint"')})
    assert depbump.upgrades()["kit"]["findings"][0]["effect"] == "breaks"


@pytest.mark.parametrize(
    ("marker", "direct"), [('; python_version >= "3"', "frame"), ('; extra == "fast"', "frame[fast]")]
)
def test_a_requirement_behind_a_marker_moves_too_under_any_module_name(
    depbump, repo, registry, marker, direct
):
    for version, code in ("1.0", OLD), ("2.0", NEW):
        registry.pypi("soup4", version, {"sp/__init__.py": code})
    lib(registry, "frame", {"1.0": OLD}, requires=[f"soup4<2{marker}"])
    lib(registry, "frame", {"1.1": OLD}, requires=[f"soup4>=2{marker}"])
    repo.write(
        locked(frame="", soup4="frame") | {"requirements.in": direct, "app.py": "from sp import gone\n"}
    )
    assert depbump.upgrades()["frame"]["verdict"] == "breaks"


@pytest.mark.parametrize(
    ("needs", "verdict"), [("core>=2", "blocked"), ("core>=9", "unknown"), ("middle", "blocked")]
)
def test_an_upgrade_that_cannot_be_installed_is_not_safe(depbump, repo, registry, needs, verdict):
    lib(registry, "core", {"1.0": OLD})
    lib(registry, "core", {"2.0": OLD}, python=">=3.13")
    lib(registry, "pinned", {"1.0": OLD, "2.0": OLD})
    lib(registry, "middle", {"1.0": OLD}, requires=["pinned>=2"])
    lib(registry, "frame", {"1.0": OLD}, requires=["core>=1"])
    lib(registry, "frame", {"1.1": OLD}, requires=[needs])
    repo.write(
        {
            "requirements.txt": "frame==1.0\npinned==1.0\n",
            ".python-version": "3.10",
            "app.py": "import frame\n",
        }
    )
    assert depbump.upgrades("--only", "frame")["frame"]["verdict"] == verdict


def test_a_dependent_is_read_for_a_patch_and_for_a_package_that_leaves(depbump, repo, registry):
    lib(registry, "helper", {"1.0": OLD})
    lib(registry, "engine", {"1.0": OLD, "1.0.1": NEW})
    lib(registry, "frame", {"1.0": OLD}, requires=["helper"])
    lib(registry, "frame", {"1.1": OLD})
    lib(registry, "addon", {"1.0": "import helper\nfrom engine import gone\n"}, requires=["engine", "frame"])
    repo.write(locked(addon="", engine="", frame="", helper="frame") | {"app.py": "import addon\n"})
    assert {name: one["verdict"] for name, one in depbump.upgrades().items()} == {
        "engine": "blocked",
        "frame": "review",
    }


def test_a_locked_package_that_refuses_an_indirect_move_must_make_room(depbump, repo, registry):
    lib(registry, "core", {"1.0": OLD, "2.0": OLD, "3.0": OLD})
    lib(registry, "shy", {"1.0": OLD}, requires=["core<3"])
    lib(registry, "other", {"1.0": OLD}, requires=["shy"])
    for version, range in ("1.0", ""), ("1.1", ">=2"), ("1.2", ">=3"):
        lib(registry, "frame", {version: OLD}, requires=[f"core{range}"])
    repo.write(locked(core="frame, shy", frame="", other="", shy="other"))
    frame = depbump.upgrades()["frame"]
    assert (frame["verdict"], frame["safe_target"]) == ("blocked", "1.1")
    assert "shy 1.0 needs <3" in frame["reason"]

    lib(registry, "shy", {"1.1": OLD}, requires=["core<4"])
    frame = depbump.upgrades()["frame"]
    assert (frame["verdict"], [one["new"] for one in frame["indirect"]]) == ("safe", ["3.0", "1.1"])


@pytest.mark.parametrize(("call", "verdict"), [("fast", "review"), ("plain", "safe")])
def test_a_package_that_becomes_optional_may_still_be_imported(depbump, repo, registry, call, verdict):
    code = "def fast():\n    import speed\ndef plain(): pass\n"
    lib(registry, "speed", {"1.0": OLD})
    lib(registry, "frame", {"1.0": code}, requires=["speed"])
    lib(registry, "frame", {"1.1": code}, requires=['speed; extra == "fast"'])
    repo.write(locked(frame="", speed="frame") | {"app.py": f"import frame\nframe.{call}()\n"})
    assert depbump.upgrades()["frame"]["verdict"] == verdict
