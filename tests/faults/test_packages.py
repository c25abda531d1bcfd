"""A published package that is hostile or merely odd."""

import gzip
import hashlib
import io
import re
import tarfile
import zipfile

import pytest

from tests.faults.sources import SHAPES
from tests.faults.world import SOURCES, rows
from tests.managers.go import proxy
from tests.managers.rust import conftest as rust
from tests.support import registry as support

DEEP = 200_000
NOTES = "# Changelog\n## 1.1.0\n"


def everywhere(files):
    return lambda ecosystem, code: files


def shaped(shape):
    return lambda ecosystem, code: {SOURCES[ecosystem]: (code + SHAPES[shape](ecosystem)).encode()}


CONTENTS = {
    **{f"source: {shape}": shaped(shape) for shape in SHAPES},
    "source: binary": lambda ecosystem, code: {SOURCES[ecosystem]: bytes(range(256)) * 400},
    "source: too large": lambda ecosystem, code: {SOURCES[ecosystem]: code.encode() + b" " * (33 << 20)},
    "paths that climb": everywhere(dict.fromkeys(["../../../../repo/app.py", "/app.py", "a/../../b"], "x")),
    "odd names": everywhere(dict.fromkeys(["a\nb.py", "\x1b[2J.js", "é\\.rs", "C:x.go", "x" * 4000], "(")),
    "manifests: deep": everywhere(
        {
            "package.json": '{"exports":' + '{"a":' * DEEP + "1" + "}" * DEEP + "}",
            "Cargo.toml": "a = " + "[" * DEEP + "]" * DEEP,
            ".cargo_vcs_info.json": "[" * DEEP,
        }
    ),
    "manifests: wrong types": everywhere(
        {
            "package.json": {"main": 1, "exports": [[{}], 2], "types": {}, "type": [], "bin": 3},
            "Cargo.toml": "package = 1\nlib = []\n",
            ".cargo_vcs_info.json": "[1]",
        }
    ),
    "notes: deep list": everywhere({"CHANGELOG.md": NOTES + "".join(" " * n + "- a\n" for n in range(3000))}),
    "notes: deep marks": everywhere({"CHANGELOG.md": NOTES + "> " * DEEP + "\n- " + "[(*`<" * DEEP}),
    "notes: deep page": everywhere({"CHANGELOG.md": NOTES + "<div><ul><li>" * 20_000 + "a"}),
    "notes: huge": everywhere({"CHANGELOG.md": NOTES + "- Removed `a.b` from `c`.\n" * 700_000}),
}
QUICK = "source: brackets", "manifests: deep", "paths that climb"


@pytest.mark.parametrize("row", rows(CONTENTS, QUICK))
def test_what_a_package_holds(world, repo, row):
    before = repo.read("app.py")
    world.publish(files=CONTENTS[row]).plan().is_honest(0, 3)
    assert repo.read("app.py") == before


def header(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type, member.linkname = size, kind, name
    return member.tobuf()


def tar_bomb(size, count, kind=tarfile.REGTYPE):
    """Gzip's members may be strung together, so a gigabyte costs little to make."""
    filling = gzip.compress(b"1" * min(size, 1 << 20)) * max(size >> 20, 1)
    return b"".join(gzip.compress(header(f"top/{n}.js", size, kind), 1) + filling for n in range(count))


def zip_of(files, more, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, support.as_bytes(content))
        folder = next(iter(files)).rpartition("/")[0]
        for name, content in more:
            archive.writestr(f"{folder}/{name}", content)
    return buffer.getvalue()


def zip_bomb(files):
    """Each is under the cap on one file, and each is code that the package imports."""
    code, parts = next(iter(files)), range(48)
    ending = code.rpartition(".")[2]
    imports = "".join(f"from .part{n} import *\n" for n in parts) * (ending == "py")
    filling = b"package demo\n" * (ending == "go") + b" " * (31 << 20)
    files = files | {code: support.as_bytes(files[code]) + imports.encode()}
    return zip_of(files, ((f"part{n}.{ending}", filling) for n in parts))


ARCHIVES = {
    "bomb": (lambda: tar_bomb(31 << 20, 48), zip_bomb),
    "one vast member": (
        lambda: tar_bomb(1500 << 20, 1),
        lambda files: re.sub(rb"(?s)(PK\x01\x02.{20}).{4}", lambda m: m[1] + b"\xfe" * 4, zip_of(files, [])),
    ),
    "too many files": (
        lambda: gzip.compress(header("top/a.js", 0) * 1000) * 250,
        lambda files: zip_of(files, ((f"{n}", b"") for n in range(201_000)), zipfile.ZIP_STORED),
    ),
    "vast headers": (
        lambda: tar_bomb(16 << 20, 8, tarfile.XHDTYPE),
        lambda files: zip_of(files, [], zipfile.ZIP_BZIP2),
    ),
    "only links": (
        lambda: gzip.compress(b"".join(header(f"top/{n}", 0, tarfile.SYMTYPE) for n in SOURCES.values())),
        lambda files: re.sub(rb"(?s)(PK\x01\x02.{4}).", lambda m: m[1] + b"\1", zip_of(files, [])),
    ),
    "empty": (lambda: gzip.compress(bytes(1024)), lambda files: b"PK\5\6" + bytes(18)),
    "scrambled": (
        lambda: b"\x1f\x8b" + hashlib.shake_128().digest(3000),
        lambda files: re.sub(rb"(?s)(PK\x03\x04.{20}).{20}", lambda m: m[1] + b"\7" * 20, zip_of(files, [])),
    ),
}


@pytest.mark.parametrize("row", rows(ARCHIVES, ["empty"]))
def test_how_a_package_is_packed(world, monkeypatch, row):
    """The registry gives the right hash for each."""
    tar, zip = ARCHIVES[row]
    data = tar()
    for module in support, rust:
        monkeypatch.setattr(module, "tarred", lambda files, root: data)
    for module in support, proxy:
        monkeypatch.setattr(module, "zipped", zip)
    world.publish().plan().is_honest(0, 3)
