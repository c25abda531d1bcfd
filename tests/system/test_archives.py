import gzip
import hashlib
import io
import random
import tarfile

import pytest

from depbump.records.errors import Refused, Unreachable, Unreadable
from depbump.records.registry import Artifact
from depbump.system import gzip_reader, unpacking
from depbump.system.archives import Archives
from depbump.system.cache import Cache
from depbump.system.net.http import Endpoint, Http
from tests.support.registry import tarred, zipped
from tests.support.server import ranged

LARGE = {"lib/a.py": "A = 1\n", "lib/blob.so": random.Random(1).randbytes(4 << 20), "lib/z.py": "Z = 1\n"}


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def published(server, tmp_path):
    def open_it(name, data, *, route=None, digest=None, size=None, root=None):
        server.routes[f"/{name}"] = route or ranged(data)
        artifact = Artifact(
            f"{server.url}/{name}", f"sha256:{digest or hashlib.sha256(data).hexdigest()}", size
        )
        cache = Cache(tmp_path, 1 << 30)
        archives = Archives(Http(cache, offline=False, timeout=5), cache)
        return archives.open(artifact, Endpoint(server.url), "lib 1.0", root)

    return open_it


@pytest.mark.parametrize("sized", [True, False])
def test_a_large_zip_is_read_by_range_and_only_once(server, published, sized):
    data = zipped(LARGE)
    options = {"size": len(data) if sized else None, "root": ""}
    assert published("a.whl", data, **options).text("lib/a.py") == "A = 1\n"
    assert server.sent < len(data) / 4
    server.requests.clear()
    assert published("a.whl", data, **options).text("lib/z.py") == "Z = 1\n"
    assert not server.requests


def test_a_server_that_ignores_ranges_sends_it_once(server, published):
    data = zipped(LARGE)
    archive = published("a.whl", data, route=data, size=len(data), root="")
    assert archive.text("lib/a.py") + archive.text("lib/z.py") == "A = 1\nZ = 1\n"
    assert len(server.requests) == 1


def test_equal_files_have_equal_checksums_in_a_zip_and_a_tar(published):
    files = {"same": "x", "other": "y"}
    tar, zip = published("a.tgz", tarred(files, "top")), published("a.zip", zipped(files), root="")
    assert tar.checksum("same") == zip.checksum("same") != zip.checksum("other")


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_reads_as_the_standard_library_wrote_it(published, format):
    chance, files, buffer = random.Random(format), {}, io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", format=format) as tar:
        for number in range(200):
            folders = [
                "".join(chance.choices("abé ", k=chance.randint(1, 20))) for _ in range(chance.randint(0, 3))
            ]
            name, member = "/".join([*folders, f"{number}.txt"]), tarfile.TarInfo()
            member.name, member.mtime = f"top/{name}", number + 0.5
            member.type = chance.choice([tarfile.REGTYPE] * 4 + [tarfile.DIRTYPE, tarfile.SYMTYPE])
            if member.isreg():
                files[name] = chance.randbytes(chance.choice([0, 1, 511, 512, 513, 5000]))
                member.size = len(files[name])
            tar.addfile(member, io.BytesIO(files.get(name, b"")))
    archive = published("a.tgz", buffer.getvalue())
    assert {name: archive.read(name) for name in archive.names} == files


def test_a_tar_that_is_cut_short_is_not_read_as_a_smaller_one(published):
    whole = gzip.decompress(tarred({"a": "x" * 5000, "b": "y"}, "top"))
    with pytest.raises(Unreachable, match="damaged"):
        published("a.tgz", gzip.compress(whole[:3000])).text("a")


def test_a_wrong_hash_is_refused(published):
    with pytest.raises(Refused, match="hash"):
        published("a.tgz", tarred({"a": "x"}, "top"), digest="00").text("a")


@pytest.mark.parametrize("name", ["a.tgz", "a.whl"])
def test_what_is_no_archive_is_said_so(published, name):
    with pytest.raises(Unreachable, match="damaged"):
        published(name, b"<html>Sign in</html>").text("a")


def test_paths_that_climb_are_left_out(published):
    files = {"../../up": "x", "in/../../up": "x", "ok": "x"}
    assert list(published("a.tgz", tarred(files, "top")).names) == ["ok"]
    assert list(published("a.zip", zipped(files | {"/root": "x"}), root="").names) == ["ok"]


@pytest.mark.parametrize("cap", ["MOST_FILES", "LARGEST_TAR", "MOST_READ"])
def test_a_bomb_is_refused(published, monkeypatch, cap):
    monkeypatch.setattr(unpacking, cap, 2)
    with pytest.raises(Refused, match="over the limit"):
        published("a.tgz", tarred(dict.fromkeys("abcd", "xxx"), "top")).text("a")


@pytest.mark.parametrize("cap", ["MOST_FILES", "MOST_READ"])
def test_a_zip_bomb_is_refused(published, monkeypatch, cap):
    monkeypatch.setattr(unpacking, cap, 3)
    archive = published("a.zip", zipped(dict.fromkeys("abcd", "xxx")), root="")
    with pytest.raises(Refused, match="over the limit"):
        archive.text("a") + archive.text("b")


def test_a_part_of_another_file_is_not_kept(published):
    data = zipped(LARGE)
    with pytest.raises(Unreachable, match="wrong part"):
        published("a.whl", data, route=ranged(data + b"more"), size=len(data), root="").text("lib/a.py")
    assert published("a.whl", data, size=len(data), root="").text("lib/a.py") == "A = 1\n"


def test_a_huge_member_is_not_read(published, monkeypatch):
    monkeypatch.setattr(unpacking, "LARGEST_FILE", 2000)
    files = {"huge": "x" * 3000}
    for archive in published("a.tgz", tarred(files, "top")), published("a.zip", zipped(files), root=""):
        with pytest.raises(Unreadable, match="too large"):
            archive.read("huge")


@pytest.mark.parametrize("seed", range(5))
def test_a_gzip_file_is_read_at_any_offset(monkeypatch, seed):
    monkeypatch.setattr(gzip_reader, "CHUNK", 5000)
    chance = random.Random(seed)
    parts = [chance.randbytes(chance.randrange(90_000)) + bytes(chance.randrange(30_000)) for _ in range(3)]
    packed, whole = b"".join(map(gzip.compress, parts)) + bytes(9), b"".join(parts)
    stream = gzip_reader.Gunzipped(lambda start, size: packed[start : start + size])
    for count in range(200):
        if count % 20 == 19:
            stream.rest()
        offset, size = chance.randrange(len(whole) + 20_000), chance.randrange(12_000)
        assert stream.read(offset, size) == whole[offset : offset + size]


def test_a_large_tar_is_not_held(published, monkeypatch):
    monkeypatch.setattr(unpacking, "HELD", 8000)
    files = {f"{number}.js": str(number) * 900 for number in range(40)}
    archive = published("a.tgz", tarred(files, "top"))
    assert {name: archive.text(name) for name in reversed(files)} == files


@pytest.mark.parametrize("harm", ["dropped", "overwritten"])
def test_a_large_tar_whose_cached_file_is_lost_gives_no_wrong_text(published, monkeypatch, tmp_path, harm):
    monkeypatch.setattr(unpacking, "HELD", 8000)
    monkeypatch.setattr(gzip_reader, "CHUNK", 2000)
    files = {f"{number}.js": str(number) * 900 for number in range(40)}
    archive = published("a.tgz", tarred(files, "top"))
    assert list(archive.names) == list(files)
    (cached,) = tmp_path.glob("*archives/*")
    if harm == "dropped":
        cached.unlink()
        assert archive.text("20.js") == files["20.js"]
    else:
        cached.write_bytes(random.Random(1).randbytes(2000))
        with pytest.raises(Unreachable, match="damaged"):
            archive.text("20.js")


def test_a_large_zip_that_is_mostly_read_is_checked_against_its_hash(published):
    data = zipped(LARGE)
    assert len(published("good.whl", data, root="").read("lib/blob.so")) == 4 << 20
    forged = published("bad.whl", data, digest="0" * 64, root="")
    with pytest.raises(Refused, match="does not match the hash"):
        forged.read("lib/blob.so")
