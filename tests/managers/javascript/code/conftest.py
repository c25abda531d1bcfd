import zlib
from pathlib import Path
from types import SimpleNamespace

import pytest
from depbump.managers.javascript.code import analyzer

from depbump.api.analysis import AnalysisRequest
from depbump.records.project import Dependency, Project
from depbump.records.registry import Metadata, Package, Release
from depbump.system.archives import Archive
from depbump.system.cache import Cache, digest
from depbump.system.files import Files
from tests.support.registry import as_bytes

EFFECTS = {"proven": "breaks", "likely": "review", "hint": "info"}


def archive(label, files):
    data = {name: as_bytes(content) for name, content in files.items()}
    contents = SimpleNamespace(
        names=data, read=data.__getitem__, checksum=lambda name: (len(data[name]), zlib.crc32(data[name])),
        rest=lambda: None,
    )  # fmt: skip
    return Archive(label, digest(data), lambda: contents)


def effect(observation):
    return "info" if observation.guarded else EFFECTS[observation.certainty]


class MemoryFiles(Files):
    def __init__(self, files):
        self.data = {name: as_bytes(content) for name, content in files.items()}

    @property
    def names(self):
        return self.data

    def read(self, name):
        return self.data[name]


class MemoryCache(Cache):
    def __init__(self):
        self.stored = {}
        super().__init__(Path(), 0)

    def read(self, namespace, key):
        return self.stored.get(digest(namespace, key))

    def write(self, namespace, key, data):
        self.stored[digest(namespace, key)] = data


class MemoryRegistry:
    """A registry in memory. A release is the text of its index.js, or all its files."""

    def __init__(self, releases):
        self.releases = {
            key: {"package.json": {"name": key[0]}} | ({"index.js": code} if isinstance(code, str) else code)
            for key, code in releases.items()
        }

    def package(self, name):
        return Package(name, [Release(version) for known, version in self.releases if known == name])

    def metadata(self, name, version):
        manifest = self.releases[name, version]["package.json"]
        return Metadata(commands=list(manifest.get("bin", ())), requires=manifest.get("dependencies", {}))

    def archive(self, name, version):
        return archive(f"{name} {version}", self.releases[name, version])


@pytest.fixture(scope="session")
def comparisons():
    """One cache for all tests, so that a key which leaves something out gives one a wrong answer."""
    return MemoryCache()


@pytest.fixture
def compare(comparisons):
    """Compares two releases of `lib` for a client: the text of app.js, or all its files."""

    def run(old, new, client, *, name="lib", target="2.0.0", runtime="22.12", others=(), alias=None, **more):
        dependency = Dependency(
            ecosystem="npm", name=name, manifest="package.json", current="1.0.0", alias=alias
        )
        project = Project(ecosystem="npm", manager="npm", manifest="package.json", root="", runtime=runtime)
        project.dependencies = [
            Dependency(ecosystem="npm", name=other, manifest="package.json", current=version)
            for other, version in list(dict(others))[:1]
        ]
        registry = MemoryRegistry({(name, "1.0.0"): old, (name, target): new, **dict(others)})
        subject = AnalysisRequest(
            project=project, dependency=dependency, current="1.0.0", target=target, registry=registry,
            covers=lambda path: True, **more,
        )  # fmt: skip
        files = MemoryFiles({"app.js": client} if isinstance(client, str) else client)
        context = SimpleNamespace(cache=comparisons, http=SimpleNamespace(had_failure=False))
        result, again = (analyzer(files, context).compare(subject) for _ in "12")
        assert again == result
        return result

    return run


@pytest.fixture
def found(compare):
    """The observations as "effect kind line,line", if neither version differs from itself."""

    def run(old, new, client, **options):
        for same in old, new:
            assert not compare(same, same, client, **options).observations
        result, lines = compare(old, new, client, **options), {}
        assert not result.gaps
        for one in result.observations:
            lines.setdefault(f"{effect(one)} {one.kind}", set()).update(site.line for site in one.sites)
        return "; ".join(f"{what} {','.join(map(str, sorted(at)))}" for what, at in sorted(lines.items()))

    return run
