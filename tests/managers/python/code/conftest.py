import re
import zlib
from textwrap import dedent
from types import SimpleNamespace

import pytest
from depbump.managers.python.code import analyzer
from msgspec.structs import replace

from depbump.api.analysis import AnalysisRequest
from depbump.assess.findings import as_finding
from depbump.records.project import Dependency, Project
from depbump.records.registry import Metadata, Package, Release
from depbump.system.archives import Archive
from depbump.system.cache import Cache, digest
from depbump.system.repo import Repo


class Held:
    weight = 0

    def __init__(self, files):
        self.names = {name: dedent(text).encode() for name, text in files.items()}

    def read(self, name):
        return self.names[name]

    def checksum(self, name):
        return len(self.names[name]), zlib.crc32(self.names[name])

    def prefetch(self, names):
        pass

    def rest(self):
        pass


class Releases:
    """Another package's versions are keyed by its name too. Each of `demo` requires the same of `other`."""

    def __init__(self, versions):
        self.versions = versions

    def archive(self, name, version):
        key = version if name == "demo" else f"{name} {version}"
        held = self.versions[key]
        return Archive(f"{name} {version}", digest(held), lambda: Held(held))

    def package(self, name):
        keys = (key if " " in key else f"demo {key}" for key in self.versions)
        versions = sorted(key.split()[1] for key in keys if key.startswith(name))
        return Package(name=name, releases=[Release(version) for version in versions])

    def origin(self, name):
        return "public"

    def metadata(self, name, version):
        requires = {"demo": ""} if name == "host" else {"other": f">={version}"}
        return Metadata(requires=requires, caps=requires)


def files(code, default):
    return code if isinstance(code, dict) else {default: code}


@pytest.fixture(scope="session")
def cached(tmp_path_factory):
    """One cache for all comparisons, as a user's runs have."""
    return SimpleNamespace(cache=Cache(tmp_path_factory.mktemp("cache"), 1 << 30))


@pytest.fixture
def compare(tmp_path, cached):
    """Compares `demo` 1.0 with 2.0 for some client code. Each is one file's text, or files by path.

    The same analyser first compares the versions of `others` that `after` names.
    """

    def run(old, new, client, published=False, others=(), after=(), target="2.0", runtime=None, **options):
        written = files(client, "app.py")
        for name, text in written.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(dedent(text).encode())
        declared = [
            Dependency(ecosystem="pypi", name="host", manifest="requirements.txt", current="1.0")
            for key in others
            if key == "host 1.0"
        ]
        subject = AnalysisRequest(
            project=Project(
                ecosystem="pypi",
                manager="pip",
                manifest="requirements.txt",
                root="",
                dependencies=declared,
                runtime=runtime,
            ),
            dependency=Dependency(ecosystem="pypi", name="demo", manifest="requirements.txt", current="1.0"),
            current="1.0",
            target=target,
            registry=Releases(
                {
                    "1.0": files(old, "demo/__init__.py"),
                    target: files(new, "demo/__init__.py"),
                    **dict(others),
                }
            ),
            covers=lambda path: True,
            **options,
        )
        code = Archive("client 1.0", "client", lambda: Held(written)) if published else Repo(tmp_path)
        comparer = analyzer(code, cached)
        for version in after:
            comparer.compare(replace(subject, target=version))
        return comparer.compare(subject)

    return run


@pytest.fixture
def check(compare):
    """The findings must be those that the client's comments give, as `# breaks name-removed`."""

    def run(old, new, client, **options):
        expected = {
            (path, number, *mark)
            for path, text in files(client, "app.py").items()
            for number, line in enumerate(text.split("\n"), 1)
            for mark in re.findall(r"# (breaks|review|info) ([\w-]+)", line)
        }
        result = compare(old, new, client, **options)
        found = {
            (site.path, site.line, one.effect, one.kind)
            for one in map(as_finding, result.observations)
            for site in one.sites
        }
        assert found == expected, [one.summary for one in result.observations]
        assert not result.gaps
        assert not compare(old, old, client, **options).observations
        return result

    return run
