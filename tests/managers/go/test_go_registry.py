from datetime import UTC, datetime

from depbump.managers.go.proxies import Proxies

from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.system.net.http import basic
from tests.managers.go.proxy import go_mod, publish

PSEUDO = "v0.0.0-2020010{}000000-0123456789ab"


def test_the_target_of_each_kind_of_module(depbump, repo, registry):
    def releases(path, *versions, **options):
        for version in versions:
            publish(registry, f"x.io/{path}", version, **options)

    for name in "Caps majors retracts excluded young newgo moved deprecated".split():
        releases(name, "v1.0.0", "v1.1.0")
    releases("majors/v2", "v2.0.0")
    releases("majors/v4", "v4.0.0", "v4.1.0-rc.1")
    releases("retracts", "v1.2.0")
    releases("retracts", "v1.2.1", mod="retract (\n// a data race\n[v1.2.0, v1.2.1]\nv1.0.0 // a leak\n)")
    releases("excluded", "v1.2.0")
    releases("young", *(f"v1.2.{n}" for n in range(5)), published=datetime.now(UTC).isoformat())
    releases("newgo", *(f"v1.2.{n}" for n in range(40)), mod="go 1.24.0")
    releases("moved", "v1.2.0", mod="module y.io/moved\n")
    releases("deprecated", "v1.2.0", mod="// Deprecated: use\n// another.\nmodule x.io/deprecated\n")
    releases("untagged", PSEUDO.format(1), PSEUDO.format(2), listed=False)
    releases("commits", PSEUDO.format(1), PSEUDO.format(2))
    releases("commits/v2", PSEUDO.format(3).replace("v0", "v2"))
    del registry.routes["/go/x.io/commits/@latest"]
    releases("legacy", "v1.0.0", "v3.0.0+incompatible", mod=None)
    releases("adopted", "v3.0.0+incompatible", mod=None)
    releases("adopted", "v1.0.0", "v1.1.0")
    releases("late", "v1.0.0", "v5.0.0+incompatible", mod=None)
    releases("late/v6", "v6.0.0")
    targets = dict.fromkeys("Caps retracts excluded young newgo moved adopted".split(), "v1.1.0")
    targets |= {"majors": "v4.0.0", "deprecated": "v1.2.0", "legacy": "v3.0.0+incompatible", "late": "v6.0.0"}
    untagged = dict.fromkeys(["untagged", "commits"], PSEUDO.format(2))
    requires = [f"x.io/{name} v1.0.0" for name in targets]
    requires += [f"x.io/{name} {PSEUDO.format(1)}" for name in untagged]
    repo.write({"go.mod": go_mod(*requires, rest="exclude x.io/excluded v1.2.0\n")})

    behind = depbump.json("outdated")
    rows = {row["name"].removeprefix("x.io/"): row for row in behind["dependencies"]}
    assert {name: row["target"] for name, row in rows.items()} == targets | untagged
    assert "1.24.0" in rows["newgo"]["blockers"][0]["reason"]
    assert "a leak" in rows["retracts"]["notices"][0]
    assert "use another." in rows["deprecated"]["notices"][0]
    assert "x.io/moved continues as y.io/moved" in " ".join(behind["notices"])
    assert sum("/newgo/" in path for path in registry.paths) < 20


def test_proxies_are_asked_in_order_and_never_for_a_private_module(depbump, repo, registry, env, tmp_path):
    for name, prefix in ("x.io/first", "/one"), ("x.io/second", "/two"), ("corp.io/team/secret", "/two"):
        for version in "v1.0.0", "v1.1.0":
            publish(registry, name, version, prefix=prefix)
    registry.fallback = lambda request: (401 if request.path.startswith("/down") else 404, {}, b"")
    repo.write({"go.mod": go_mod("x.io/first v1.0.0", "x.io/second v1.0.0", "corp.io/team/secret v1.0.0")})
    url = registry.url.replace("//", "//me:dummy@")
    (tmp_path / "env").write_text(f"GOPRIVATE=*.io/team\nGOPROXY={url}/down|{url}/one,{url}/two,direct\n")

    behind = depbump.json("outdated", env={"GOPROXY": "", "GOENV": str(tmp_path / "env")})
    assert [row["name"] for row in behind["dependencies"]] == ["x.io/first", "x.io/second"]
    assert [row["name"] for row in behind["skipped"]] == ["corp.io/team/secret"]
    assert not any("secret" in path for path in registry.paths)
    assert all("authorization" in request.headers for request in registry.requests)

    stopped = depbump("outdated", env={"GOPROXY": f"{url}/down,{url}/one"}, status=3)
    assert "401" in stopped.stderr
    assert "dummy" not in stopped.stderr + stopped.stdout
    assert "DEPBUMP_GO_URL" in depbump("outdated", env={"GOPROXY": "direct"}, status=3).stderr


def test_a_netrc_login_goes_only_to_its_host_and_only_over_https(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine a.example login me password dummy\ndefault login x password y\n")
    monkeypatch.setattr(
        "os.environ", {"NETRC": str(tmp_path / "netrc"), "GOENV": "off", "USERPROFILE": str(tmp_path)}
    )
    settings = Settings(go_url="a.example/go,http://a.example,https://b.example", cache_dir=str(tmp_path))
    logins = [proxy.endpoint.authorization for proxy in Proxies(Context(settings)).listed]
    assert logins == [basic("me", "dummy"), "", ""]
