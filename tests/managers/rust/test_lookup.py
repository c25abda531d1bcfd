from urllib.parse import urlsplit

import tomli_w
from depbump.managers.rust.code.exposure import exposes
from depbump.managers.rust.config import Config
from packageurl.contrib.purl2url import get_repo_url

from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.system.repo import Repo

NO_OVERRIDE = {"DEPBUMP_CARGO_URL": ""}


def targets(depbump, **options):
    return {one["name"]: one["target"] for one in depbump.json("outdated", **options)["dependencies"]}


def test_offers_the_newest_release_that_fits(index, package, depbump):
    for name in "a", "ab", "abc", "abcd":
        index.publish(name, "1.0.0")
        index.publish(name, "1.1.0")
    index.publish("a", "2.0.0")
    index.publish("ab", "2.0.0", yanked=True)
    index.publish("abc", "2.0.0-rc.1")
    index.publish("abcd", "2.0.0", rust_version="1.80")
    locked = {f"{name} 1.0.0": [] for name in index.lines}
    package("".join(f'{name} = "1"\n' for name in index.lines), locked=locked, head='rust-version = "1.70"')
    assert targets(depbump) == {"a": "2.0.0", "ab": "1.1.0", "abc": "1.1.0", "abcd": "1.1.0"}
    assert not any("/dl/" in path for path in index.server.paths)


def test_follows_replacement_and_sends_a_token_only_where_it_is_asked_for(
    index, other_index, package, depbump
):
    private = other_index()
    settings = private.server.routes["/private/config.json"] | {"auth-required": True}
    private.server.routes["/private/config.json"] = lambda request: (
        settings if request.headers.get("authorization") == "dummy" else (401, {}, b"")
    )
    for version in "1.0.0", "2.0.0":
        index.publish("open", version)
        private.publish("secret", version)
    config = f"""
        source.crates-io.replace-with = "mirror"
        registries.mirror.index = "sparse+{index.url}/"
        registries.our-own.index = "sparse+{private.url}/"
    """
    package('open = "1"\nsecret = { version = "1", registry = "our-own" }').write(
        {".cargo/config.toml": config}
    )
    tokens = {"CARGO_REGISTRIES_OUR_OWN_TOKEN": "dummy", "CARGO_REGISTRIES_MIRROR_TOKEN": "unwanted"}
    assert "DEPBUMP_TRUSTED_HOSTS" in depbump("outdated", env=NO_OVERRIDE | tokens, status=3).stdout
    assert not any("authorization" in one.headers for one in private.server.requests)
    tokens["DEPBUMP_TRUSTED_HOSTS"] = "127.0.0.1"
    assert targets(depbump, env=NO_OVERRIDE | tokens) == {"open": "2.0.0", "secret": "2.0.0"}
    assert private.server.requests[-1].headers["authorization"] == "dummy"
    assert not any("secret" in one.path or "authorization" in one.headers for one in index.server.requests)


def test_a_repo_cannot_redirect_the_users_token(other_index, package, depbump, tmp_path):
    other = other_index(**{"auth-required": True})
    other.publish("secret", "1.0.0")
    (home := tmp_path / "home/.cargo").mkdir()
    (home / "config.toml").write_text('registries.work.index = "sparse+http://127.0.0.1:9/"')
    (home / "credentials.toml").write_text('registries.work.token = "dummy"')
    repo = package('secret = { version = "1", registry = "work" }')
    repo.write({".cargo/config.toml": f'registries.work.index = "sparse+{other.url}/"'})
    depbump("outdated")
    assert other.server.requests and not any("authorization" in one.headers for one in other.server.requests)


def test_says_what_to_set_for_a_registry_that_it_cannot_ask(package, depbump):
    repo = package('a = { version = "1", registry = "lost" }\nb = { version = "1", registry = "old" }')
    repo.write({".cargo/config.toml": 'registries.old.index = "https://git.example/index.git"'})
    errors = depbump("outdated", status=3).stderr
    assert "CARGO_REGISTRIES_LOST_INDEX" in errors and "`old` is a git index" in errors


def test_the_default_index_needs_no_cargo(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    found = Config(Context(Settings(cache_dir=str(tmp_path))), "").index(None)
    site = urlsplit(get_repo_url("pkg:cargo/a@1")).netloc
    assert found.origin == "public" and found.endpoint.url.endswith(f".{site}")


def test_groups_crates_that_share_types_and_flags_second_copies(index, package, depbump):
    for version in "1.0.0", "2.0.0":
        index.publish("base", version, "pub struct B;")
        index.publish("front", version, "use base::B; pub fn f(_: B) {}", needs={"base": version})
        index.publish("native", version, links="z")
        index.publish("renamer", version, links=f"z{version[0]}")
        index.publish("trunk", version, "pub trait T {}")
        index.publish("maker", version, "pub struct M; impl trunk::T for M {}", needs={"trunk": version})
    index.publish("quiet", "1.0.0", "pub fn g() { base::B; }", needs={"base": "1"})
    index.publish("binder", "1.0.0", needs={"native": "1", "renamer": "1"})
    index.publish("taker", "1.0.0", "pub fn take(_: impl trunk::T) {}", needs={"trunk": "1"})
    needs = {
        "front": ["base"],
        "quiet": ["base"],
        "binder": ["native", "renamer"],
        "maker": ["trunk"],
        "taker": ["trunk"],
    }
    package(
        "".join(f'{name} = "1"\n' for name in index.lines if name != "trunk"),
        "fn a() { front::f(base::B);\ntaker::take(maker::M) }",
        {f"{name} 1.0.0": needs.get(name, []) for name in index.lines},
    )
    upgrades = depbump.upgrades()
    assert upgrades["base"]["group"] == upgrades["front"]["group"] != ""
    verdicts = {name: one["verdict"] for name, one in upgrades.items()}
    assert verdicts.pop("renamer") != "blocked" and upgrades["renamer"]["findings"][0]["effect"] == "info"
    assert verdicts == {"base": "unknown", "front": "unknown", "native": "blocked", "maker": "review"}
    (copy,), (clash,) = upgrades["base"]["findings"], upgrades["maker"]["findings"]
    assert (copy["kind"], copy["effect"]) == ("duplicate-copy", "info") and "quiet" in copy["summary"]
    assert (clash["subject"], clash["sites"][0]["line"]) == ("trunk", 2) and "taker" in clash["fix"]


def test_crates_share_types_in_a_member_that_is_not_the_first(index, repo, depbump):
    for version in "1.0.0", "2.0.0":
        index.publish("base", version, "pub struct B;")
        index.publish("front", version, "pub fn f(_: base::B) {}", needs={"base": "1"})
        index.publish("other", version)
    members = {"a": ["other"], "b": ["base", "front"]}
    entries = [{"name": name, "version": "0.1.0", "dependencies": needs} for name, needs in members.items()]
    locked = {"version": "1.0.0", "source": "registry+https://registry.example/index"}
    entries += [
        {"name": name, "dependencies": ["base"] * (name == "front"), **locked} for name in index.lines
    ]
    files = {
        f"{name}/Cargo.toml": tomli_w.dumps(
            {"package": {"name": name}, "dependencies": dict.fromkeys(needs, "1")}
        )
        for name, needs in members.items()
    }
    files |= {
        "Cargo.toml": 'workspace.members = ["a", "b"]',
        "Cargo.lock": tomli_w.dumps({"package": entries}),
    }
    repo.write(files | {"b/src/lib.rs": "fn a() { front::f(base::B) }"})
    upgrades = depbump.upgrades()
    assert (upgrades["base"]["verdict"], upgrades["front"]["verdict"]) == ("blocked", "safe")


def test_a_floor_within_a_series_falls_on_the_direct_copy(index, package, depbump):
    for name, version, needs in (
        ("base", "1.0.0", {}),
        ("base", "1.5.0", {}),
        ("middle", "1.0.0", {"base": "^1.5"}),
        ("near", "1.0.0", {}),
        ("near", "1.1.0", {"base": "^1.5"}),
        ("far", "1.0.0", {}),
        ("far", "1.1.0", {"middle": "^1"}),
    ):
        index.publish(name, version, needs=needs)
    names = "base", "near", "far"
    package("".join(f'{name} = "1"\n' for name in names), locked={f"{name} 1.0.0": [] for name in names})
    upgrades = depbump.upgrades("--ignore", "base")
    assert [(upgrades[name]["verdict"], upgrades[name]["blockers"][0]["by"]) for name in names[1:]] == [
        ("blocked", "base")
    ] * 2


def test_a_toolchain_that_ci_pins_stands_in_for_a_rust_version(depbump, index, package):
    for version, rust in ("1.0.0", "1.60"), ("1.1.0", "1.70"), ("1.2.0", "1.80"):
        index.publish("dep", version, rust_version=rust)
    steps = "steps:\n  - uses: dtolnay/rust-toolchain@1.70.0\n  # toolchain: 1.50\n"
    package('dep = "1"', locked={"dep 1.0.0": []}).write({".github/workflows/ci.yml": steps})
    assert depbump.upgrades("--manager", "cargo")["dep"]["target"] == "1.1.0"


def test_a_body_behind_wide_characters_is_no_part_of_the_api(repo):
    manifest = '[package]\nname = "a"\n[dependencies]\nother = "1"\n'
    code = "pub fn f(/* éééééééééé */) { other::g() } pub const É: u8 = /* éééééééééé */ other::N;"
    assert not exposes(Repo(repo.write({"Cargo.toml": manifest, "src/lib.rs": code}).path), "other")
    assert exposes(Repo(repo.write({"src/lib.rs": "pub const É: other::T = 1;"}).path), "other")
