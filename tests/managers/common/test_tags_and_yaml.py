import json
import random

import pytest
from depbump.managers.common import located_yaml, tags
from depbump.managers.common.git import packs

from tests.support.git_server import GitServer


@pytest.mark.parametrize(
    ("current", "listed", "offered"),
    [
        ("v1", "v1 v1.2.0 v2 v2.0.0 v3.0.0 v3.1.0 v4.0.0-beta.1", "v3.1.0 v3.0.0 v2"),
        ("1.0.0", "1.0.0 v1.1.0 1.1.0 1.1 1.2.0-node20 20240101", "1.1.0"),
        ("16.1-debian-12-r3", "16.1-debian-12-r3 16.1-debian-12-r10 16.2-debian-11-r0", "16.1-debian-12-r10"),
        ("2023.1", "2023.1 2024.2 7.0", "2024.2"),
        ("3.18-alpine3.19", "3.19-alpine3.19 3.20-alpine3.20 3.21.0a1-alpine3.19", "3.19-alpine3.19"),
    ],
)
def test_only_tags_of_the_same_style_are_offered(current, listed, offered):
    releases = tags.choices(listed.split(), current, fill_gaps=True)
    assert [one.version for one in tags.offered_after(releases, current)] == offered.split()


def test_a_short_tag_stands_for_its_newest_release():
    releases = tags.choices("3 3.1 3.1.0 3.1.2 3.2.0rc1 3-slim 3.1.0-slim".split(), "3", fill_gaps=False)
    behind = {one.version: one.stands_for for one in releases}
    assert (behind["3"], behind["3.1"], behind["3-slim"]) == ("3.1.2", "3.1.2", "3.1.0")


def test_each_yaml_string_is_read_as_written_and_knows_its_place():
    rng = random.Random(1)
    pieces = "a/b@v1", "1.10", "true", "$x", "./y", "é", "0x1"
    for _ in range(300):
        values = [" ".join(rng.choices(pieces, k=rng.randint(1, 3))) for _ in range(4)]
        a, b, c, d = (rng.choice(["{}", "'{}'", '"{}"']).format(value) for value in values)
        text = f"%YAML 1.2\n---\n# x: y\nk: &n {a} # z\nl:\n- {b}\n- {{m: [{c},{d}]}}\no: *n\n...\n"
        data = located_yaml.parse(text)
        found = [data["o"], data["l"][0], *data["l"][1]["m"]]
        assert found == values, json.dumps(text)
        assert [text[one.offset :][: len(one)] for one in found] == values


def test_a_pack_with_deltas_gives_gits_own_objects(serve, tmp_path):
    server, text = serve(GitServer, tmp_path), random.Random(1).randbytes(100_000).hex()
    files = {f"a/{number}.txt": f"{text[: 9000 * number]}{number}{text}" for number in range(5)}
    commit = server.release("a", "v1", files)
    pack = server.git(
        "a", "pack-objects", "--stdout", "--revs", "--no-reuse-delta", input=commit.encode() + b"\n"
    )
    objects = packs.unpack(pack)
    assert len(pack) < len(text)
    assert {path: objects[packs.find(objects, commit, path)].decode() for path in files} == files
    assert packs.find(objects, commit, "a") is packs.find(objects, commit, "a/0.txt/b") is None
    for end in range(0, len(pack) - 20, 5003):
        with pytest.raises((ValueError, LookupError)):
            packs.unpack(pack[:end])
