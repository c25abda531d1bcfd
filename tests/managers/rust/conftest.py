import hashlib
import json

import pytest
import tomli_w
from depbump.managers.rust import code, readers
from depbump.managers.rust import registry as crates
from depbump.managers.rust.registry import _prefix

from depbump.api.analysis import AnalysisRequest
from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.system.repo import Repo
from tests.support.registry import LONG_AGO, tarred


class Index:
    """A sparse Cargo registry under a path of a loopback server, which Cargo itself can use."""

    def __init__(self, server, path="/cargo", **settings):
        self.server, self.path, self.url = server, path, server.url + path
        self.lines = {}
        server.routes[f"{path}/config.json"] = {"dl": f"{self.url}/dl", **settings}

    def publish(self, name, version, code="", *, needs=(), features=(), yanked=False, **package):
        """`code` is src/lib.rs, or files by name. `needs` maps crates to requirements, or to tables."""
        needs = {key: {"version": one} if isinstance(one, str) else one for key, one in dict(needs).items()}
        package = {key.replace("_", "-"): value for key, value in package.items()}
        manifest = {
            "package": {"name": name, "version": version, "edition": "2021", **package},
            "dependencies": needs,
            "features": dict(features),
        }
        files = code if isinstance(code, dict) else {"src/lib.rs": code}
        data = tarred({"Cargo.toml": tomli_w.dumps(manifest), **files}, f"{name}-{version}")
        plain = {"features": [], "default_features": True, "target": None, "kind": "normal"}
        line = {
            "name": name,
            "vers": version,
            "deps": [
                {"name": key, "req": one["version"], "optional": one.get("optional", False), **plain}
                for key, one in needs.items()
            ],
            "cksum": hashlib.sha256(data).hexdigest(),
            "features": dict(features),
            "yanked": yanked,
            "links": package.get("links"),
            "rust_version": package.get("rust-version"),
            "pubtime": LONG_AGO.replace(".000", ""),
        }
        self.lines[name] = self.lines.get(name, "") + json.dumps(line) + "\n"
        self.server.routes[f"{self.path}/{_prefix(name)}/{name}"] = self.lines[name]
        self.server.routes[f"{self.path}/dl/{name}/{version}/download"] = data


@pytest.fixture
def index(registry):
    return Index(registry)


@pytest.fixture
def other_index(serve):
    return lambda **settings: Index(serve(), "/private", **settings)


@pytest.fixture
def package(repo):
    """Writes a package. `locked` maps "name version" to what it needs; None for no lock."""

    def write(dependencies, code="", locked=None, head="", folder=""):
        manifest = f'[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n{head}\n[dependencies]\n'
        files = {"Cargo.toml": manifest + dependencies, "src/lib.rs": code}
        if locked is not None:
            entries = [{"name": "app", "version": "0.1.0", "dependencies": list(locked)}]
            for spec, needs in locked.items():
                name, version = spec.split()
                source = "registry+https://registry.example/index"
                entries.append({"name": name, "version": version, "source": source, "dependencies": needs})
            files["Cargo.lock"] = tomli_w.dumps({"version": 4, "package": entries})
        return repo.write({folder + name: text for name, text in files.items()})

    return write


@pytest.fixture
def compare(index, repo, tmp_path):
    def run(target="2.0.0", folder=""):
        files = Repo(repo.path)
        context = Context(Settings(cargo_url=index.url, cache_dir=str(tmp_path / "cache")), files)
        (project,) = readers.read(files, [f"{folder}Cargo.toml"])
        subject = AnalysisRequest(
            project=project,
            dependency=next(one for one in project.dependencies if one.name == "dep"),
            current="1.0.0",
            target=target,
            registry=crates.connect(context, project),
            covers=lambda path: path.startswith(folder),
        )
        return code.analyzer(files, context).compare(subject)

    return run
