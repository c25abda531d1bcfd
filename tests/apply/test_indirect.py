"""Indirect packages that move by themselves, with the real package managers and a loopback OSV."""

import os
import shutil
import subprocess

import pytest

from depbump.api import plugins
from depbump.project.discovery import discover
from depbump.system.repo import Repo
from tests.managers.go.proxy import go_mod
from tests.managers.go.proxy import publish as publish_module
from tests.managers.javascript.test_real_tools import Workbench
from tests.managers.rust.conftest import Index
from tests.support.forge import Osv
from tests.support.python import pep621

slow = pytest.mark.slow
LATER = "1.1.0", "1.2.0", "1.3.0", "2.0.0"


@pytest.fixture
def osv(serve, env):
    """`deep` is vulnerable below 1.2.0."""
    osv = serve(Osv)
    env |= {"DEPBUMP_OSV_URL": osv.url, "DEPBUMP_SOURCES": "registry,advisories"}
    env["DEPBUMP_PUBLIC_MIRROR"] = "true"
    return osv


def advise(osv, ecosystem, name="deep", fixed="1.2.0"):
    osv.add("FLAW-1", ecosystem, name, ["1.0.0", "v1.0.0"], [{"introduced": "0"}, {"fixed": fixed}])


def run(repo, line):
    if not shutil.which(line.split()[0], path=repo.env["PATH"]):
        pytest.skip(f"{line.split()[0]} is not installed")
    done = subprocess.run(line.split(), cwd=repo.path, env=repo.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def locked(repo):
    return sorted(f"{one.name} {one.version}" for one in discover(Repo(repo.path), []).projects[0].locked)


def fix(depbump, repo, *changed):
    """Applies the plan, which must change these files alone."""
    repo.write({".gitignore": "node_modules\n.yarn\n.pnp*\n.venv\n.pdm-python\ntarget\n"}).commit()
    plan = depbump.json("apply")
    assert repo.git("status", "--porcelain").split() == [word for name in changed for word in ("M", name)]
    (upgrade,) = plan["upgrades"]
    assert (upgrade["is_indirect"], upgrade["verdict"], upgrade["fixes"][0]["id"]) == (True, "safe", "FLAW-1")
    return plan


POETRY = "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = '^3.11'\ntop = '*'\n"
POETRY += "[[tool.poetry.source]]\nname = 'local'\nurl = 'INDEX'\n"
PDM = pep621("top") + "[tool.pdm]\ndistribution = false\n[[tool.pdm.source]]\nname = 'pypi'\nurl = 'INDEX'\n"
PDM_DEV = PDM.replace("'top'", "") + "[dependency-groups]\ntest = ['top']\n"
PIPFILE = (
    "[[source]]\nname = 'local'\nurl = 'INDEX'\nverify_ssl = false\n[packages]\n[dev-packages]\ntop = '*'\n"
)


@pytest.mark.parametrize(
    ("manifest", "lock", "check"),
    [
        pytest.param(pep621("top"), "uv.lock", "uv lock --check", id="uv"),
        pytest.param(POETRY, "poetry.lock", "poetry check --lock", id="poetry", marks=slow),
        pytest.param(PDM, "pdm.lock", "pdm lock --check", id="pdm", marks=slow),
        pytest.param(PDM_DEV, "pdm.lock", "pdm lock --check", id="pdm-dev", marks=slow),
        pytest.param(PIPFILE, "Pipfile.lock", "pipenv verify", id="pipenv", marks=slow),
    ],
)
def test_python(depbump, repo, registry, osv, manifest, lock, check):
    registry.pypi("top", "1.0.0", {"top.py": ""}, requires=["middle"])
    registry.pypi("middle", "1.0.0", {"middle.py": ""}, requires=["deep<2"])
    registry.pypi("deep", "1.0.0", {"deep.py": ""})
    repo.write(
        {"Pipfile" if manifest == PIPFILE else "pyproject.toml": manifest.replace("INDEX", registry.pypi_url)}
    )
    run(repo, f"{check.split()[0]} lock")
    shutil.rmtree(repo.env["HOME"] + "/.cache", ignore_errors=True)  # Pipenv would trust its cache
    for version in LATER:
        registry.pypi("deep", version, {"deep.py": ""})
    advise(osv, "PyPI")

    (exposure,) = fix(depbump, repo, lock)["exposures"]

    assert exposure["path"] == ["top", "middle", "deep"]
    assert locked(repo) == ["deep 1.2.0", "middle 1.0.0", "top 1.0.0"]
    run(repo, check)


@pytest.mark.parametrize("tool", ["npm", "pnpm", "yarn", "berry", "bun"])
@slow
def test_javascript_leaves_the_other_copy(depbump, repo, registry, env, osv, tool):
    bench = Workbench(tool, repo, env, registry, depbump)
    for name, range in ("top", "^1.0.0"), ("other", "^3.0.0"):
        registry.npm(name, "1.0.0", dependencies={"deep": range})
    for version in "1.0.0", "3.0.0":
        registry.npm("deep", version)
    repo.write({"package.json": {"name": "app", "dependencies": {"top": "1.0.0", "other": "1.0.0"}}})
    bench.run([bench.program, "install"])
    shutil.rmtree(env["HOME"] + "/.", ignore_errors=True)
    for version in *LATER, "3.1.0":
        registry.npm("deep", version)
    advise(osv, "npm")

    (exposure,) = fix(depbump, repo, discover(Repo(repo.path), []).projects[0].lock)["exposures"]

    assert exposure["path"] == ["top", "deep"]
    assert locked(repo) == ["deep 1.2.0", "deep 3.0.0", "other 1.0.0", "top 1.0.0"]
    bench.check_lock({"top": "1.0.0", "other": "1.0.0"})


@slow
def test_two_copies_move_at_once(depbump, repo, registry):
    for name, range in ("top", "^1.0.0"), ("other", "^3.0.0"):
        registry.npm(name, "1.0.0", dependencies={"deep": range})
    for version in "1.0.0", "3.0.0":
        registry.npm("deep", version)
    repo.write({"package.json": {"dependencies": {"top": "1.0.0", "other": "1.0.0"}}})
    run(repo, "npm install --package-lock-only --no-audit")
    for version in "1.1.0", "3.1.0":
        registry.npm("deep", version)
    depbump("apply", "--only", "deep")
    assert locked(repo)[:2] == ["deep 1.1.0", "deep 3.1.0"]


@slow
def test_cargo(depbump, repo, registry, env, osv):
    index = Index(registry)
    env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME") or os.path.expanduser("~/.rustup")
    index.publish("deep", "1.0.0")
    index.publish("top", "1.0.0", needs={"deep": "1"})
    config = f'[source.crates-io]\nreplace-with = "local"\n[source.local]\nregistry = "sparse+{index.url}/"\n'
    manifest = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\ntop = "1"\n'
    run(
        repo.write({"Cargo.toml": manifest, "src/lib.rs": "", ".cargo/config.toml": config}),
        "cargo generate-lockfile",
    )
    for version in LATER:
        index.publish("deep", version)
    advise(osv, plugins.ecosystem("cargo").osv)

    fix(depbump, repo, "Cargo.lock")

    assert locked(repo) == ["deep 1.2.0", "top 1.0.0"]
    run(repo, "cargo check --locked")


@slow
def test_go(depbump, repo, registry, env, osv):
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    top = {"a.go": 'package top\nimport _ "x.io/deep"\n'}
    publish_module(registry, "x.io/top", "v1.0.0", top, mod="go 1.20\nrequire x.io/deep v1.0.0")
    for version in "1.0.0", *LATER[:-1]:
        publish_module(registry, "x.io/deep", f"v{version}", {"a.go": "package deep\n"})
    run(
        repo.write({"go.mod": go_mod("x.io/top v1.0.0"), "a.go": 'package app\nimport _ "x.io/top"\n'}),
        "go mod tidy",
    )
    advise(osv, "Go", "x.io/deep")

    (exposure,) = fix(depbump, repo, "go.mod", "go.sum")["exposures"]

    assert exposure["path"] == ["x.io/top", "x.io/deep"]
    assert "x.io/deep v1.2.0 // indirect" in repo.read("go.mod")
    run(repo, "go build ./...")


@pytest.fixture
def held(repo, registry, osv):
    """`middle` holds `deep` below its fix, and `top` holds `middle`."""
    for version in "1.0.0", *LATER:
        registry.npm("deep", version)
    registry.npm("middle", "1.0.0", dependencies={"deep": "~1.0.0"})
    registry.npm("top", "1.0.0", dependencies={"middle": "^1.0.0"})
    needs = {"top": {"middle": "^1.0.0"}, "middle": {"deep": "~1.0.0"}, "deep": {}}
    packages = {f"node_modules/{name}": {"version": "1.0.0", "dependencies": needs[name]} for name in needs}
    advise(osv, "npm")
    lock = {"lockfileVersion": 3, "packages": {"": {}} | packages}
    return repo.write({"package.json": {"dependencies": {"top": "1.0.0"}}, "package-lock.json": lock})


@slow
def test_the_remedy_goes_from_an_override_to_a_direct_upgrade_to_a_move_in_the_lock(
    depbump, held, registry, tmp_path
):
    def planned(cache):
        plan = depbump.json("plan", env={"DEPBUMP_CACHE_DIR": str(tmp_path / cache)})
        return plan["exposures"][0]["remedy"], [(one["name"], one["target"]) for one in plan["upgrades"]]

    remedy, upgrades = planned("first")
    assert '`"deep": "^1.2.0"` under `overrides`' in remedy and not upgrades

    registry.npm("middle", "2.0.0", dependencies={"deep": "^1.2.0"})
    for version, range in ("1.1.0", "^1.0.0"), ("1.2.0", "^2.0.0"), ("1.3.0", "^2.0.0"):
        registry.npm("top", version, dependencies={"middle": range})
    for minor in "0123":  # the next major began before the fix
        registry.npm("top", f"2.{minor}.0", dependencies={"middle": "^1.0.0"})
    assert planned("second")[0].startswith("Upgrade top to 1.2.0 or later")

    held = depbump.json("plan", "--only", "indirect:deep")["notices"]
    assert [one for one in held if one.startswith("deep 1.0.0 is held in the lock by middle (")]

    registry.npm("middle", "1.5.0", dependencies={"deep": "^1.2.0"})
    registry.packuments["middle"]["dist-tags"]["latest"] = "2.0.0"
    remedy, upgrades = planned("third")
    assert remedy.startswith("Upgrade middle to 1.5.0") and ("middle", "1.5.0") in upgrades


@slow
def test_a_refresh_keeps_to_the_ranges_and_the_cooldown_and_is_one_commit(depbump, repo, registry):
    registry.pypi("top", "1.0.0", {"top.py": "import a, b\n"}, requires=["a<2", "b"])
    for name in "a", "b":
        registry.pypi(name, "1.0.0", {f"{name}.py": ""})
    run(repo.write({"pyproject.toml": pep621("top"), "check.py": "import top\n"}), "uv lock")
    repo.commit()
    for name, version in ("a", "1.1.0"), ("a", "2.0.0"), ("b", "1.1.0"):
        registry.pypi(name, version, {f"{name}.py": ""})
    registry.pypi("b", "1.2.0", {"b.py": ""}, published="2999-01-01T00:00:00Z")
    (offer,) = depbump.json("plan")["steps"]
    assert (offer["kind"], offer["commands"]) == ("refresh", ["depbump upgrade --only 'indirect:*'"])
    assert "Refresh the lock: 2 indirect packages" in depbump("plan").stdout
    registry.pypi("top", "1.1.0", {"top.py": "import a, b\n"}, requires=["a<2", "b"])
    steps = depbump.json("plan", "--refresh-lock")["steps"]
    assert [(step["kind"], len(step["upgrades"])) for step in steps] == [("safe", 1), ("refresh", 2)]
    assert depbump.upgrades("--only", "b")["b"]["target"] == "1.1.0"

    identity = {
        f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    depbump("upgrade", "--only", "indirect:*", "--commit", "--check", "python check.py", env=identity)

    assert locked(repo) == ["a 1.1.0", "b 1.1.0", "top 1.0.0"]
    assert repo.git("log", "--format=%s").splitlines() == ["Upgrade a, b", "Change"]


@slow
def test_the_compiled_file_that_holds_it_is_the_one_that_changes(depbump, repo, registry, osv):
    for name, requires in {"main": [], "tool": ["deep"], "deep": []}.items():
        registry.pypi(name, "1.0.0", {f"{name}.py": ""}, requires=requires)
    for name, text in {"requirements": "main", "requirements-dev": "tool"}.items():
        run(repo.write({f"{name}.in": text}), f"uv pip compile {name}.in -o {name}.txt")
    registry.pypi("deep", "1.2.0", {"deep.py": ""})
    advise(osv, "PyPI")
    fix(depbump, repo, "requirements-dev.txt")


def test_a_package_keeps_to_the_range_of_an_optional_dependent(depbump, repo, registry):
    needs = {"optionalDependencies": {"deep": "~1.0.0"}}
    registry.npm("top", "1.0.0", **needs)
    for version in "1.0.0", "1.0.1", "1.1.0":
        registry.npm("deep", version)
    packages = {"node_modules/top": {"version": "1.0.0", **needs}, "node_modules/deep": {"version": "1.0.0"}}
    lock = {"lockfileVersion": 3, "packages": packages}
    repo.write({"package.json": {"dependencies": {"top": "1.0.0"}}, "package-lock.json": lock})
    assert depbump.upgrades("--only", "indirect:*")["deep"]["target"] == "1.0.1"
