"""Seeded mutations of small, sound samples, through each parser of ours.

A parser may refuse its input. It may not fail in any other way. FUZZ_ROUNDS and FUZZ_SEED make a longer run.
"""

import contextlib
import gzip
import hashlib
import json
import os
import random
import re
from types import SimpleNamespace

import msgspec
import pytest
from depbump.managers.go import registry as go
from depbump.managers.javascript import packuments
from depbump.managers.python import metadata, simple
from depbump.managers.rust import registry as rust

from depbump.api import plugins
from depbump.api.editing import Move
from depbump.apply.edits import by_path, edited
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from depbump.records.registry import Artifact
from depbump.research.notes import reader
from depbump.research.notes.span import Span
from depbump.system import unpacking
from depbump.system.cache import Cache
from depbump.system.net.download import Download
from depbump.system.net.http import Endpoint, Reply, _understand
from tests.faults.samples import ANSWERS, CODE, NOTES, PROJECTS, RANGES
from tests.faults.world import APPS, MANIFESTS, REPO, SOURCES
from tests.support.python import Tree
from tests.support.registry import as_bytes, tarred, zipped

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", 150)), os.environ.get("FUZZ_SEED", "")
TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
VALUE = re.compile(rb'"[^"\n]*"(?!:)|\[[^\[\]]*\]|\{[^{}]*\}')
VALUES = (
    rb'1 true null [] {} "" [1] [[]] [{}] {"a":1} {a=1} "\u0000" "\ud800" "../.." "/" "*" "a@" "http://["'
)
PIECES = [
    *(bytes([one]) for one in b"\"'`\\/@:;,.=<>~^*|&#-+!()[]{} \t\n\r\0\xff"),
    *(one.encode() for one in ("²", "٣", "\u2028", "\x85", "İ", "9" * 5000, "${A}", "../", "'''")),
]


def mutated(data, chance):
    for _ in range(chance.choice([1, 1, 2, 4])):
        values, tokens = list(VALUE.finditer(data)), TOKEN.findall(data) or [b""]
        if values and chance.random() < 0.3:
            value = chance.choice(values)
            data = data[: value.start()] + chance.choice(VALUES.split()) + data[value.end() :]
            continue
        at, other = chance.randrange(len(tokens)), chance.randrange(len(tokens))
        run = tokens[other : other + chance.randint(1, 6)]
        new = chance.choice([[], [chance.choice(PIECES)], [chance.choice(PIECES)], run, run * 30])
        tokens[at : at + chance.choice([0, 0, 1, 1, 1, 3, 9, len(tokens)])] = new
        data = b"".join(tokens)
    return data


def fuzz(sample, parse, refusals=(DepbumpError,)):
    """The sample itself must be understood, or its mutations would show little."""
    sample = as_bytes(sample)
    assert parse(sample)
    chance = random.Random(SEED.encode() + sample[-99:])
    for _ in range(ROUNDS):
        data = mutated(sample, chance)
        try:
            with contextlib.suppress(*refusals):
                msgspec.json.encode(parse(data))
        except Exception as error:
            error.add_note(f"On {re.sub(b'9{99,}', b'9...9', data)!r}")
            raise


def read_and_edit(files):
    inventory = discover(files, [])
    for project in inventory.projects:
        editor = plugins.ecosystem(project.ecosystem).editor(files)
        version = "v1.9.0" if project.ecosystem == "golang" else "3.0.0"
        if moves := [Move(one, version) for one in project.dependencies]:
            with contextlib.suppress(DepbumpError):
                for path, edits in by_path(editor.edits(project, moves)).items():
                    edited(files.read(path), edits)
    msgspec.json.encode(inventory)
    return not inventory.problems and [project.dependencies for project in inventory.projects]


@pytest.mark.parametrize(("kind", "name"), [(kind, name) for kind in PROJECTS for name in PROJECTS[kind]])
def test_manifests_and_locks(kind, name):
    """A bad file is listed as a problem. A refusal would cost the other projects their plan."""
    fuzz(PROJECTS[kind][name], lambda data: read_and_edit(Tree(PROJECTS[kind] | {name: data})), ())


def npm(reply):
    document = _understand(reply, lambda reply: packuments.decode(reply.body))
    entries = _understand(reply, lambda _: document.entries())
    facts = [(packuments.metadata("demo", one), packuments.artifact(one)) for one in entries.values()]
    return _understand(reply, lambda _: packuments.package("demo", document)), facts


def page(reply):
    found = _understand(reply, lambda reply: simple.read_page("demo", reply))
    return [found.downloads(release.version) for release in found.releases]


def core(reply):
    return _understand(reply, lambda _: metadata.read_core("a", reply.body.decode(errors="replace"))).on(
        None, ()
    )


PARSERS = {
    "simple JSON": page,
    "simple HTML": page,
    "core metadata": core,
    "packument": npm,
    "cargo index": lambda reply: _understand(reply, rust._parse),
    "go list": lambda reply: _understand(reply, lambda reply: go._parse_list("x.io/a", reply)),
    "go info": lambda reply: _understand(reply, go._parse_info),
    "go.mod": lambda reply: _understand(reply, go._parse_mod),
}


@pytest.mark.parametrize("kind", ANSWERS)
def test_what_registries_answer(kind):
    sample = ANSWERS[kind] if isinstance(ANSWERS[kind], str) else json.dumps(ANSWERS[kind])
    fuzz(sample, lambda data: PARSERS[kind](Reply(200, "https://index.test/a/", {}, data)))


@pytest.mark.parametrize("ecosystem", RANGES)
def test_versions_and_ranges(ecosystem):
    versions = plugins.ecosystem(ecosystem).versions

    def parse(data):
        range, old, new = (data.decode(errors="replace") + "\n\n").split("\n")[:3]
        versions.supports(range, old), versions.supports(new, range), versions.compatible(old, new)
        sorted(filter(None, map(versions.parse, (old, new))))
        return versions.admits(range, new)

    fuzz(RANGES[ecosystem], parse)


@pytest.mark.parametrize("path", NOTES)
def test_notes(path):
    def parse(data):
        document = reader.Document(text=data.decode(errors="replace"), path=path, source=path)
        return reader.read(document, Span("demo", "1.0.0", "2.0.0")).sections

    fuzz(NOTES[path], parse)


@pytest.mark.parametrize("ending", ["tgz", "zip"])
def test_archives(ending, tmp_path):
    cache = Cache(tmp_path, 1 << 30)
    files = {"a/" * 70 + "b.py": "a", "c.js": "b" * 600}

    def parse(data):
        data = gzip.compress(data, 1) if ending == "tgz" else data
        http = SimpleNamespace(send=lambda request: Reply(200, request.url, {}, data))
        artifact = Artifact(f"http://a/a.{ending}", f"sha256:{hashlib.sha256(data).hexdigest()}", len(data))
        download = Download(http, cache, artifact, Endpoint("http://a"), "a")
        contents = unpacking.unpack(download, "")
        return [contents.read(name) for name in contents.names]

    sample = gzip.decompress(tarred(files, "top"))[:3584] if ending == "tgz" else zipped(files)
    fuzz(sample, parse)


@pytest.mark.slow
@pytest.mark.parametrize("ecosystem", CODE)
def test_the_code_of_packages_and_repos(world, repo, registry, ecosystem):
    """Each round is a project of its own, with its own release to move from."""
    (library, app), chance = map(as_bytes, CODE[ecosystem]), random.Random(SEED + ecosystem)
    versions = [f"1.{number}.1" for number in range(60)]
    for version in versions:
        code = {SOURCES[ecosystem]: mutated(library, chance)}
        world.publish(version, files=lambda *_, code=code: code)
        manifest = {MANIFESTS[ecosystem]: REPO[MANIFESTS[ecosystem]].replace("1.0.0", version)}
        files = manifest | {APPS[ecosystem]: mutated(app, chance)}
        repo.write({f"{version}/{name}": content for name, content in files.items()})
    world.publish("1.999.0", files=lambda *_: {SOURCES[ecosystem]: library})
    assert len(world.plan("--manager", ecosystem).document["upgrades"]) > len(versions)
