"""A package is its name and where it was locked from."""

import base64
import hashlib
import io
import json
import zipfile

import pytest

from tests.lookup.test_lookup import reasons, rows
from tests.managers.go.proxy import go_mod, publish
from tests.managers.rust.conftest import Index
from tests.support.forge import Osv
from tests.support.python import pep621

COMPANY = "https://corp.example/feed"
PACKAGE = {"package.json": {"dependencies": {"same": "^1.0.0", "other": "^1.0.0"}}}
PYPROJECT = {"pyproject.toml": pep621("same", "other")}


def each(template, hashes):
    return "".join(template.replace("NAME", name).replace("HASH", hash) for name, hash in hashes.items())


def npm_lock(hashes, address=f"{COMPANY}/a.tgz"):
    place = {"resolved": address} if address else {}
    entries = {
        f"node_modules/{name}": {"version": "1.0.0", "integrity": hashes[name], **place} for name in hashes
    }
    return PACKAGE | {"package-lock.json": {"lockfileVersion": 3, "packages": entries}}


def pnpm_lock(hashes):
    head = "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n"
    head += each("      NAME: {specifier: ^1.0.0, version: 1.0.0}\n", hashes)
    packages = "packages:\n" + each("  NAME@1.0.0: {resolution: {integrity: HASH}}\n", hashes)
    return PACKAGE | {"pnpm-lock.yaml": head + packages + "snapshots:\n" + each("  NAME@1.0.0: {}\n", hashes)}


def yarn_lock(hashes):
    entry = f'NAME@^1.0.0:\n  version "1.0.0"\n  resolved "{COMPANY}/NAME.tgz"\n  integrity HASH\n'
    return PACKAGE | {"yarn.lock": each(entry, hashes)}


def bun_lock(hashes):
    entries = {name: [f"{name}@1.0.0", f"{COMPANY}/a.tgz", {}, hash] for name, hash in hashes.items()}
    return PACKAGE | {"bun.lock": {"lockfileVersion": 1, "packages": entries}}


def uv_lock(hashes):
    entry = f'[[package]]\nname = "NAME"\nversion = "1.0.0"\nsource = {{ registry = "{COMPANY}" }}\n'
    entry += 'wheels = [\n    { url = "a.whl", hash = "sha256:HASH", size = 1 },\n]\n'
    return PYPROJECT | {"uv.lock": "version = 1\n" + each(entry, hashes)}


def toml_lock(name, head, rest):
    entry = 'name = "NAME"\nversion = "1.0.0"\n' + rest
    table = "[[packages]]\n" if name == "pylock.toml" else "[[package]]\n"
    return lambda hashes: PYPROJECT | {name: head + each(table + entry, hashes)}


def pipenv_lock(hashes):
    locked = {name: {"version": "==1.0.0", "hashes": [f"sha256:{hash}"]} for name, hash in hashes.items()}
    lock = {"_meta": {"pipfile-spec": 6}, "default": locked}
    return {"Pipfile": "[packages]\nsame = '*'\nother = '*'\n", "Pipfile.lock": lock}


def hashed_requirements(hashes):
    return {"requirements.txt": each("NAME==1.0.0 \\\n    --hash=sha256:HASH\n", hashes)}


def cargo_lock(hashes):
    entry = (
        f'[[package]]\nname = "NAME"\nversion = "1.0.0"\nsource = "sparse+{COMPANY}/"\nchecksum = "HASH"\n'
    )
    own = '[[package]]\nname = "app"\nversion = "0.1.0"\ndependencies = ["same", "other"]\n'
    manifest = '[package]\nname = "app"\n[dependencies]\nsame = "1"\nother = "1"\n'
    return {"Cargo.toml": manifest, "Cargo.lock": "version = 3\n" + own + each(entry, hashes)}


FILES = 'files = [\n    {file = "a.whl", hash = "sha256:HASH"},\n]\n'
LOCKS = {
    "npm": ("npm", npm_lock),
    "npm without addresses": ("npm", lambda hashes: npm_lock(hashes, "")),
    "pnpm": ("npm", pnpm_lock),
    "yarn": ("npm", yarn_lock),
    "bun": ("npm", bun_lock),
    "uv": ("pypi", uv_lock),
    "poetry": ("pypi", toml_lock("poetry.lock", "[metadata]\n", f'{FILES}source.url = "{COMPANY}"\n')),
    "pdm": ("pypi", toml_lock("pdm.lock", "[metadata]\n", FILES)),
    "pylock": (
        "pypi",
        toml_lock(
            "pylock.toml",
            "lock-version = '1.0'\n",
            'wheels = [{ url = "a", hashes = { sha256 = "HASH" } }]\n',
        ),
    ),
    "pipenv": ("pypi", pipenv_lock),
    "pip": ("pypi", hashed_requirements),
    "cargo": ("cargo", cargo_lock),
}


def published(registry, ecosystem, *names):
    """Publishes 1.0.0 and 1.0.9 of each name, and returns the hash of each 1.0.0 as a lock spells it."""
    index, hashes = Index(registry), {}
    for name in names:
        for version in "1.0.0", "1.0.9":
            {"npm": registry.npm, "pypi": registry.pypi, "cargo": index.publish}[ecosystem](name, version)
        if ecosystem == "npm":
            hashes[name] = registry.packuments[name]["versions"]["1.0.0"]["dist"]["integrity"]
        elif ecosystem == "pypi":
            hashes[name] = registry.projects[name][0]["hashes"]["sha256"]
        else:
            hashes[name] = json.loads(index.lines[name].splitlines()[0])["cksum"]
    return hashes


@pytest.mark.parametrize("format", LOCKS)
def test_the_hash_tells_a_mirror_from_a_namesake(depbump, repo, registry, format):
    ecosystem, lock = LOCKS[format]
    hashes = published(registry, ecosystem, "same", "other")
    repo.write(lock({"same": hashes["same"], "other": hashes["same"]}))

    behind = depbump.json("outdated")

    assert list(rows(behind)) == ["same"]
    assert "has a 1.0.0 with another hash" in reasons(behind)["other"]


def test_a_namesake_that_lacks_the_locked_release_is_not_offered(depbump, repo, registry):
    hashes = published(registry, "npm", "same")
    registry.npm("other", "99.0.0")
    repo.write(pnpm_lock(hashes | {"other": hashes["same"]}))
    assert "has no release 1.0.0" in reasons(depbump.json("outdated"))["other"]


def test_a_second_registry_of_a_lock_is_named_to_nobody(depbump, repo, registry, serve):
    osv, hashes = serve(Osv), published(registry, "pypi", "same", "other", "inner")
    files = uv_lock(hashes)
    lock = files["uv.lock"].replace(COMPANY, registry.pypi_url, 1)
    repo.write(files | {"uv.lock": lock.replace('"other"\n', '"other"\ndependencies = [{name = "inner"}]\n')})
    variables = {"DEPBUMP_OSV_URL": osv.url, "DEPBUMP_SOURCES": "registry,advisories"}

    plan = depbump.json("plan", env=variables | {"DEPBUMP_PUBLIC_MIRROR": "true"})

    assert [upgrade["name"] for upgrade in plan["upgrades"]] == ["same"]
    assert reasons(plan)["other"].startswith("private: it was locked from corp.example.")
    asked = str([(request.path, request.body) for request in registry.requests + osv.requests])
    assert "same" in str(osv.requests[0].body)
    assert "other" not in asked and "inner" not in asked


def go_hash(files):
    listing = "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return "h1:" + base64.b64encode(hashlib.sha256(listing.encode()).digest()).decode()


@pytest.mark.parametrize("forged", [None, "zip", "mod"])
def test_go_downloads_are_checked_against_go_sum(depbump, repo, registry, forged):
    for version in "v1.0.0", "v1.0.1":
        publish(registry, "example.com/lib", version, {"lib.go": "package lib\nfunc F() {}\n"})
    archive = zipfile.ZipFile(io.BytesIO(registry.routes["/go/example.com/lib/@v/v1.0.0.zip"]))
    hashes = {
        "zip": go_hash({name: archive.read(name) for name in archive.namelist()}),
        "mod": go_hash({"go.mod": registry.routes["/go/example.com/lib/@v/v1.0.0.mod"].encode()}),
    } | {forged: go_hash({})}
    repo.write({
        "go.mod": go_mod("example.com/lib v1.0.0"),
        "go.sum": f"example.com/lib v1.0.0 {hashes['zip']}\nexample.com/lib v1.0.0/go.mod {hashes['mod']}\n",
        "main.go": 'package main\nimport "example.com/lib"\nfunc main() { lib.F() }\n',
    })  # fmt: skip

    upgrade = depbump.upgrades(status=None)["example.com/lib"]

    assert upgrade["verdict"] == ("unknown" if forged else "safe")
    assert ("go.sum" in str(upgrade["gaps"])) == bool(forged)


def test_a_go_module_replaced_by_itself_moves_from_the_replacement(depbump, repo, registry):
    for version in "v1.0.0", "v1.1.0", "v1.2.0":
        publish(registry, "example.com/lib", version)
    repo.write(
        {
            "go.mod": go_mod(
                "example.com/lib v1.0.0", rest="replace example.com/lib => example.com/lib v1.1.0\n"
            )
        }
    )
    row = rows(depbump.json("outdated"))["example.com/lib"]
    assert (row["current"], row["target"]) == ("v1.1.0", "v1.2.0")
