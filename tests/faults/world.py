"""One repo with a dependency in each ecosystem, and what must hold after any run on it.

Each upgrade is numbered as compatible, yet removes what the repo calls. So `breaks` is the right verdict,
and evidence that goes missing unnoticed shows as a false `safe`.
"""

import base64
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.managers.go import proxy
from tests.managers.rust.conftest import Index

SECRET = "dummy-secret-7c1"
LEAKS = SECRET.encode(), base64.b64encode(f"user:{SECRET}".encode())
ECOSYSTEMS = "pypi", "npm", "cargo", "golang"
SOURCES = {"pypi": "demo/__init__.py", "npm": "index.js", "cargo": "src/lib.rs", "golang": "demo.go"}
"""The one file of each package."""
CODE = {
    "pypi": "def {}():\n    return 1\n",
    "npm": "exports.{} = function () {{ return 1 }}\n",
    "cargo": "pub fn {}() -> i32 {{ 1 }}\n",
    "golang": "package demo\nfunc {}() int {{ return 1 }}\n",
}
MANIFESTS = {"pypi": "requirements.txt", "npm": "package.json", "cargo": "Cargo.toml", "golang": "go.mod"}
APPS = {"pypi": "app.py", "npm": "app.js", "cargo": "src/lib.rs", "golang": "app.go"}
REPO = {
    "requirements.txt": "demo==1.0.0\n",
    "app.py": "import demo\ndemo.Old()\n",
    "package.json": '{"dependencies": {"demo": "1.0.0"}}\n',
    "app.js": 'const demo = require("demo")\ndemo.Old()\n',
    "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
    '[dependencies]\ndemo = "=1.0.0"\n',
    "src/lib.rs": "pub fn run() -> i32 { demo::Old() }\n",
    "go.mod": proxy.go_mod("x.io/demo v1.0.0"),
    "app.go": 'package app\nimport "x.io/demo"\nfunc Run() int { return demo.Old() }\n',
}

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes or signals")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits or its file names")


def rows(names, quick):
    """All but the `quick` ones are slow."""
    assert set(quick) <= set(names)
    return [pytest.param(name, marks=[pytest.mark.slow] * (name not in quick)) for name in names]


class World:
    def __init__(self, repo, registry, env):
        self.repo, self.registry, self.crates = repo.write(REPO), registry, Index(registry)
        self.cache, self.out = Path(env["DEPBUMP_CACHE_DIR"]), repo.path / ".depbump"
        locked = registry.url.replace("://", f"://user:{SECRET}@")
        self.env = {name: value.replace(registry.url, locked) for name, value in env.items()}
        self.env |= {"GITHUB_TOKEN": SECRET, "ANTHROPIC_API_KEY": SECRET}
        self.publish("1.0.0", "Old")

    def publish(self, version="1.1.0", function="New", files=lambda ecosystem, code: {}):
        """`files` adds to a package, or replaces its code."""
        made = {}
        for ecosystem, name in SOURCES.items():
            code = CODE[ecosystem].format(function)
            made[ecosystem] = {name: code} | files(ecosystem, code)
        self.registry.pypi("demo", version, made["pypi"])
        self.registry.npm("demo", version, made["npm"])
        self.crates.publish("demo", version, made["cargo"])
        proxy.publish(self.registry, "x.io/demo", f"v{version}", made["golang"])
        return self

    def start(self, *arguments, env=(), **streams):
        command = [sys.executable, "-P", str(Path(__file__).with_name("capped.py")), *map(str, arguments)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen(command, cwd=self.repo.path, env=self.env | dict(env), **streams)

    def run(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

    def plan(self, *arguments, **options):
        return self.run("plan", "--format", "json", *arguments, **options)

    def finish(self, process):
        with process:
            try:
                out, err = (data or b"" for data in process.communicate(timeout=60))
            finally:
                process.kill()
        kept = [path.read_bytes() for top in (self.cache, self.out) for path in files_in(top)]
        assert not any(leak in data for data in (out, err, *kept) for leak in LEAKS)
        outcome = Outcome(process.returncode, out.decode(), err.decode())
        assert not re.search(r"Traceback \(most|Please report|panicked", outcome.out + outcome.err), outcome
        return outcome


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()] if os.path.isdir(folder) else []


class Outcome:
    def __init__(self, status, out, err):
        self.status, self.out, self.err = status, out, err

    def __repr__(self):
        return f"exit {self.status}: {self.err[-1500:]}"

    @property
    def document(self):
        assert self.status in (0, 2, 3) and self.out, self
        return json.loads(self.out)

    @property
    def verdicts(self):
        found = {upgrade["ecosystem"]: upgrade["verdict"] for upgrade in self.document["upgrades"]}
        return {ecosystem: found.get(ecosystem) for ecosystem in ECOSYSTEMS}

    def is_right(self):
        assert (self.status, set(self.verdicts.values())) == (0, {"breaks"}), (self.verdicts, self)

    def is_honest(self, *statuses):
        """Right, or open about what it lacks. An upgrade is missing only with a message and a status."""
        verdicts = set(self.verdicts.values())
        assert verdicts <= {"breaks", "review", "unknown", None}, self.verdicts
        assert not self.document["current"], self.document["current"]
        assert self.status in statuses or (self.status, verdicts) == (0, {"breaks"}), (self.verdicts, self)
        assert self.status or None not in verdicts, self.document["skipped"]
        skipped = [one["reason"] for one in self.document["skipped"] if one["name"].endswith("demo")]
        assert not any("no such package" in reason for reason in skipped)
        assert not self.status or "depbump: " in self.err

    def is_refused(self, status, words=""):
        assert self.status == status and re.search(f"depbump: .*(?:{words})", self.err), self
