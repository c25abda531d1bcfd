"""What the move of a runtime does to each kind of place."""

import random

import pytest
from depbump.managers.runtime import ranges
from depbump.managers.runtime.moving import RuntimeMove
from depbump.managers.runtime.places import Places

from depbump.api import plugins
from tests.support.javascript import Memory, edited

CI = ".github/workflows/ci.yml"
LIBRARY = {"lib/setup.cfg": "[options]\npython_requires = >=3.8\n", ".python-version": "3.9\n"}
CLASSIFIER = '  "Programming Language :: Python :: {}"'


def moved(files, name, line, release=""):
    files = Memory(files)
    move = RuntimeMove(Places(files, files.names, name.partition("-")[0]), name, line, release)
    return {path: data.decode() for path, data in edited(files, move.edits).items()}, move


def matrix(text):
    return "matrix:\n" + "".join(f"  {line}\n" for line in text.split("\n"))


@pytest.mark.parametrize(
    ("path", "before", "added", "raised"),
    [
        (CI, "python: [3.8, 3.9, pypy3.9]", 'python: [3.8, 3.9, "3.10", pypy3.9]', 'python: ["3.10"]'),
        (
            CI,
            "python-version:\n- '3.8'  # old\n- '3.9'\n- '3.11'\n",
            "python-version:\n- '3.8'  # old\n- '3.9'\n- '3.10'\n- '3.11'\n",
            "python-version:\n- '3.10'\n- '3.11'\n",
        ),
        (
            CI,
            matrix("include:\n- {python: 3.8, tox: py38}\n- {python: 3.9, tox: py39}"),
            matrix(
                "include:\n- {python: 3.8, tox: py38}\n- {python: 3.9, tox: py39}\n"
                '- {python: "3.10", tox: py310}'
            ),
            matrix('include:\n- {python: "3.10", tox: py310}'),
        ),
        (CI, *[matrix("exclude:\n- python: 3.8\n  os: a")] * 3),
        (
            "tox.ini",
            "envlist =\n  py{38,39}-django3.2\n  lint\n[testenv:py38]\nbasepython = python3.8\n",
            "envlist =\n  py{38,39,310}-django3.2\n  lint\n[testenv:py38]\nbasepython = python3.8\n",
            "envlist =\n  py{310}-django3.2\n  lint\n[testenv:py38]\nbasepython = python3.8\n",
        ),
        ("tox.ini", "env_list = py3{7-9},a", "env_list = py3{7-10},a", "env_list = py3{10},a"),
        ("noxfile.py", 'PYTHONS = ("3.8", "3.9")', 'PYTHONS = ("3.8", "3.9", "3.10")', 'PYTHONS = ("3.10",)'),
        (
            "setup.py",
            "[\n{},\n{}\n]".format(*map(CLASSIFIER.format, ["3.8", "3.9"])),
            "[\n{},\n{},\n{}\n]".format(*map(CLASSIFIER.format, ["3.8", "3.9", "3.10"])),
            "[\n{}\n]".format(CLASSIFIER.format("3.10")),
        ),
        (
            "setup.py",
            *(f"setup(python_requires='{one}')" for one in (">=3.8,<3.10", ">=3.8,<3.11", ">=3.10,<3.11")),
        ),
        ("ruff.toml", *(f'target-version = "py{one}"' for one in (38, 38, 310))),
        (".gitlab-ci.yml", *(f"image: python:{one}-slim" for one in ("3.9", "3.10", "3.10"))),
        (".gitlab-ci.yml", *["image: python:3.9-buster"] * 3),
    ],
)
def test_a_library_gains_a_line_and_loses_the_old_ones_only_with_its_floor(path, before, added, raised):
    for name, expected in ("python", added), ("python-floor", raised):
        assert moved(LIBRARY | {path: before}, name, "3.10")[0].get(path, before) == expected


def test_an_application_moves_whole_and_what_is_left_is_reported():
    workflow = matrix("node: [18.x, 20.x]") + "if: matrix.node == '18.x'\nos: ubuntu-18.04\n"
    manifest = '{"engines": {"node": ">=18 <21"}, "volta": {"node": "18.1.0"}}'
    files, move = moved({CI: workflow, "package.json": manifest}, "node", "24", "24.3.1")
    assert files[CI] == workflow.replace("18.x, 20.x", "24.x")
    assert files["package.json"] == '{"engines": {"node": ">=24 <25"}, "volta": {"node": "24.3.1"}}'
    assert [site.line for site in move.leftovers()] == [3]


def test_what_cannot_follow_is_reported():
    app = {"app/pyproject.toml": 'requires-python = ">=3.8"', CI: "python: [3.8, 3.9]"}
    _, move = moved(LIBRARY | app | {".gitlab-ci.yml": "image: python:3.9-buster"}, "python", "3.10")
    assert [site.path for site in move.leftovers()] == [CI, ".gitlab-ci.yml"]


def test_a_release_from_an_edited_plan_is_not_written():
    files, _ = moved({".tool-versions": "nodejs 18.1.0"}, "node", "24", "24.1\nrun: x")
    assert files == {".tool-versions": "nodejs 24.0.0"}


@pytest.mark.parametrize(
    ("name", "shapes", "lines"),
    [
        ("python", ">=A >=A.1,<B ~=A.0 ==A.* <=B,>=A >A,<B", [f"3.{minor}" for minor in range(7, 15)]),
        (
            "node",
            ">=A ^A.2.0 A.x A A.1.0 ^A_||_^B >=A_<B A_-_B ~A.1",
            [str(major) for major in range(12, 27)],
        ),
    ],
)
def test_a_rewritten_range_admits_the_new_line(name, shapes, lines):
    draw, is_in = random.Random(1), plugins.language(name).interpreter.is_in
    for shape in shapes.split() * 10:
        low, high, line = sorted(draw.sample(lines, 3), key=lines.index)
        range = shape.replace("_", " ").replace("A", low).replace("B", high)
        widened, raised = ranges.widened(name, range, line), ranges.raised(name, range, line)
        assert is_in(widened, line) and ranges.floor(name, widened) == [low], (range, widened)
        assert is_in(raised, line) and ranges.floor(name, raised) == [line], (range, raised)


def azure(*legs):
    return "strategy:\n  matrix:\n" + "".join(f"    {name}:\n      {line}\n" for name, line in legs)


TASK = "- task: {}\n  displayName: Set up\n  inputs:\n    {}\n- task: Other@1\n  inputs:\n    version: 18\n"
HATCH = '[[tool.hatch.envs.test.matrix]]\npython = [{}]\nversion = ["3.9"]\n'
POETRY = '[tool.poetry.dependencies]\npython = "{}"\n[tool.poetry.dependencies.a]\npython = ">=3.9,<3.11"\n'
STEPS = """\
steps:
- uses: a/cluster@v1
  with:
    node: 5
- run: |
    node: 14
  env:
    NODE_VERSION: {0}
- name: Use Node.js {0}
  uses: ./.github/prepare
  with:
    node: {0}
"""
SHARDS = matrix("node: [1, 2, 3, 4]\ninclude:\n- node: 4\n  slow: true\nnode-version: [{}]")


@pytest.mark.parametrize(
    ("name", "path", "text", "old", "new"),
    [
        ("node", CI, matrix("include:\n- {{node: {0}, postgres: 18, name: Node {0}, id: node{0}}}"), 18, 22),
        ("node", CI, matrix("include:\n- node: {0}\n  max-node: 18\n  image: node:{0}"), 18, 22),
        ("python", CI, matrix("include:\n- {{name: '{0}', python: '{0}', numpy: '3.9'}}"), 3.9, 3.12),
        ("node", CI, SHARDS, 18, 22),
        ("node", CI, matrix("include:\n- node: {}") + matrix("include:\n- node: 22"), 18, 22),
        ("python", "azure-pipelines.yml", TASK.format("UsePythonVersion@0", "versionSpec: '{}'"), 3.9, 3.12),
        ("node", "azure-pipelines.yml", TASK.format("UseNode@1", "version: '{}.x'"), 18, 22),
        ("node", "azure-pipelines.yml", TASK.format("NodeTool@0", "versionSpec: {}.x"), 18, 22),
        ("node", "azure-pipelines.yml", TASK.format("UseNode@1", "checkLatest: true"), 18, 22),
        ("node", "azure-pipelines.yml", azure(("node_{0}_x", "node_version: {0}.x")), 18, 22),
        ("python", "azure-pipelines.yml", azure(*((os, "python.version: '{0}'") for os in "ab")), 3.9, 3.12),
        ("python", "bitbucket-pipelines.yml", "image: python:{}\n", 3.9, 3.12),
        ("node", "bitbucket-pipelines.yml", "image:\n  name: node:{}\n  username: $NAME\n", 18, 22),
        ("python", ".circleci/config.yml", "docker:\n  - image: cimg/python:{}-browsers\n", 3.9, 3.12),
        ("node", ".circleci/config.yml", "docker:\n  - image: cimg/node:{}\n", 18.17, "22.0.0"),
        ("node", ".circleci/config.yml", matrix('parameters:\n  node-version: ["{}"]'), 18.17, "22.0.0"),
        ("python", "pyproject.toml", HATCH, '"3.8", "3.9"', '"3.12"'),
        ("python", "pyproject.toml", HATCH, '"38", "39"', '"312"'),
        ("python", "hatch.toml", '[envs.default]\npython = "{}"\n', 3.9, 3.12),
        ("python", "pyproject.toml", POETRY, ">=3.9,<4", ">=3.12,<4"),
        ("python", "environment.yml", "dependencies:\n  - python={}\n", "3.9.7=h12debd9_1", 3.12),
        ("node", CI, STEPS, 18, 22),
        ("python", "app.yaml", "runtime: python{}\n", 39, 312),
        ("node", "app.yaml", "runtime: nodejs{}\n", 18, 22),
        ("node", "serverless.yml", "provider:\n  runtime: nodejs{}.x\n  timeout: 18\n", 18, 22),
        ("python", "template.yaml", "Properties:\n  Runtime: python{}\n", 3.9, 3.12),
        ("node", "netlify.toml", '[build.environment]\nNODE_VERSION = "{}"\n', 18, 22),
    ],
)
def test_only_the_runtimes_own_numbers_move(name, path, text, old, new):
    floors = {"a/setup.cfg": "python_requires = >=3.8", "package.json": '{"engines": {"node": ">=18"}}'}
    files, _ = moved(floors | {path: text.format(old)}, name, "22" if name == "node" else "3.12")
    assert files.get(path, text.format(old)) == text.format(new)


def test_the_names_in_azures_matrix_stay_unique():
    def legs(*lines):
        return azure(*((f"Python{one.replace('.', '')}", f"python.version: '{one}'") for one in lines))

    path = "azure-pipelines.yml"
    files = LIBRARY | {path: legs("3.8", "3.9")}
    assert moved(files, "python", "3.10")[0][path] == legs("3.8", "3.9", "3.10")
    assert moved(files, "python-floor", "3.10")[0][path] == legs("3.10")
    assert path not in moved(LIBRARY | {path: azure(("linux", "python: '3.9'"))}, "python", "3.10")[0]
