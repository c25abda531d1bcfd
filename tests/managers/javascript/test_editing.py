import json
import random

import pytest
from depbump.managers.javascript.editing import editor, ranges
from depbump.managers.javascript.versions import VERSIONS

from depbump.records.errors import DepbumpError
from tests.support.javascript import Memory, edited, moves, random_range, random_version


def after(contents, **versions):
    files = Memory(contents)
    return edited(files, [edit for pair in moves(files, versions) for edit in editor(files).edits(*pair)])


@pytest.mark.parametrize(
    ("old", "in_an_app", "in_a_library"),
    [
        ("1.2.3", "3.4.5", "3.4.5"),
        ("=v1.2.3", "=v3.4.5", "=v3.4.5"),
        ("^1.2.3", "^3.4.5", "^1.2.3 || ^3.4.5"),
        ("^3.0.0-rc.1", "^3.4.5", "^3.0.0-rc.1"),
        ("~1.2", "~3.4", "~1.2 || ~3.4"),
        ("1.x", "3.x", "1.x || 3.x"),
        ("^1||^2", "^1||^2||^3", "^1||^2||^3"),
        (">=1.2.3", ">=1.2.3", ">=1.2.3"),
        (">=1.2 <2", ">=1.2 <4", ">=1.2 <4"),
        ("1.0.0 - 2.0.0", "1.0.0 - 3.4.5", "1.0.0 - 3.4.5"),
        ("latest", "latest", "latest"),
        ("npm:@a/b@^1.0.0", "npm:@a/b@^3.4.5", "npm:@a/b@^1.0.0 || ^3.4.5"),
    ],
)
def test_range_styles(old, in_an_app, in_a_library):
    for private, new in (True, in_an_app), (False, in_a_library):
        texts = after({"package.json": {"private": private, "dependencies": {"a": old}}}, a="3.4.5")
        assert (json.loads(texts["package.json"])["dependencies"]["a"] if texts else old) == new


def test_a_new_range_admits_the_target_and_a_widened_one_loses_nothing():
    rng = random.Random(2)
    for _ in range(1500):
        old, target, other = random_range(rng), random_version(rng), random_version(rng)
        assert VERSIONS.admits(ranges.raised(old, target), target), (old, target)
        widened = ranges.widened(old, target)
        assert VERSIONS.admits(widened, target), (old, target)
        assert VERSIONS.admits(widened, other) or not VERSIONS.admits(old, other), (old, target, other)


def scrambled(rng, value):
    """JSON with any order and spacing."""

    def gap():
        return rng.choice(["", " ", "\t", "\n", "\r\n  ", "\n\n"])

    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=rng.random() < 0.5)
    pairs = rng.sample(list(value.items()), len(value))
    fields = (
        f"{gap()}{scrambled(rng, key)}{gap()}:{gap()}{scrambled(rng, item)}{gap()}" for key, item in pairs
    )
    return "{" + ",".join(fields) + "}"


def test_an_edit_changes_that_version_alone_whatever_the_formatting():
    rng = random.Random(3)
    decoys = {"a": "^1.0.0", "é😀": '"dependencies": {"a": "^1.0.0"} \\', "list": ["a", {"a": "^1.0.0"}, "}"]}
    for _ in range(300):
        section = rng.choice(["dependencies", "devDependencies", "optionalDependencies"])
        own = {"a": "<version>", "aa": "^1.0.0", "@a/a": "^1.0.0"}
        text = scrambled(rng, decoys | {"private": True, "config": {section: decoys}, section: own})
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16"])
        saved, expected = (text.replace("<version>", one).encode(encoding) for one in ("^1.0.0", "^2.3.4"))
        assert after({"package.json": saved}, a="2.3.4") == {"package.json": expected}


@pytest.mark.parametrize("version", ["^1.0.0", "1.0.0"])
@pytest.mark.parametrize(
    "catalog",
    [
        "catalog:\n  b: OLD\n  a:   NEW  # was OLD\n",
        "# a: OLD\ncatalogs:\n    old:\n        a: OLD\n    default:\n        'a': \"NEW\"\n",
        "catalog: {b: OLD, a: NEW}\n",
        "catalog:\n  b: &shared NEW\n  a: *shared\n",
        "catalog:\n  a:\n    'NEW'",
    ],
)
def test_a_catalog_in_any_style_of_yaml(catalog, version):
    text = catalog.replace("OLD", version)
    manifest = {"private": True, "dependencies": {"a": "catalog:"}}
    texts = after({"package.json": manifest, "pnpm-workspace.yaml": text.replace("NEW", version)}, a="2.0.0")
    assert texts == {"pnpm-workspace.yaml": text.replace("NEW", version.replace("1", "2")).encode()}


def test_a_peer_range_is_widened_and_an_override_follows():
    def manifest(own, peer):
        sections = {"devDependencies": {"a": own, "b": own}, "peerDependencies": {"a": peer}}
        return sections | {"overrides": {"a": "$a", "b": {".": own, "c": "^1.0.0"}}}

    texts = after({"package.json": manifest("^1.0.0", "^1")}, a="2.0.0", b="2.0.0")
    assert json.loads(texts["package.json"]) == manifest("^2.0.0", "^1 || ^2")


def test_what_cannot_be_done_safely_is_refused():
    with pytest.raises(DepbumpError, match="is patched"):
        after({"package.json": {"dependencies": {"a": "patch:a@npm%3A1.0.0#a.patch"}}}, a="2.0.0")
    files = Memory({"package.json": {}, "pnpm-lock.yaml": "lockfileVersion: '9.0'\npnpmfileChecksum: x\n"})
    with pytest.raises(DepbumpError, match="pnpmfile"):
        editor(files).relock(*moves(files, {})[0])
