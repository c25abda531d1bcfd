"""A repo whose own files are hostile or merely odd."""

import os

import pytest

from tests.faults.sources import SHAPES
from tests.faults.world import APPS, REPO, SECRET, linux, posix, rows

DEEP = 200_000
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
JSON = {"deep": '{"a":' * DEEP + "1" + "}" * DEEP, "wrong type": "[1]", "long number": "9" * DEEP}
TOML = {
    "deep": "a = " + "[" * DEEP + "]" * DEEP,
    "deep keys": "a." * DEEP + "a = 1",
    "wrong type": "package = 1\nproject = 1\ntool = 1\nregistries = 1\nsource = 1\ninstall = 1\nindex = 1",
}
YAML = {
    "deep": "__metadata: " + "[" * DEEP + "]" * DEEP,
    "deep blocks": "__metadata:\n" + "- " * DEEP + "a",
    "deep aliases": "__metadata: &a0 1\n"
    + "".join(f"a{n + 1}: &a{n + 1} {'[' * 200}*a{n}{']' * 200}\n" for n in range(65)),
    "aliases": "__metadata: 1\n" + LAUGHS,
}
LINES = {"deep": "a ; " + "(" * DEEP, "long line": "a" + " " * DEEP + "[" + "a," * DEEP + "\\" * DEEP}
FORMATS = {
    "manifests": {
        "package.json": JSON,
        "Pipfile": TOML,
        "pyproject.toml": TOML,
        "Cargo.toml": TOML,
        "go.mod": LINES,
        "go.work": LINES,
        "requirements.txt": LINES,
        "setup.cfg": LINES,
        "setup.py": {"deep": "setup(install_requires=[]" + " + []" * DEEP + ")"},
    },
    "locks": {
        **dict.fromkeys(["package-lock.json", "bun.lock", "Pipfile.lock"], JSON),
        **dict.fromkeys(["uv.lock", "poetry.lock", "Cargo.lock"], TOML),
        **dict.fromkeys(["pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock"], YAML),
    },
}
BESIDE = {name: REPO[name] for name in ("package.json", "Cargo.toml")} | {
    "pyproject.toml": '[project]\nname = "app"\ndependencies = ["demo"]\n',
    "Pipfile": '[packages]\ndemo = "*"\n',
}
FILES = {
    f"{name}: {shape}": (name, text)
    for formats in FORMATS.values()
    for name, shapes in formats.items()
    for shape, text in shapes.items()
}


@pytest.mark.parametrize("row", rows(FILES, ["pnpm-lock.yaml: deep", "yarn.lock: aliases"]))
def test_a_file_that_cannot_be_read_costs_only_its_own_project(world, repo, row):
    name, text = FILES[row]
    repo.write({f"odd/{one}": content for one, content in (BESIDE | {name: text.encode()}).items()})
    outcome = world.run("deps", "--format", "json")
    assert sum("/" not in one["manifest"] for one in outcome.document["dependencies"]) == 4
    assert len(outcome.out + outcome.err) < 20_000
    if outcome.status:
        outcome.is_refused(2, f"odd/{name}")


SETTINGS = {
    **dict.fromkeys(["tsconfig.json", ".eslintrc.json", "renovate.json", "a.ipynb"], JSON),
    **dict.fromkeys(["depbump.toml", "uv.toml", "bunfig.toml", ".cargo/config.toml", "ruff.toml"], TOML),
    **dict.fromkeys([".yarnrc.yml", ".github/dependabot.yml", ".github/workflows/ci.yml"], YAML),
    **dict.fromkeys([".npmrc", "tox.ini", "Makefile", ".nvmrc", ".python-version", ".gitignore"], LINES),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SETTINGS)
def test_settings_that_cannot_be_read(world, repo, name):
    world.publish()
    for text in SETTINGS[name].values():
        repo.write({name: text.encode(), "yarn.lock" if "yarn" in name else "unused": ""})
        outcome = world.run("init") if "renovate" in name or "dependabot" in name else world.plan()
        if outcome.out.startswith("{"):
            outcome.is_honest(0, 2, 3)
        elif outcome.status:
            outcome.is_refused(2)


@pytest.mark.parametrize("shape", rows(SHAPES, ["short chain"]))
def test_source_of_extreme_shape(world, repo, shape):
    repo.write({name: (REPO[name] + SHAPES[shape](ecosystem)).encode() for ecosystem, name in APPS.items()})
    world.publish().plan().is_honest(0, 2, 3)


def loop(path, outside):
    path.symlink_to(path.name)


def out_of_the_repo(path, outside):
    outside.write_text(f"{SECRET} = {SECRET} ( import demo\n")
    path.symlink_to(outside)


def vast(path, outside):
    with path.open("wb") as file:
        file.truncate(8 << 30)


ODDITIES = {
    "link loop": loop,
    "link out": out_of_the_repo,
    "link to a device": lambda path, outside: path.symlink_to("/dev/zero"),
    "pipe": lambda path, outside: os.mkfifo(path),
    "folder": lambda path, outside: path.mkdir(),
    "vast": vast,
}
PLACES = {
    "manifests": ["odd/package.json", "odd/requirements.txt", "odd/Cargo.toml", "odd/go.mod"],
    "locks": ["package-lock.json", "Cargo.lock", "go.sum", "uv.lock", "go.work"],
    "source": ["odd.py", "odd.js", "src/main.rs", "odd.go"],
    "settings": [".npmrc", ".cargo/config.toml", "uv.toml", "tsconfig.json", ".nvmrc", "pip.conf"],
    "ignore file": [".gitignore", "src/.gitignore"],
    "output": [".depbump/plan.json", ".depbump/run.toml", ".depbump/plan.md", ".depbump/research"],
}
ODD_FILES = [f"{oddity} as {place}" for oddity in ODDITIES for place in PLACES]


@posix
@pytest.mark.parametrize("row", rows(ODD_FILES, ["pipe as ignore file", "link out as manifests"]))
def test_what_is_no_plain_file(world, repo, tmp_path, row):
    oddity, place = row.split(" as ")
    for name in PLACES[place]:
        (repo.path / name).parent.mkdir(exist_ok=True)
        ODDITIES[oddity](repo.path / name, tmp_path / "outside")
    world.out = tmp_path / "unread" if place == "output" else world.out
    outcome = world.publish().plan()
    if outcome.out:
        outcome.is_honest(0, 2, 3)
    else:
        outcome.is_refused(2)
    assert oddity != "link out" or (tmp_path / "outside").read_text().startswith(SECRET)


HIDDEN = {
    "link out": out_of_the_repo,
    "vast": vast,
    "merge conflict": lambda path, outside: path.write_text(conflicted(outside.read_text())),
    "open string": lambda path, outside: path.write_text(f'x = ({{ """ `\n{outside.read_text()}'),
    "UTF-16": lambda path, outside: path.write_text(outside.read_text(), "utf-16"),
    "stray bytes": lambda path, outside: path.write_bytes(b"\xe9\xff\n" + outside.read_bytes()),
}


def conflicted(text):
    return f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n"


@posix
@pytest.mark.parametrize("row", rows(HIDDEN, ["link out"]))
def test_a_use_that_cannot_be_read_is_not_taken_for_none(world, repo, tmp_path, row):
    for name in APPS.values():
        HIDDEN[row](repo.path / name, (repo.path / name).rename(tmp_path / name.replace("/", "-")))
    world.publish().plan().is_honest(0, 2, 3)


@posix
def test_folders_that_link_to_themselves_and_out(world, repo, tmp_path):
    for name, target in {"here": ".", "src/up": "..", "out": tmp_path, "a": "b", "b": "a"}.items():
        (repo.path / name).symlink_to(target)
    world.publish().plan().is_right()


@linux
@pytest.mark.parametrize(
    "name", rows(["caf\udce9", "a\nb\x1b[2J::error::", "-rf *`$(a)`|\\#?"], ["caf\udce9"])
)
def test_odd_names(world, repo, name):
    copies = {f"{name}/{path}": text for path, text in REPO.items()}
    repo.write(copies | {f"{name}.{path.partition('.')[2]}": REPO[path] for path in APPS.values()}).commit()
    world.publish().plan().is_honest(0, 2)
    for arguments in ["plan"], ["review", "--base", "main"], ["apply", "--only", "demo", "--dry-run"]:
        outcome = world.run(*arguments)
        assert outcome.status in (0, 2) and "\x1b" not in outcome.out + outcome.err


@linux
@pytest.mark.slow
def test_folders_nested_past_the_recursion_limit(world, repo):
    folder = repo.path
    for _ in range(1100):
        (folder := folder / "a").mkdir()
    try:
        for name in "package.json", "requirements.txt", "Cargo.toml", "go.mod", "app.py", "app.js":
            (folder / name).write_text(REPO[name])
        world.publish().plan().is_refused(2, "folders deep")
    finally:
        for path in [*folder.iterdir(), folder, *folder.parents[:1099]]:
            path.rmdir() if path.is_dir() else path.unlink()
