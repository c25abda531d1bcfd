import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.registry import Registry, as_bytes
from tests.support.server import Server

KEPT_VARIABLES = "PATH", "SYSTEMROOT", "PATHEXT", "COMSPEC", "TEMP", "TMP"


@pytest.fixture
def serve():
    """Starts loopback servers, `serve()` or `serve(Subclass)`, and stops them afterwards."""
    started = []

    def start(kind=Server, *arguments):
        started.append(kind(*arguments))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def registry(serve):
    return serve(Registry)


class Repo:
    def __init__(self, path, env):
        self.path, self.env = path, env
        path.mkdir()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(as_bytes(content))
        return self

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def git(self, *arguments):
        identity = [
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "init.defaultBranch=main",
        ]
        command = ["git", *identity, *arguments]
        return subprocess.run(
            command, cwd=self.path, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def commit(self, message="Change"):
        for arguments in ["init"], ["add", "-A"], ["commit", "--allow-empty", "-m", message]:
            self.git(*arguments)


@pytest.fixture
def env(tmp_path, registry):
    """An environment with none of the user's settings or credentials, and every address on loopback."""
    (home := tmp_path / "home").mkdir()
    return {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ} | {
        "PATH": str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"],
        "HOME": str(home),
        "USERPROFILE": str(home),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_INDEX_URL": registry.pypi_url,
        "UV_DEFAULT_INDEX": registry.pypi_url,
        "npm_config_registry": registry.npm_url,
        "GOPROXY": f"{registry.url}/go",
        "DEPBUMP_CARGO_URL": f"{registry.url}/cargo",
        "DEPBUMP_CACHE_DIR": str(tmp_path / "cache"),
        "DEPBUMP_SOURCES": "registry",
        **{f"DEPBUMP_{name}_URL": f"{registry.url}/absent" for name in SERVICES},
    }


SERVICES = "GITHUB", "GITHUB_API", "GITHUB_RAW", "GITLAB", "OSV", "DOCKER", "JSR", "LIFECYCLE"


@pytest.fixture
def repo(tmp_path, env):
    return Repo(tmp_path / "repo", env)


class Cli:
    """Runs the real command in the repo. `status` is what it must exit with; None for any."""

    def __init__(self, repo, env):
        self.repo, self.env = repo, env

    def __call__(self, *arguments, status=0, env=()):
        done = subprocess.run(
            [sys.executable, "-m", "depbump", *map(str, arguments)],
            cwd=self.repo.path,
            env=self.env | dict(env),
            capture_output=True,
            encoding="utf-8",
            timeout=180,
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def upgrades(self, *arguments, **options):
        """The upgrades of a plan, by name."""
        return {upgrade["name"]: upgrade for upgrade in self.json("plan", *arguments, **options)["upgrades"]}


@pytest.fixture
def depbump(repo, env):
    return Cli(repo, env)
