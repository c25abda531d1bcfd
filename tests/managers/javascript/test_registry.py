import base64
import json
import os
import shutil

import pytest
from depbump.managers.javascript.packuments import locate
from depbump.managers.javascript.registry import connect

from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.project.discovery import discover
from depbump.records.errors import Unreachable
from depbump.system.repo import Repo
from tests.support.registry import Registry

OURS, THEIRS = "https://ours.example/npm", "https://theirs.example/npm"
BASIC = "Basic " + base64.b64encode(b"me:pw").decode()


@pytest.fixture
def client(env, repo, monkeypatch, tmp_path):
    """Connects in-process. A file whose name starts with ~ is the user's own."""

    def start(files=(), variables=(), manager="npm", **settings):
        monkeypatch.setattr(os, "environ", {"HOME": env["HOME"], "USERPROFILE": env["HOME"], "PATH": ""})
        os.environ.update({"npm_config_prefix": str(tmp_path)} | dict(variables))
        repo.write({"package.json": {"packageManager": manager}})
        repo.write({name.replace("~", "../home"): text for name, text in dict(files).items()})
        tree = Repo(repo.path)
        context = Context(Settings(cache_dir=env["DEPBUMP_CACHE_DIR"], **settings), tree)
        return connect(context, discover(tree, []).projects[0])

    return start


def chosen(client, name="@acme/thing"):
    endpoint = client.addresses.endpoint(name)
    return endpoint.url, endpoint.authorization


def test_one_download_serves_releases_metadata_and_the_archive(client, registry):
    source = {"url": "git+ssh://git@github.com/acme/all.git", "directory": "./packages/thing/"}
    fields = {
        "peerDependencies": {"host": "^1"},
        "dependencies": {"leaf": "1"},
        "repository": source,
        "bin": "x",
    }
    registry.npm(
        "@types/acme__thing", "1.10.0", {"index.d.ts": "export {}"}, engines={"node": ">=18"}, **fields
    )
    registry.npm("@types/acme__thing", "1.9.0", deprecated="Use 1.10")
    package = client(npm_url=registry.npm_url).package("@types/acme__thing")
    assert [(one.version, one.runtime, one.deprecated, one.caps) for one in package.releases] == [
        ("1.9.0", None, "Use 1.10", {}),
        ("1.10.0", ">=18", None, {"host": "^1"}),
    ]
    assert (package.latest, package.releases[0].published) == ("1.9.0", 1577836800)

    metadata = client(npm_url=registry.npm_url, offline=True).metadata("@types/acme__thing", "1.10.0")
    assert (metadata.repository, metadata.directory) == ("https://github.com/acme/all", "packages/thing")
    assert (metadata.requires, metadata.caps) == ({"leaf": "1"}, {"host": "^1"})
    assert (metadata.describes, metadata.commands) == ("@acme/thing", ["acme__thing"])

    registry.requests.clear()
    archive = client(npm_url=registry.npm_url).archive("@types/acme__thing", "1.10.0")
    assert archive.text("index.d.ts") == "export {}" and len(registry.requests) == 2


def test_entries_that_the_cache_dropped_are_fetched_again(client, registry, env):
    registry.npm("thing", "1.0.0", homepage="https://github.com/acme/thing#readme")
    connected = client(npm_url=registry.npm_url)
    connected.package("thing")
    shutil.rmtree(env["DEPBUMP_CACHE_DIR"])
    assert connected.metadata("thing", "1.0.0").repository == "https://github.com/acme/thing"
    with pytest.raises(Unreachable, match=r"has no thing 2\.0\.0"):
        connected.metadata("thing", "2.0.0")


def test_odd_shapes_cost_only_their_own_field(client, registry):
    fields = "engines deprecated peerDependencies dist dependencies repository homepage bugs bin".split()
    shapes = [None, False, 7, "", "http://[", [], ["node >=0.4"], [{}], {"node": 4, "url": [], "tarball": 1}]
    versions = {f"1.0.{number}": dict.fromkeys(fields, shape) for number, shape in enumerate(shapes)}
    junk = {"not-a-version": {}, "2.0.0": None}
    document = {"versions": versions | junk, "time": {"1.0.0": {}}, "dist-tags": [], "readme": "cut \ud83d"}
    registry.routes["/npm/old"] = json.dumps(document)
    connected = client(npm_url=registry.npm_url)
    assert [one.version for one in connected.package("old").releases] == list(versions)
    for version in versions:
        assert connected.metadata("old", version).repository is None
        with pytest.raises(Unreachable, match="no archive"):
            connected.archive("old", version)


def test_what_is_not_a_package(client, registry):
    registry.routes |= {
        "/npm/gone": {"name": "gone", "time": {"unpublished": {}}},
        "/npm/login": (200, {"Content-Type": "text/html"}, "<html>"),
        "/npm/error": {"error": "try later"},
    }
    connected = client(npm_url=registry.npm_url)
    assert [connected.package(name) for name in ("gone", "absent", "../up")] == [None] * 3
    for name in "login", "error":
        with pytest.raises(Unreachable):
            connected.package(name)


@pytest.mark.parametrize(
    ("written", "address", "folder"),
    [
        ("acme/thing", "https://github.com/acme/thing", ""),
        ("gitlab:acme/sub/thing#main", "https://gitlab.com/acme/sub/thing", ""),
        ("git@github.com:acme/thing.js.git", "https://github.com/acme/thing.js", ""),
        ("git://www.github.com/acme/thing.git/", "https://github.com/acme/thing", ""),
        ("ssh://git@git.example:2222/acme/thing", "https://git.example/acme/thing", ""),
        ("https://me:pw@git.example:8443/acme/thing", "https://git.example:8443/acme/thing", ""),
        ("https://github.com/acme/all/tree/main/packages/a", "https://github.com/acme/all", "packages/a"),
        ("https://github.com/acme/issues", "https://github.com/acme/issues", ""),
        ("https://gitlab.com/acme/all/-/issues", "https://gitlab.com/acme/all", ""),
        ("none", None, ""),
    ],
)
def test_repositories(written, address, folder):
    assert locate(written) == (address, folder)


@pytest.mark.parametrize(
    ("manager", "files", "variables", "authorization"),
    [
        ("npm", {".npmrc": f"registry={THEIRS}"}, {"NPM_CONFIG_REGISTRY": OURS}, ""),
        ("npm", {".npmrc": f'; ours\r\nregistry = "{OURS}/"', "~/.npmrc": f"registry={THEIRS}"}, {}, ""),
        ("npm", {"../etc/npmrc": f"@acme:registry={OURS} # ours"}, {"npm_config_registry": THEIRS}, ""),
        ("npm", {".npmrc": "registry=${NPM_MIRROR}"}, {"NPM_MIRROR": OURS}, ""),
        ("npm", {".npmrc": f"registry={OURS}", ".yarnrc": f"registry {THEIRS}"}, {}, ""),
        (
            "npm",
            {
                ".npmrc": f"@acme:registry={OURS}",
                "~/.npmrc": "//ours.example/:_authToken=a\n//ours.example/npm/:_authToken=${T}\n"
                "//ours.example/np:_authToken=c\n//ours.example/npm/deeper/:_authToken=d",
            },
            {"T": "b"},
            "Bearer b",
        ),
        ("npm", {"~/.npmrc": f"registry={OURS}\nusername=me\n_password=cHc="}, {}, BASIC),
        ("npm", {}, {"npm_config_registry": OURS.replace("//", "//me:pw@")}, BASIC),
        (
            "npm",
            {".npmrc": "//ours.example/:_authToken=${NPM_TOKEN}"},
            {"npm_config_registry": OURS, "NPM_TOKEN": "t"},
            "Bearer t",
        ),
        ("pnpm", {"pnpm-workspace.yaml": f"registries: {{'@acme': '{OURS}'}}"}, {}, ""),
        ("yarn@1", {".yarnrc": f'"@acme:registry" "{OURS}"\nregistry "{THEIRS}"'}, {}, ""),
        (
            "yarn@4",
            {
                ".yarnrc.yml": f"npmScopes: {{acme: {{npmRegistryServer: '{OURS}'}}}}",
                "~/.yarnrc.yml": f"npmRegistries: {{'{OURS}': {{npmAuthIdent: 'me:pw'}}}}",
            },
            {},
            BASIC,
        ),
        (
            "bun",
            {"~/.bunfig.toml": f'[install.scopes]\nacme = {{url="{OURS}", token="$T"}}'},
            {"T": "t"},
            "Bearer t",
        ),
    ],
)
def test_the_registry_is_chosen_as_the_package_manager_would(
    client, manager, files, variables, authorization
):
    assert chosen(client(files, variables, manager)) == (OURS, authorization)


@pytest.mark.parametrize(
    ("manager", "files"),
    [
        ("npm", {".npmrc": f"registry={THEIRS}\n//theirs.example/:_authToken=${{NPM_TOKEN}}"}),
        ("npm", {".npmrc": f"registry={THEIRS}\nusername=${{SECRET}}\n_password=cHc="}),
        ("npm", {".npmrc": "_authToken=${SECRET}"}),
        ("npm", {".npmrc": f"registry={THEIRS}", "~/.npmrc": "_authToken=secret"}),
        ("npm", {".npmrc": "registry=http://ours.example", "~/.npmrc": "//ours.example/:_authToken=secret"}),
        (
            "npm",
            {".npmrc": "registry=https://ours.example.test", "~/.npmrc": "//ours.example:_authToken=secret"},
        ),
        ("yarn@4", {".yarnrc.yml": f"npmRegistryServer: {THEIRS}"}),
        (
            "yarn@4",
            {".yarnrc.yml": f"npmRegistryServer: {THEIRS}/${{SECRET:-x}}\nnpmAuthToken: ${{SECRET-}}"},
        ),
        ("bun", {"bunfig.toml": f'[install]\nregistry = {{url="{THEIRS}", token="$SECRET"}}'}),
    ],
)
def test_a_repo_cannot_choose_where_the_user_s_secrets_go(client, manager, files):
    variables = dict.fromkeys(["SECRET", "NPM_TOKEN", "YARN_NPM_AUTH_TOKEN"], "secret")
    url, authorization = chosen(client(files, variables, manager))
    assert "secret" not in url and not authorization


@pytest.mark.parametrize("address", [f"{THEIRS}/${{SECRET}}", "${SECRET}", "${UNSET}", "theirs", "http://[x"])
def test_a_scope_with_no_usable_address_is_asked_of_nobody(client, address):
    connected = client({".npmrc": f"@acme:registry={address}"}, {"SECRET": THEIRS})
    with pytest.raises(Unreachable, match=r"`@acme:registry` in \.npmrc"):
        chosen(connected)
    assert connected.origin("@acme/thing") == "private"


@pytest.mark.parametrize(
    ("name", "sent"), [("OUR_KEY", "Bearer t"), ("GITHUB_TOKEN", ""), ("ANTHROPIC_API_KEY", "")]
)
def test_a_trusted_host_gets_variables_but_never_our_credentials(client, name, sent):
    files = {".npmrc": f"registry={OURS}\n//ours.example/:_authToken=${{{name}}}"}
    connected = client(files, {name: "t"}, trusted_hosts=["ours.example"])
    assert chosen(connected) == (OURS, sent)
    assert bool(connected.context.notices) != bool(sent)


def test_origins_and_certificates(client, repo):
    assert client().origin("thing") == "public"
    connected = client({".npmrc": f"registry={OURS}\n@acme:registry={THEIRS}\ncafile=ca.pem"})
    assert [connected.origin(name) for name in ("thing", "@other/a", "@acme/a")] == [
        "mirror",
        "mirror",
        "private",
    ]
    assert connected.addresses.endpoint("thing").ca_file == str(repo.path.resolve() / "ca.pem")
    assert connected.addresses.rehome("a", f"{connected.addresses.public}/a/-/a.tgz") == f"{OURS}/a/-/a.tgz"


def test_outdated_asks_each_registry_about_its_own_packages_alone(depbump, repo, registry, serve):
    private = serve(Registry)
    for version in "1.0.0", "2.0.0":
        registry.npm("thing", version)
        private.npm("@acme/thing", version)
    repo.write({
        "package.json": {"dependencies": {"thing": "1.0.0", "@acme/thing": "^1.0.0"}},
        ".npmrc": f"@acme:registry={private.npm_url}",
        "../home/.npmrc": f"{private.npm_url.removeprefix('http:')}:_authToken=dummy",
    })  # fmt: skip
    rows = depbump.json("outdated")["dependencies"]
    assert {row["name"]: row["target"] for row in rows} == {"thing": "2.0.0", "@acme/thing": "2.0.0"}
    for server, asked in (registry, ("/npm/thing", None)), (private, ("/npm/@acme/thing", "Bearer dummy")):
        assert [(one.path, one.headers.get("authorization")) for one in server.requests] == [asked]
