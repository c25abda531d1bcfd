import os
from pathlib import Path

import pytest
from depbump.managers.common.defaults import public_origin
from depbump.managers.python.indexes import Indexes
from depbump.managers.python.registry import connect

from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.project.discovery import discover
from depbump.records.errors import Unreachable
from depbump.system.cache import Cache
from depbump.system.net.http import basic
from tests.support.python import Tree, pep621
from tests.support.registry import Registry

LOGIN = basic("me", "dummy")
UV = pep621("a") + "[[tool.uv.index]]\nname = 'in-house'\nurl = '{url}'\n"
TIED = UV + "explicit = true\n[tool.uv.sources]\na.index = 'in-house'\n"
POETRY = "[tool.poetry]\ndependencies.a = '*'\n[[tool.poetry.source]]\nname = 'in-house'\nurl = '{url}'\n"
PDM = pep621("a") + "[[tool.pdm.source]]\nname = 'in-house'\nurl = '{url}'\n"
PIPFILE = "packages.a = '*'\n[[source]]\nname = 'x'\nurl = '{url}'\n"

PUBLIC = public_origin(Cache(Path(os.devnull), 0), "pypi") + "/simple"


@pytest.fixture
def other(serve, registry):
    """A second index. The default one has `a` 1.0 and 3.0, this one 2.0."""
    for version in "1.0", "3.0":
        registry.pypi("a", version)
    (index := serve(Registry)).pypi("a", "2.0")
    return index


@pytest.fixture
def client(monkeypatch, env, tmp_path):
    def make(files=None, variables=(), **settings):
        monkeypatch.setattr(os, "environ", env | dict(variables))
        tree = Tree(files or {"requirements.txt": "a"})
        context = Context(Settings(cache_dir=str(tmp_path / "cache"), **settings), tree)
        return connect(context, discover(tree, []).projects[0])

    return make


def versions(client):
    return [release.version for release in client.package("a").releases]


def fill(table, index):
    host = index.url.removeprefix("http://")
    return {key: text.replace("{url}", index.pypi_url).replace("{host}", host) for key, text in table.items()}


@pytest.mark.parametrize("html", [False, True])
def test_releases(client, registry, html):
    registry.html_only = html
    registry.pypi("A.b", "1.10", python=">=3.9,<4", sdist={})
    registry.pypi("A.b", "1.9", yanked="broken")
    old, new = client().package("a_B").releases
    assert (old.version, old.yanked, new.version, new.runtime, new.yanked) == (
        "1.9",
        "broken",
        "1.10",
        ">=3.9,<4",
        None,
    )
    assert new.published == (None if html else 1577836800)
    assert client().package("absent") is None


def test_a_login_page_is_not_an_empty_package(client, registry):
    registry.routes["/simple/a/"] = 200, {"Content-Type": "text/html"}, "<a href='/help'>Sign in</a>"
    with pytest.raises(Unreachable, match="login page"):
        client().package("a")


def test_metadata_for_the_projects_python(client, registry):
    requires = [
        "B>=1",
        "c<2; python_version<'3.11'",
        "c<3; python_version>='3.11'",
        "d<1; extra=='x'",
        "e; os_name=='nt'",
    ]
    registry.pypi("types-a", "1", requires=requires, urls={"Source": "https://github.com/o/r/tree/main/sub"})
    about = client({"pyproject.toml": pep621("a")}).metadata("types-a", "1.0")
    assert (about.caps, about.requires) == ({"b": ">=1", "c": "<3", "e": ""}, {"b": ">=1"})
    assert (about.repository, about.directory, about.describes) == ("https://github.com/o/r", "sub", "a")


def test_the_metadata_file_spares_the_wheel(client, registry):
    registry.pypi("a", "1")
    registry.routes["/files/a-1-py3-none-any.whl.metadata"] = "Metadata-Version: 2.1\nRequires-Dist: b<2\n"
    assert client().metadata("a", "1").caps == {"b": "<2"}
    assert not any(path.endswith(".whl") for path in registry.paths)


def test_an_sdist_stands_in_for_a_wheel(client, registry):
    sdist = {
        "src/a/__init__.py": "X = 1",
        "tests/test_a.py": "",
        "setup.py": "",
        "src/a.egg-info/requires.txt": "b<2\n[x]\nc",
    }
    registry.pypi("a", "1", sdist=sdist)
    del registry.projects["a"][0]
    archive = client().archive("a", "1")
    assert [name for name in archive.names if name.endswith(".py")] == ["a/__init__.py"]
    assert archive.text("a/__init__.py") == "X = 1"
    assert client().metadata("a", "1").caps == {"b": "<2"}
    assert client().source_archive("a", "1", limit=10) is None


def test_the_same_kind_of_wheel_is_chosen_for_every_release(client, registry):
    tags = [
        "cp312-cp312-win_amd64",
        "cp313-cp313t-manylinux_2_17_x86_64",
        "cp312-cp312-manylinux_2_17_x86_64",
        "py2-none-any",
    ]
    names = [f"a-1-{tag}.whl" for tag in tags] + [f"a-2-{tag}.whl" for tag in (*tags, "py3-none-any")]
    registry.routes["/simple/a/"] = {"files": [{"filename": name, "url": f"../../{name}"} for name in names]}
    chosen = [client()._downloads("a", version)[1].wheel.url.removeprefix(registry.url) for version in "12"]
    assert chosen == [f"/a-1-{tags[2]}.whl", "/a-2-py3-none-any.whl"]


@pytest.mark.parametrize(
    ("files", "variables", "expected", "origin"),
    [
        ({"requirements.txt": "-i {url}\n-r a.txt", "a.txt": "a"}, {}, "2.0", "mirror"),
        ({"requirements.txt": "--extra-index-url={url}\na"}, {}, "1.0 2.0 3.0", "mirror"),
        ({"requirements.txt": "a"}, {"PIP_EXTRA_INDEX_URL": "{url}"}, "1.0 2.0 3.0", "mirror"),
        ({"requirements.txt": f"-i {PUBLIC}\na"}, {}, "1.0 3.0", "mirror"),
        ({"pyproject.toml": UV}, {}, "2.0", "private"),
        ({"pyproject.toml": UV}, {"UV_INDEX_STRATEGY": "unsafe-best-match"}, "1.0 2.0 3.0", "mirror"),
        ({"pyproject.toml": UV + "explicit = true"}, {}, "1.0 3.0", "mirror"),
        ({"pyproject.toml": TIED}, {}, "2.0", "private"),
        ({"pyproject.toml": POETRY}, {}, "2.0", "mirror"),
        ({"pyproject.toml": POETRY + "priority = 'supplemental'"}, {}, "1.0 3.0", "mirror"),
        ({"pyproject.toml": PDM}, {}, "1.0 2.0 3.0", "mirror"),
        ({"pyproject.toml": PDM + "include_packages = ['a*']"}, {}, "2.0", "private"),
        ({"Pipfile": PIPFILE}, {}, "2.0", "mirror"),
    ],
)
def test_indexes_are_chosen_as_the_manager_would(client, other, registry, files, variables, expected, origin):
    chosen = client(fill(files, other), fill(variables, other))
    assert (versions(chosen), chosen.origin("a")) == (expected.split(), origin)
    assert bool(registry.requests) == ("1.0" in expected)


def test_the_default_index(client, other, tmp_path):
    (config := tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {other.pypi_url}\n")
    unset = {"PIP_INDEX_URL": "", "UV_DEFAULT_INDEX": ""}
    assert versions(client(variables=unset | {"PIP_CONFIG_FILE": str(config)})) == ["2.0"]
    assert versions(client(pypi_url=other.pypi_url)) == ["2.0"]
    assert Indexes(client(variables=unset).context, None).default.url == PUBLIC


NAMED_LOGINS = [
    ({"pyproject.toml": TIED}, {"UV_INDEX_IN_HOUSE_USERNAME": "me", "UV_INDEX_IN_HOUSE_PASSWORD": "dummy"}),
    (
        {"pyproject.toml": POETRY},
        {"POETRY_HTTP_BASIC_IN_HOUSE_USERNAME": "me", "POETRY_HTTP_BASIC_IN_HOUSE_PASSWORD": "dummy"},
    ),
    ({"pyproject.toml": PDM + "username = 'me'\npassword = '${SECRET}'"}, {"SECRET": "dummy"}),
    ({"requirements.txt": "-i http://me:${SECRET}@{host}/simple\na"}, {"SECRET": "dummy"}),
    ({"Pipfile": PIPFILE.replace("{url}", "http://me:$SECRET@{host}/simple")}, {"SECRET": "dummy"}),
]


@pytest.mark.parametrize(("files", "variables"), NAMED_LOGINS)
def test_a_repo_alone_cannot_say_where_a_credential_goes(client, other, files, variables):
    wary = client(fill(files, other), variables)
    wary.package("a")
    assert "DEPBUMP_TRUSTED_HOSTS" in " ".join(wary.context.notices)
    client(fill(files, other), variables, trusted_hosts=["127.0.0.1"]).package("a")
    assert [request.headers.get("authorization") for request in other.requests] == [None, LOGIN]


@pytest.mark.parametrize(
    "address", ["http://{host}/${SECRET}/", "http://{host}/simple?${SECRET}", "http://127.0.0.${N}:9/"]
)
def test_a_variable_cannot_travel_in_the_address(client, other, address):
    with pytest.raises(Unreachable, match="DEPBUMP_TRUSTED_HOSTS") as raised:
        client(fill({"requirements.txt": f"-i {address}\na"}, other), {"SECRET": "dummy", "N": "1"}).package(
            "a"
        )
    assert "dummy" not in str(raised.value)
    assert not other.requests


def test_a_variable_cannot_turn_a_login_into_a_host(client, other, registry):
    address = f"{other.url}${{SLASH}}${{SECRET}}@{registry.pypi_url.removeprefix('http://')}"
    client({"requirements.txt": f"-i {address}\na"}, {"SLASH": "/", "SECRET": "dummy"}).package("a")
    assert not other.requests


@pytest.mark.parametrize(("entry", "sent"), [("machine 127.0.0.1", LOGIN), ("default", None)])
def test_netrc_serves_only_the_host_that_it_names(client, other, tmp_path, entry, sent):
    (path := tmp_path / "netrc").write_text(f"{entry} login me password dummy\n")
    client(fill({"requirements.txt": "-i {url}\na"}, other), {"NETRC": str(path)}).package("a")
    assert other.requests[0].headers.get("authorization") == sent


def test_the_users_own_login_stays_with_its_index(client, other, registry):
    own = {"PIP_INDEX_URL": registry.pypi_url.replace("//", "//me:dummy@")}
    client(fill({"requirements.txt": "--extra-index-url {url}\na"}, other), own).package("a")
    assert [index.requests[0].headers.get("authorization") for index in (registry, other)] == [LOGIN, None]
