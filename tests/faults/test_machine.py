"""A machine that misbehaves: its cache, its disk, its pipes, and runs that meet or are killed."""

import os
import random
import signal
import threading
from pathlib import Path

import pytest

from depbump.system import programs
from tests.faults.test_registries import STAGES, spoil
from tests.faults.world import files_in, linux, posix, rows


def swap_for_folder(path, chance):
    path.unlink()
    path.mkdir()


def flip(path, chance):
    data = bytearray(path.read_bytes())
    data[chance.randrange(len(data))] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "a flipped bit": flip,
    "emptied": lambda path, chance: path.write_bytes(b""),
    "zeroed": lambda path, chance: path.write_bytes(bytes(4)),
    "cut short": lambda path, chance: os.truncate(path, path.stat().st_size // 2),
    "half gone": lambda path, chance: chance.random() < 0.5 and path.unlink(),
    "folders": swap_for_folder,
}


@pytest.mark.parametrize("damage", rows(DAMAGE, ["a flipped bit"]))
def test_a_damaged_cache_and_output_folder(world, damage):
    world.publish().plan().is_right()
    chance = random.Random(1)
    for path in sorted(files_in(world.cache) + files_in(world.out) * (damage != "folders")):
        DAMAGE[damage](path, chance)
    world.plan("--offline").is_honest(0, 3)
    world.plan().is_right()
    assert world.run("cache", "clear").status == 0


def test_a_cache_that_cannot_be_written(world):
    world.cache.write_text("A file, so nothing can be made below it.")
    world.publish().plan().is_right()
    assert world.run("apply", "--only", "demo", "--manager", "pypi", "--allow-dirty").status in (0, 2)


@linux
@pytest.mark.parametrize("size", rows(["0", "300"], ["300"]))
def test_a_full_disk(world, size):
    full = {"FULL_AT": size}
    assert len(world.publish().run("outdated", "--format", "json", env=full).document["dependencies"]) == 4
    world.plan(env=full).is_refused(2, "free space")
    assert not [path for path in files_in(world.cache) + files_in(world.out) if path.suffix == ".tmp"]
    world.plan().is_right()
    assert (world.out / ".gitignore").read_text() == "*\n"


def test_an_output_folder_that_cannot_be_made(world):
    world.publish().plan("--out", "app.py/plan").is_refused(2, "app.py")
    world.plan("--out", "app.py").is_refused(2, "app.py")


@pytest.mark.parametrize("ending", rows(["done", "failed"], ["done"]))
def test_the_cache_keeps_to_its_limit(world, repo, ending):
    filling = {"filling.bin": random.Random(1).randbytes(400_000)}
    world.publish(files=lambda ecosystem, code: filling)
    if ending == "failed":
        (world.out / "plan.md").mkdir(parents=True)
    assert world.plan(env={"DEPBUMP_CACHE_LIMIT_MB": "1"}).status == (0 if ending == "done" else 2)
    assert 400_000 < sum(path.stat().st_size for path in files_in(world.cache)) <= 1 << 20


@pytest.mark.parametrize("limit", rows(["2048", "0"], ["0"]))
def test_runs_at_once_on_one_repo_and_cache(world, limit):
    world.publish()
    runs = [world.start("plan", "--format", "json", env={"DEPBUMP_CACHE_LIMIT_MB": limit}) for _ in range(2)]
    outputs = [run.communicate(timeout=120) for run in runs]
    assert [run.returncode for run in runs] == [0, 0] and outputs[0] == outputs[1]
    world.plan().is_right()


WRITES = [
    ".gitignore",
    "v1-http",
    "v1-archives",
    "research/",
    "assessments.json",
    "impact/",
    "plan.md",
    "run.toml",
]


@pytest.mark.parametrize("write", rows(WRITES, [".gitignore"]))
def test_a_kill_at_each_write(world, repo, write):
    repo.commit()
    assert world.publish().plan(env={"KILL_AT": write}).status not in (0, 2, 3)
    world.plan().is_right()
    assert not repo.git("status", "--porcelain")


@posix
@pytest.mark.parametrize(
    "row", rows([f"{s} at {t}" for s in ("INT", "TERM") for t in STAGES], ["INT at index"])
)
def test_a_signal_while_a_registry_is_silent(world, registry, row):
    name, stage = row.split(" at ")
    asked, over = threading.Event(), threading.Event()
    sound = spoil(world.publish().registry, stage, lambda *_: asked.set() or (over.wait(100) and None))
    run = world.start("plan", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert asked.wait(60)
    run.send_signal(signal.Signals[f"SIG{name}"])
    assert world.finish(run).status in (130, 143, -signal.SIGTERM)
    over.set()
    registry.routes = sound
    world.plan().is_right()


@pytest.mark.parametrize(
    "write", rows(["depbump-state/", "b/requirements.txt", "plan.json"], ["b/requirements.txt"])
)
def test_a_kill_in_the_midst_of_apply(world, repo, write):
    paths = "a/requirements.txt", "b/requirements.txt"
    repo.write(dict.fromkeys(paths, "demo==1.0.0\n")).commit()
    world.publish(function="Old").plan("--manager", "pypi")
    assert world.run("apply", env={"KILL_AT": write}).status not in (0, 2, 3)
    assert world.run("apply").status == (2 if write == "plan.json" else 0)
    assert set(map(repo.read, paths)) == {"demo==1.1.0\n"}
    assert "??" not in repo.git("status", "--porcelain")


@posix
def test_a_server_that_a_check_leaves_behind_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    done = programs.run(programs.shell("exec 3>held; sleep 600 & echo done"), tmp_path, timeout=60)
    os.set_blocking(held, True)
    assert (done.stdout, os.read(held, 1)) == (b"done\n", b"")  # the pipe ends when the server does
    os.close(held)


def test_a_damaged_journal(world, repo):
    repo.commit()
    world.publish(function="Old").run("apply", "--manager", "pypi", env={"KILL_AT": "repo/requirements.txt"})
    (journal,) = (path for path in files_in(Path(world.env["HOME"], ".local/state")) if not path.suffix)
    journal.write_bytes(b"")
    world.run("apply").is_refused(2, "journal")


@posix
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe(world, repo, stream):
    repo.write({"odd/package.json": "{"})
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert world.run("deps", **{stream: pipe}).status in (2, 141)


@linux
@pytest.mark.parametrize("arguments", [["deps"], ["cache"]])
def test_output_to_a_full_disk(world, arguments):
    with open("/dev/full", "wb") as full:
        world.run(*arguments, stdout=full).is_refused(2, "free space")


@posix
@pytest.mark.parametrize("stream", [1, 2])
def test_a_stream_that_was_never_open(world, stream):
    assert world.run("deps", preexec_fn=lambda: os.close(stream)).status == 0
