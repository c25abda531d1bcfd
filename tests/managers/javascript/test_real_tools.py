"""`depbump apply` with each real package manager, against a registry on loopback."""

import functools
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from depbump.project.discovery import discover
from depbump.system.repo import Repo

SLOW = pytest.mark.slow
TOOLS = ["npm", "pnpm", *(pytest.param(name, marks=SLOW) for name in ("yarn", "berry", "bun"))]
FROZEN = {
    "npm": "ci --ignore-scripts",
    "pnpm": "install --frozen-lockfile --ignore-scripts --ignore-pnpmfile",
    "yarn": "install --frozen-lockfile --ignore-scripts",
    "berry": "install --immutable --mode=skip-build",
    "bun": "install --frozen-lockfile --ignore-scripts",
}
TRAP = "require('fs').writeFileSync(process.env.HOME + '/ran', '')"
TARGETS = {"host": "2.0.0", "plugin": "2.0.0", "@acme/util": "1.1.0", "short": "1.1.0", "pinned": "2.0.0"}


@functools.cache
def folder_of(tool):
    """Both Yarns are called `yarn`, so each one on PATH is asked which it is."""
    program = "yarn" if tool == "berry" else tool
    for path in filter(None, (shutil.which(program, path=folder) for folder in os.get_exec_path())):
        if program != "yarn":
            return os.path.dirname(path)
        version = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
        if version.startswith("1.") == (tool == "yarn"):
            return os.path.dirname(path)
    return None


class Workbench:
    def __init__(self, tool, repo, env, registry, depbump):
        if not folder_of(tool):
            pytest.skip(f"{tool} is not installed")
        self.tool, self.repo, self.registry = tool, repo, registry
        self.program = "yarn" if tool == "berry" else tool
        self.env, self.depbump = env, depbump
        env["PATH"] = folder_of(tool) + os.pathsep + env["PATH"]
        env |= {"npm_config_audit": "false", "npm_config_update_notifier": "false"}
        env |= {"pnpm_config_registry": registry.npm_url, "pnpm_config_update_notifier": "false"}
        if tool == "yarn":
            env |= {"YARN_REGISTRY": registry.npm_url, "YARN_DISABLE_SELF_UPDATE_CHECK": "true"}
        if tool == "berry":
            env |= {
                "YARN_NPM_REGISTRY_SERVER": registry.npm_url.rstrip("/"),
                "YARN_UNSAFE_HTTP_WHITELIST": "127.0.0.1",
                "YARN_ENABLE_TELEMETRY": "0",
            }

    def run(self, argv, folder="", env=()):
        program = shutil.which(argv[0], path=self.env["PATH"])
        options = {"cwd": self.repo.path / folder, "env": self.env | dict(env), "timeout": 120}
        done = subprocess.run([program, *argv[1:]], capture_output=True, text=True, **options)
        assert done.returncode == 0, f"{argv}\n{done.stdout}\n{done.stderr}"

    def publish(self, versions):
        for version in versions:
            self.registry.npm("plugin", version, peerDependencies={"host": f"^{version[0]}.0.0"})
            for name in "host", "@acme/util", "long-name", "pinned", "bystander":
                self.registry.npm(name, version)

    def start(self, files):
        """Locks at 1.0.0. Each target then has a newer release in its range, which must not be taken."""
        self.publish(["1.0.0", "1.1.0", "1.2.0", "2.0.0", "2.0.1", "2.1.0"])
        newer = {name: dict(one["versions"]) for name, one in self.registry.packuments.items()}
        for one in self.registry.packuments.values():
            one["versions"], one["dist-tags"] = {"1.0.0": one["versions"]["1.0.0"]}, {"latest": "1.0.0"}
        self.repo.write(files)
        self.run([self.program, "install"])
        for name, one in self.registry.packuments.items():
            one["versions"], one["dist-tags"] = newer[name], {"latest": "2.1.0"}
        # The tools would trust what they have just cached.
        shutil.rmtree(self.env["HOME"])
        os.mkdir(self.env["HOME"])

    def apply(self, versions):
        names = (
            f"--only={name.replace('short', 'long-name')}@{version}" for name, version in versions.items()
        )
        self.depbump("apply", "--allow-dirty", *names)

    def check_lock(self, expected):
        assert not Path(self.env["HOME"], "ran").exists()
        self.run([self.program, *FROZEN[self.tool].split()])
        inventory = discover(Repo(self.repo.path), [])
        assert not inventory.problems and not inventory.notices
        rows = [one for project in inventory.projects for one in project.dependencies]
        assert {(one.alias or one.name, one.current) for one in rows} == set(expected.items())


@pytest.fixture
def bench(tool, repo, env, registry, depbump):
    return Workbench(tool, repo, env, registry, depbump)


def root(host="^1.0.0", plugin="~1.0.0", short="^1.0.0", pinned="1.0.0"):
    return {
        "name": "root",
        "private": True,
        "workspaces": ["packages/*"],
        "dependencies": {
            "bystander": "^1.0.0",
            "host": host,
            "plugin": plugin,
            "short": f"npm:long-name@{short}",
        },
        "devDependencies": {"pinned": pinned},
        "scripts": {"postinstall": f'node -e "{TRAP}"'},
    }


def member(range):
    return {"name": "member", "version": "1.0.0", "dependencies": {"@acme/util": range}}


def workspace(tool):
    files = {"package.json": root(), "packages/member/package.json": member(">=1.0.0 <3")}
    return files | ({"pnpm-workspace.yaml": "packages: ['packages/*']\n"} if tool == "pnpm" else {})


@pytest.mark.parametrize("tool", TOOLS)
def test_the_lock_gets_exactly_the_planned_versions_and_no_code_runs(tool, bench, repo):
    bench.start(workspace(tool))
    untidy = root() | {"dependencies": dict(reversed(root()["dependencies"].items()))}
    repo.write(
        {"package.json": json.dumps(untidy), "packages/member/package.json": json.dumps(member(">=1.0.0 <3"))}
    )
    before = repo.read("package.json"), repo.read("packages/member/package.json")
    repo.write({".pnpmfile.cjs": TRAP, "trap.cjs": TRAP, ".yarnrc": 'yarn-path "./trap.cjs"\n'})
    repo.write({".yarnrc.yml": "plugins:\n  - path: trap.cjs\n"} if tool == "berry" else {})

    bench.apply(TARGETS)

    for name in ".pnpmfile.cjs", ".yarnrc", ".yarnrc.yml":
        (repo.path / name).unlink(missing_ok=True)
    expected = before[0]
    for start, version in {
        'host": "^': "2.0.0",
        "~": "2.0.0",
        "name@^": "1.1.0",
        'pinned": "': "2.0.0",
    }.items():
        expected = expected.replace(f"{start}1.0.0", start + version)
    assert (repo.read("package.json"), repo.read("packages/member/package.json")) == (expected, before[1])
    bench.check_lock(TARGETS | {"bystander": "1.0.0"})


@SLOW
@pytest.mark.parametrize("tool", ["pnpm", "berry", "bun"])
def test_a_catalog_entry_moves_and_its_users_stay_as_they_are(tool, bench, repo):
    catalog = "catalog:\n  '@acme/util': ^1.0.0 # shared\n"
    top = {"name": "root", "private": True, "workspaces": ["packages/*"]}
    home, content = {
        "pnpm": ("pnpm-workspace.yaml", f"packages: ['packages/*']\n{catalog}"),
        "berry": (".yarnrc.yml", catalog),
        "bun": ("package.json", top | {"catalog": {"@acme/util": "^1.0.0"}}),
    }[tool]
    bench.start({"package.json": top, "packages/member/package.json": member("catalog:")} | {home: content})
    before = repo.read(home), repo.read("packages/member/package.json")

    bench.apply({"@acme/util": "2.0.0"})

    bench.check_lock({"@acme/util": "2.0.0"})
    assert repo.read(home) == before[0].replace("^1.0.0", "^2.0.0")
    assert repo.read("packages/member/package.json") == before[1]


@SLOW
@pytest.mark.parametrize("tool", TOOLS)
def test_an_override_moves_with_its_dependency(tool, bench, repo):
    forced = {"host": "^1.0.0"}
    field = "resolutions" if tool in ("yarn", "berry") else "overrides"
    files = {
        "package.json": {"name": "root", "dependencies": forced} | ({} if tool == "pnpm" else {field: forced})
    }
    bench.start(files | ({"pnpm-workspace.yaml": "overrides:\n  host: ^1.0.0\n"} if tool == "pnpm" else {}))

    bench.apply({"host": "2.0.0"})

    bench.check_lock({"host": "2.0.0"})
    assert "1.0.0" not in repo.read("pnpm-workspace.yaml" if tool == "pnpm" else "package.json")


@SLOW
def test_a_repo_that_needs_no_install_still_runs(repo, env, registry, depbump):
    bench = Workbench("berry", repo, env, registry, depbump)
    registry.npm("lib", "1.0.0", {"index.js": "module.exports = 1"})
    repo.write(
        {"package.json": {"dependencies": {"lib": "1.0.0"}}, ".yarnrc.yml": "enableGlobalCache: false\n"}
    )
    bench.run(["yarn", "install"])
    repo.write({".gitignore": ".yarn/install-state.gz\n"}).commit()
    registry.npm("lib", "2.0.0", {"index.js": "module.exports = 2"})

    depbump("apply", "--only", "lib@2.0.0")

    bench.run(["node", "-r", "./.pnp.cjs", "-e", "process.exit(require('lib') - 2)"])
