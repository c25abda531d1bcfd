"""`depbump clean`."""

import json
import shutil
import subprocess

import pytest

from depbump.api import plugins
from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.apply import deletions
from depbump.apply.edits import edited
from depbump.apply.tidying import Tidier
from depbump.plan.clean_up import declared_clutter
from depbump.project.discovery import discover
from depbump.records.clutter import Clutter
from depbump.system.repo import Repo
from tests.apply.test_indirect import locked
from tests.managers.javascript.test_real_tools import FROZEN, Workbench
from tests.support.javascript import Memory
from tests.support.python import pep621

CODE = "def go(): ...\n"


def found(depbump):
    return {(one["kind"], one["name"]) for one in depbump.json("clean")["found"]}


@pytest.mark.slow
def test_python(depbump, repo, registry):
    packages = {
        "idle": {"idle.py": CODE},
        "web": {"web/__init__.py": "def connect():\n    import pgdriver\n", "web/py.typed": ""},
        "driver-binary": {"pgdriver.py": CODE},
        "plugin": {"plugin.py": CODE, "plugin-1.0.dist-info/entry_points.txt": "[pytest11]\na = plugin\n"},
        "named": {"named_app.py": CODE},
        "types-web": {"web-stubs/__init__.pyi": CODE},
        "helper": {"helper.py": CODE},
    }
    for name, files in packages.items():
        registry.pypi(name, "1.0", files, requires=["helper>=1"] if name == "web" else [])
    manifest = (
        pep621(*sorted(packages.keys() - {"helper"})) + "[tool.uv]\noverride-dependencies = ['gone>=2']\n"
    )
    repo.write(
        {"pyproject.toml": manifest, "app.py": "import web, helper\nhelper.go()\nAPPS = ['named_app']\n"}
    )
    repo.write({"depbump.toml": "hold = [{ name = 'web', below = '0.9', reason = 'why' }]\n"})
    subprocess.run(["uv", "lock"], cwd=repo.path, env=repo.env, check=True, capture_output=True)

    assert found(depbump) == {
        ("unused", "idle"),
        ("stubs", "types-web"),
        ("override", "gone"),
        ("hold", "web"),
        ("undeclared", "helper"),
    }

    repo.commit()
    depbump("clean", "--fix", "all", "--check", "python app.py")

    kept = sorted(packages.keys() - {"idle", "types-web"})
    assert repo.read("pyproject.toml") == pep621(*kept).replace("helper", "helper>=1.0") + "[tool.uv]\n"
    assert (repo.read("depbump.toml"), found(depbump)) == ("", set())
    subprocess.run(["uv", "lock", "--check"], cwd=repo.path, env=repo.env, check=True, capture_output=True)


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        ({"typings": "a.d.ts"}, True),
        ({"exports": {".": {"types": "a"}}}, True),
        ({"exports": {"./x": {"types": "a"}}}, False),
    ],
)
def test_types_of_a_side_entry_do_not_replace_the_stubs(manifest, expected):
    assert (
        plugins.ecosystem("npm").editor(Memory({})).has_types(Memory({"package.json": manifest})) == expected
    )


def test_javascript(depbump, repo, registry):
    needs = {"a": {"shared": "^1.0.0", "fixed": "^2.0.0"}, "b": {"shared": "^1.1.0", "forced": "^1.0.0"}}
    for name, dependencies in needs.items():
        registry.npm(name, "1.0.0", {"index.js": ""}, dependencies=dependencies)
    for name, version in (
        ("shared", "1.0.0"),
        ("shared", "1.1.0"),
        ("fixed", "2.0.0"),
        ("forced", "1.0.0"),
        ("forced", "1.5.0"),
    ):
        registry.npm(name, version, {"index.js": ""})
    versions = {"shared": "1.0.0", "b/node_modules/shared": "1.1.0", "fixed": "2.0.0", "forced": "1.5.0"}
    packages = {name: {"version": version} for name, version in versions.items()}
    packages |= {name: {"version": "1.0.0", "dependencies": needs[name]} for name in needs}
    repo.write(
        {
            "package.json": {
                "dependencies": {"a": "1", "b": "1"},
                "overrides": {"fixed": "^2.0.0", "forced": "^1.5.0"},
            },
            "package-lock.json": {
                "lockfileVersion": 3,
                "packages": {f"node_modules/{k}": v for k, v in packages.items()},
            },
            "app.js": "require('a')\nrequire('b')\n",
        }
    )
    assert found(depbump) == {("duplicate", "shared"), ("override", "fixed")}


@pytest.mark.slow
def test_a_removal_is_tried_first(depbump, repo, registry):
    for name in "idle", "loaded":
        registry.pypi(name, "1.0", {f"{name}.py": CODE})
    repo.write({"pyproject.toml": pep621("idle>=1", "loaded"), "check.py": "__import__('lo' + 'aded')\n"})
    subprocess.run(["uv", "lock"], cwd=repo.path, env=repo.env, check=True, capture_output=True)
    repo.commit()
    check = "--check", "python check.py"

    assert "Name one with --check" in depbump("clean", "--remove", "idle", status=2).stderr
    assert "No module named 'loaded'" in depbump("clean", "--remove", "loaded", *check, status=1).stderr
    assert not repo.git("status", "--porcelain")

    depbump("clean", "--remove", "idle", "--remove", "loaded", *check, status=1)
    assert repo.read("pyproject.toml") == pep621("loaded")
    assert "idle" not in repo.read("uv.lock")


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("requirements.txt", "a==1\r\nB_c==1 \\\r\n  --hash=sha256:00\r\nd==1", "a==1\r\n"),
        (
            "package.json",
            '{"dependencies": {\n "a": "1",\n "b-c": "1",\n "d": "1"\n}}',
            '{"dependencies": {\n "a": "1"\n}}',
        ),
        (
            "package.json",
            '{"dependencies": {"b-c": "1", "a": "1", "d": "1"}}',
            '{"dependencies": {"a": "1"}}',
        ),
        (
            "package.json",
            '{"keywords": ["d"], "dependencies": {"a": "1", "d": "1"}, "devDependencies": {"d": "1"}}',
            '{"keywords": ["d"], "dependencies": {"a": "1"}, "devDependencies": {}}',
        ),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\nd = [\n {version = "1", python = "<3.10"},\n'
            ' {version = "2", python = ">=3.10"},\n]\na = "1"\n',
            '[tool.poetry.dependencies]\na = "1"\n',
        ),
        (
            "Cargo.toml",
            '[package]\nname = "x"\n[dependencies.d]\nversion = "1"\n[dependencies.a]\nversion = "1"\n',
            '[package]\nname = "x"\n[dependencies.a]\nversion = "1"\n',
        ),
        ("Pipfile", '[packages]\n"b.c" = "*"\na = "*"\n', '[packages]\na = "*"\n'),
        (
            "pyproject.toml",
            '[tool.poetry.dependencies]\na = "1"\n[tool.poetry.dependencies.d]\nversion = "1"\n[tool.d]\n',
            '[tool.poetry.dependencies]\na = "1"\n[tool.d]\n',
        ),
        ("Pipfile", '[packages]\nb-c = "*"\na = "*"\nd = {version = "*"}\n', '[packages]\na = "*"\n'),
    ],
)
def test_only_the_declarations_are_cut_out(repo, path, before, after):
    files = Repo(repo.write({path: before.encode()}).path)
    (project,) = discover(files, []).projects
    clutter = [declared_clutter("unused", one, "") for one in project.dependencies if one.name != "a"]
    assert tidied(files, path, clutter) == after


def tidied(files, path, clutter):
    tidier = Tidier(Context(Settings(cache_dir=str(files.root / ".cache"))), discover(files, []).projects)
    return edited(files.read(path), tidier.edits(files, list(map(tidier.chore, clutter)))).decode()


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("requirements.txt", "a==1  # why\r\n", "a==1  # why\r\nm==2\r\n"),
        ("pyproject.toml", pep621("a", "z"), pep621("a", "m>=2", "z")),
        (
            "pyproject.toml",
            *(f'[dependency-groups]\nx = [\n  "a"{more}\n]\n' for more in ("", ',\n  "m>=2"')),
        ),
        ("setup.cfg", *(f"[options]\ninstall_requires =\n\ta\n{more}\tz\n" for more in ("", "\tm>=2\n"))),
        (
            "Pipfile",
            *(f'[packages]\nz = "*"\n[dev-packages]\na = "*"\n{more}' for more in ("", 'm = ">=2"\n')),
        ),
        (
            "pyproject.toml",
            *(f'[tool.poetry.dependencies]\na = "^1"\n{more}' for more in ("", 'm = ">=2"\n')),
        ),
        *(
            (
                "pyproject.toml",
                *(f'[tool.poetry.dependencies]\na = "^1"\n{more}{rest}' for more in ("", 'm = ">=2"\n')),
            )
            for rest in (
                '[tool.poetry.dependencies.z]\nversion = "2"\n',
                'z = [\n {version = "1", python = "<3.11"},\n {version = "2", python = ">=3.11"},\n]\n',
                'b = {version = "1", extras = [\n "x",\n]}\n',
            )
        ),
        ("setup.cfg", *(f"[options]\ninstall_requires = a\n{more}" for more in ("", "    m>=2\n"))),
        ("setup.cfg", *(f"[options]\ninstall_requires = z\n  a\n{more}" for more in ("", "  m>=2\n"))),
        (
            "setup.py",
            *(
                f"import setuptools\nsetuptools.setup(install_requires=['a'{more}] + (['z'] if W else []))\n"
                for more in ("", ", 'm>=2'")
            ),
        ),
    ],
)
def test_a_package_is_declared_beside_what_brings_it_in(repo, path, before, after):
    clutter = Clutter("undeclared", "m", "a.py", 1, "", "pypi", path, "2", beside="a")
    assert tidied(Repo(repo.write({path: before.encode()}).path), path, [clutter]) == after


def test_an_override_that_stands_twice_takes_no_other_setting_along(repo):
    kept = pep621("a") + "[tool.uv]\npackage = false\n"
    files = Repo(
        repo.write({"pyproject.toml": kept + 'override-dependencies = [\n "m>=1",\n "m<3",\n]\n'}).path
    )
    clutter = Clutter("override", "m", "pyproject.toml", 0, "", "pypi", "pyproject.toml")
    assert tidied(files, "pyproject.toml", [clutter]) == kept


def test_no_deletion_is_offered_that_takes_another_entry_along():
    text = '[project]\nname = "d"\nversion = "1"\n'
    assert list(deletions.without("pyproject.toml", text, "d")) == []


def test_a_hold_goes_and_the_next_one_keeps_its_comment(depbump, repo):
    hold = '[[hold]]\nname = "{}"\nbelow = "2"\nreason = "r"\n'
    rest = "# Ask first.\n" + hold.format("other")
    repo.write({"depbump.toml": f"min-age = 1\n\n{hold.format('gone')}\n{rest}"})
    assert "lists no typo" in depbump("clean", "--fix", "typo", status=2).stderr
    depbump("clean", "--fix", "hold:gone")
    assert repo.read("depbump.toml") == f"min-age = 1\n\n{rest}"


@pytest.mark.slow
@pytest.mark.parametrize("tool", ["npm", "pnpm", "yarn", "berry", "bun"])
def test_all_of_it_is_cleared_under_each_manager(depbump, repo, registry, env, tool):
    bench = Workbench(tool, repo, env, registry, depbump)
    needs = {"a": {"shared": "^1.0.0", "fixed": "^2.0.0"}, "b": {"shared": "^1.1.0"}}
    for name, version in ("shared", "1.0.0"), ("fixed", "2.0.0"), ("a", "1.0.0"), ("b", "1.0.0"):
        registry.npm(name, version, {"index.js": ""}, dependencies=needs.get(name, {}))
    forced = {"resolutions" if tool in ("yarn", "berry") else "overrides": {"fixed": "^2.0.0"}}
    settings = (
        {"pnpm-workspace.yaml": "packages: ['.']\noverrides:\n  fixed: ^2.0.0\n"} if tool == "pnpm" else {}
    )
    for declared in {"a": "^1.0.0"}, {"a": "^1.0.0", "b": "^1.0.0"}:
        manifest = {"name": "app", "dependencies": declared} | ({} if settings else forced)
        repo.write({"package.json": json.dumps(manifest, indent=2) + "\n", **settings})
        bench.run([bench.program, "install"])
        shutil.rmtree(env["HOME"] + "/.", ignore_errors=True)
        if "b" not in declared:
            registry.npm("shared", "1.1.0", {"index.js": ""})
    registry.npm("fixed", "2.1.0", {"index.js": ""})
    code = "require('a')\nrequire('b')\nexports.later = () => require('fixed')\n"
    repo.write({"app.js": code, ".gitignore": "node_modules\n.yarn\n.pnp*\n"}).commit()

    depbump("clean", "--fix", "all", "--check", "true")

    declared = {"a": "^1.0.0", "b": "^1.0.0", "fixed": "^2.0.0"}
    assert json.loads(repo.read("package.json")) == {"name": "app", "dependencies": declared}
    assert locked(repo) == ["a 1.0.0", "b 1.0.0", "fixed 2.0.0", "shared 1.1.0"]
    assert not found(depbump)
    bench.run([bench.program, *FROZEN[tool].split()])


@pytest.mark.slow
def test_a_plan_does_not_call_the_extra_of_another_package_unused(depbump, repo, registry):
    registry.pypi("db", "1.0", {"db.py": ""}, requires=["driver; extra == 'fast'"])
    for name, version in ((name, version) for name in ("driver", "idle") for version in ("1.0", "1.1")):
        registry.pypi(name, version, {f"{name}.py": ""})
    repo.write({"requirements.txt": "db==1.0\ndriver==1.0\nidle==1.0\n", "a.py": "import db\n"})
    assert {name: one["unused"] for name, one in depbump.upgrades().items()} == {
        "driver": False,
        "idle": True,
    }
