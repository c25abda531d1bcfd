import random
import tomllib

import pytest
from depbump.managers.common import toml
from depbump.managers.rust.versions import VERSIONS

SOURCE = 'source = "registry+https://registry.example/index"'
WORKSPACE = {
    "Cargo.toml": """
        [workspace]
        members = ["crates/*"]
        exclude = ["apart"]
        package.rust-version = "1.70"
        [workspace.dependencies]
        ant = { version = "1.2", default-features = false, features = ["a"] }
        unused = "1"
        near = { path = "crates/near" }
        [patch.crates-io]
        forked = { git = "https://git.example/forked" }
    """,
    "crates/app/Cargo.toml": """
        [package]
        name = "app"
        rust-version.workspace = true
        [dependencies]
        ant = { workspace = true, features = ["b"] }
        near.workspace = true
        forked = "1"
        old-bee = { package = "bee", version = "0.4" }
        [target.'cfg(unix)'.build-dependencies.bee]
        version = "1"
        [dev_dependencies]
        late = "3"
    """,
    "Cargo.lock": f"""
        [[package]]
        name = "app"
        version = "0.0.0"
        dependencies = [
            "ant 1.2.3 (registry+https://registry.example/index)", "bee 0.4.1", "bee 1.1.0", "forked"
        ]
        [[package]]
        name = "ant"
        version = "1.2.3"
        {SOURCE}
        [[package]]
        name = "bee"
        version = "0.4.1"
        {SOURCE}
        [[package]]
        name = "bee"
        version = "1.1.0"
        {SOURCE}
        [[package]]
        name = "forked"
        version = "1.0.0"
        source = "git+https://git.example/forked#abc"
    """,
    "apart/Cargo.toml": '[package]\nname = "apart"\n[dependencies]\nant = "1"\nbee = "=1.0.1"',
    "deps/ant/Cargo.toml": '[package]\nname = "ant"\n[dependencies]\nbee = "1"',
    "deps/ant/.cargo-checksum.json": "{}",
}


def test_reads_a_workspace(repo, depbump):
    repo.write(WORKSPACE)
    listing = depbump.json("deps")
    rows = {
        (one["manifest"].partition("/")[0], one["name"], one["current"]): one
        for one in listing["dependencies"]
    }
    assert set(rows) == {
        ("crates", "ant", "1.2.3"),
        ("crates", "bee", "0.4.1"),
        ("crates", "bee", "1.1.0"),
        ("crates", "late", None),
        ("apart", "ant", None),
        ("apart", "bee", "1.0.1"),
    }
    assert (rows["crates", "ant", "1.2.3"]["features"], rows["crates", "ant", "1.2.3"]["line"]) == (
        ["a", "b"],
        5,
    )
    assert {one["name"] for one in listing["skipped"]} == {"near", "forked"}
    assert "Cargo.lock does not lock late" in listing["notices"][0]


def test_names_each_file_that_cannot_be_read(repo, depbump):
    good = '[package]\nname = "a"\n[dependencies]\nant = "1"\n'
    repo.write({
        "empty/Cargo.toml": "",
        "syntax/Cargo.toml": "[package",
        "shape/Cargo.toml": good + "bee = 1",
        "orphan/Cargo.toml": good + "bee.workspace = true",
        "future/Cargo.toml": good,
        "future/Cargo.lock": "version = 9",
        "wide/Cargo.toml": good.replace("\n", "\r\n").encode("utf-16"),
    })  # fmt: skip
    listing = depbump.json("deps", status=2)
    assert [one["subject"] for one in listing["problems"]] == [
        "empty/Cargo.toml",
        "future/Cargo.lock",
        "orphan/Cargo.toml",
        "shape/Cargo.toml",
        "syntax/Cargo.toml",
    ]
    assert [one["manifest"] for one in listing["dependencies"]] == ["wide/Cargo.toml"]


@pytest.mark.parametrize(
    ("range", "admitted", "refused"),
    [
        ("1.2", "1.9.0", "2.0.0"),
        ("0.2", "0.2.9", "0.3.0"),
        ("0", "0.9.0", "1.0.0"),
        ("0.0.3", "0.0.3", "0.0.4"),
        ("~1.2", "1.2.9", "1.3.0"),
        ("1.2.*", "1.2.9", "1.3.0"),
        ("=1.2", "1.2.9", "1.3.0"),
        (">= 1.2, < 1.5", "1.4.9", "1.5.0"),
        ("<=1.2", "1.2.9", "1.3.0"),
        ("*", "9.0.0+build", "9.0.0-rc.1"),
        ("1.0.0-rc.1", "1.0.0-rc.2", "1.0.1-rc.1"),
        ("=1.2.3 || <1 || >1", "2.0.0", "1.2.4"),
    ],
)
def test_requirements(range, admitted, refused):
    assert VERSIONS.admits(range, admitted) and not VERSIONS.admits(range, refused)


def test_finds_every_toml_string_where_it_stands():
    chance = random.Random(1)

    def value(depth):
        kind = chance.randrange(6 if depth < 3 else 4)
        if kind < 4:
            quote = ['"', "'", '"""', "'''"][kind]
            return quote + chance.choice(["1.0", "a = [", "# }", "", "é,"] + ["x\ny"] * (kind > 1)) + quote
        if kind == 4:
            return "[ # ] '\n" + "".join(f"{value(depth + 1)},\n" for _ in range(chance.randrange(3))) + "]"
        return "{" + ", ".join(pairs(depth + 1)) + "}"

    def pairs(depth):
        keys = chance.sample(["a", "b-c . d", '"e.f"', "'g='", '"\\u0068"'], chance.randrange(4))
        return [f"{key} = {value(depth)}" for key in keys]

    def strings(data, keys=()):
        if isinstance(data, str):
            return [(keys, data)]
        parts = data.items() if isinstance(data, dict) else [(None, one) for one in data]
        return [found for key, one in parts for found in strings(one, (*keys, key) if key else keys)]

    for _ in range(300):
        document = "\n".join([*pairs(0), "[t.'u v'] # x", *pairs(0), "[[w]]", *pairs(0)])
        found = list(toml.values(document))
        assert [one[:2] for one in found] == strings(tomllib.loads(document))
        for one in found:
            assert "\n".join(document.split("\n")[one.line - 1 :]).startswith(one.text, one.column)


def test_a_package_that_only_lies_in_a_workspace_is_not_in_its_lock(package, depbump):
    stray = '[package]\nname = "stray"\n[dependencies]\nant = "1"\n'
    package("", locked={}, head='[workspace]\nmembers = ["crates/*"]').write(
        {"guide/sample/Cargo.toml": stray, "crates/new/Cargo.toml": stray}
    )
    (notice,) = depbump.json("deps")["notices"]
    assert "crates/new/Cargo.toml" in notice
