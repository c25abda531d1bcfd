"""The commands that a repo runs, in each kind of file."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import random

import pytest
from depbump.managers.common.scripts import ScriptIndex

from depbump.system.repo import Repo


def index_of(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    return ScriptIndex(Repo(folder))


RUNS = [
    ("package.json", '{"name": "tool",\n"scripts": {"tool": "other",\n"a": "build && tool src --fix"}}', 3),
    ("package.json", '{"scripts": {"a": "cross-env A=1 npx -p x tool@2 src --fix"}}', 1),
    ("package.json", '{"scripts": {"a": "concurrently \\"other\\" \\"tool src --fix\\""}}', 1),
    ("package.json", '{"lint-staged": {"*.js": ["other",\n"tool src --fix"]}}', 2),
    (".lintstagedrc", "'*.js': tool src --fix", 1),
    ("Makefile", "TOOL ?= uv run --with x tool\ntool:\n\t@$(TOOL) src \\\n\t  --fix", 3),
    ("justfile", "lint:\n    poetry run python -m tool src --fix", 2),
    ("ci/lint.sh", "# tool\nif ! ./node_modules/.bin/tool 'src' --fix > log 2>&1; then exit 1; fi # tool", 2),
    ("bin/lint", "#!/usr/bin/env bash\nout=$(tool src --fix)", 2),
    (".husky/pre-commit", "pnpm exec tool src --fix", 1),
    (".github/workflows/a.yml", "steps:\n  - name: tool\n    run: |\n      pip install tool\n\n      yarn tool src --fix\n  - uses: tool", 6),
    (".gitlab-ci.yml", "a:\n  script:\n  - other\n  - tool src --fix\n  tags:\n  - tool", 4),
    (".circleci/config.yml", "steps:\n  - run:\n      name: tool\n      command: tool src --fix", 4),
    ("compose.yaml", "web:\n  command:\n    - tool\n    - src\n    - --fix\n  image: tool", 3),
    ("compose.yaml", 'web:\n  command: ["sh", "-c", "other && tool src --fix"]', 2),
    (".pre-commit-config.yaml", "- id: tool\n  entry: tool src --fix", 2),
    ("Dockerfile", 'FROM tool\nRUN pip install \\\n  tool\nCMD ["tool", "src", "--fix"]', 4),
    ("Procfile", "web: tool src --fix", 1),
    ("tox.ini", "[testenv]\ndeps =\n  tool\ncommands =\n  other\n  py312: tool src --fix", 6),
    ("pyproject.toml", '[project.scripts]\ntool = "tool"\n[tool.pdm.scripts]\nlint = {cmd = "tool src --fix"}', 4),
    ("pyproject.toml", '[tool.tox.env.a]\ndeps = ["tool"]\ncommands = [\n  ["tool", "src", "--fix"],\n]', 4),
    ("app.service", "[Service]\nExecStart=/srv/venv/bin/tool src --fix", 2),
    ("noxfile.py", 'session.install("tool")\nsession.run(\n  "tool", "src", "--fix")', 3),
    ("Jenkinsfile", "steps {\n sh '''\n tool src --fix\n '''\n}", 3),
]  # fmt: skip


@pytest.mark.parametrize(("path", "content", "line"), RUNS)
def test_a_command_is_found_once_with_its_line_and_arguments(tmp_path, path, content, line):
    (command,) = index_of(tmp_path, {path: content}).running("tool")
    assert (command.site.path, command.site.line, command.arguments) == (path, line, ("src", "--fix"))


@pytest.mark.parametrize(
    ("path", "content"),
    [("package.json", '{"scripts": {"a": "npm run tool && echo tool"}}'), ("LICENSE", "tool src"), ("a.md", "tool src")],
)  # fmt: skip
def test_a_name_that_is_not_run(tmp_path, path, content):
    assert index_of(tmp_path, {path: content}).running("tool") == []


def test_a_runner_is_listed_with_what_it_runs(tmp_path):
    index = index_of(tmp_path, {"a.sh": "uv run coverage run -m pytest -p plug"})
    found = [(command.program, command.is_module) for command in index.mentioning("plug")]
    assert found == [("uv", False), ("coverage", False), ("pytest", True)]


def test_any_text_gives_commands_with_lines_that_exist(tmp_path):
    pieces = [
        *"\"'[]{}()$\\\n\t #:=-|&;`",
        "run: ",
        "command:",
        "sh -c ",
        "npx ",
        "tool",
        "RUN ",
        "commands =",
    ]
    chance = random.Random(1)
    files = {
        f"{number}/{path}": "".join(chance.choices(pieces, k=80))
        for number in range(15)
        for path, _, _ in RUNS
    }
    commands = index_of(tmp_path, files).commands()
    assert commands
    assert all(1 <= one.site.line <= files[one.site.path].count("\n") + 1 for one in commands)
