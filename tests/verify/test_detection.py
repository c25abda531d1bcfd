from pathlib import Path

import pytest

from depbump.project.discovery import discover
from depbump.verify.detection import detected_checks, environments
from tests.support.python import Tree

WORKFLOW = ".github/workflows/ci.yml"


def found(files):
    tree = Tree(files)
    return detected_checks(tree, discover(tree, []).projects)


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"test": 'echo "Error: no test specified" && exit 1', "build": "bundle", "deploy": "ship"}, "build"),
        (
            {"test": "jest", "lint": "eslint .", "format:check": "prettier -c .", "typecheck": "tsc"},
            "typecheck lint format:check test",
        ),
        ({"test": "npm run lint && jest", "lint": "eslint .", "test:unit": "jest unit"}, "test"),
        ({"pretest": "run-s 'lint*'", "test": "mocha", "lint": "xo"}, "test"),
        ({"test": "jest --watchAll", "test:ci": "jest --watchAll=false"}, "test:ci"),
        ({"test": "jest -u", "lint": "eslint ."}, "lint"),
        ({"format": "prettier --write .", "lint": "eslint --fix .", "fmt": "prettier --check ."}, "fmt"),
        ({"build": "vite build", "postbuild": "gh-pages -d dist"}, ""),
        ({"build": "npm run compile:all", "compile:all": "tsc && node scripts/deploy.js"}, ""),
        ({"build": "tsc -w", "test": "mocha && npm publish"}, ""),
        ({"test": "mocha test/upload.js"}, "test"),
    ],
)
def test_scripts_that_only_check_are_run(scripts, expected):
    assert found({"package.json": {"scripts": scripts}}) == [f"npm run {name}" for name in expected.split()]


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ("vitest run", ["npm run lint", "npm exec --no -- vitest run"]),
        ("npm run test:unit", ["npm run lint", "npm run test:unit"]),
        ("vitest run src/*", ["npm run test"]),
        ("node t.js", ["npm run test"]),
    ],
)
def test_a_chain_of_checks_is_run_link_by_link(last, expected):
    scripts = {"test": f"npm run lint && {last}", "lint": "eslint .", "test:unit": "vitest run unit"}
    assert found({"package.json": {"scripts": scripts, "devDependencies": {"vitest": "2"}}}) == expected


def test_ci_adds_the_variants_that_it_runs():
    scripts = {"test": "jest", "test:dom": "jest dom", "test:slow": "jest slow", "test:e2e": "cypress run"}
    workflow = "steps:\n  - run: npm run test:dom\n  - run: npm run test:e2e\n"
    assert found({"package.json": {"scripts": scripts}, WORKFLOW: workflow}) == [
        "npm run test",
        "npm run test:dom",
    ]


@pytest.mark.parametrize(
    ("requirements", "files", "expected"),
    [
        ("pytest", {"tests/test_a.py": ""}, ["python -m pytest -q"]),
        ("six", {"test_a.py": "class A(TestCase): pass"}, ["python -m unittest"]),
        ("django", {"manage.py": "", "shop/tests.py": ""}, ["python manage.py test"]),
        (
            "six",
            {"runtests.py": "", "tox.ini": "[testenv]\ncommands = python runtests.py"},
            ["python runtests.py"],
        ),
        (
            "ruff",
            {
                "Makefile": "lint:\n\truff check --fix src\n\truff format src\n\ttwine upload x",
                "src/a.py": "",
            },
            ["ruff check src", "ruff format src --check"],
        ),
        ("ruff", {"Makefile": "lint:\n\truff ."}, ["ruff ."]),
        (
            "black\nmypy",
            {"noxfile.py": 'session.run("mypy", "--strict", "pkg")'},
            ["mypy --strict pkg", "black . --check"],
        ),
        ("six", {"Makefile": "lint:\n\tflake8 ."}, []),
        (
            "pytest",
            {
                "tox.ini": "[testenv]\ncommands = pytest --cov pkg {posargs:tests}",
                "tests/a.py": "",
                "pkg/a.py": "",
            },
            ["python -m pytest -q tests"],
        ),
        (
            "pytest",
            {WORKFLOW: "steps:\n  - run: uv run pytest -m 'not live' --junitxml=${{ matrix.out }}"},
            ["python -m pytest -q -m 'not live'"],
        ),
        ("pytest", {"Makefile": "a:\n\tpytest --cov -m 'not live'"}, ["python -m pytest -q -m 'not live'"]),
        ("pytest", {"Makefile": "a:\n\tpytest -munit -ra -n2 -xk a"}, ["python -m pytest -q -m unit -k a"]),
        ("pytest", {"Makefile": "a:\n\tpytest --pyargs a.b"}, ["python -m pytest -q --pyargs a.b"]),
    ],
)
def test_python_checks_are_taken_out_of_their_scripts(requirements, files, expected):
    assert found({"requirements.txt": requirements, **files}) == expected


def test_each_project_is_checked_in_its_own_folder():
    files = {
        "api/go.mod": "module a.io/a\n",
        "api/a_test.go": "",
        "cli/Cargo.toml": "[package]\nname = 'a'\n",
    }
    assert found(files) == ["cd api && go test ./...", "cd cli && cargo test --no-fail-fast"]


def test_a_workspace_is_checked_once_and_never_through_a_member_or_a_file_that_deploys():
    scripts = {"test": "npm test --workspaces", "build": "turbo run build", "lint": "sh tools/all.sh"}
    files = {
        "package.json": {"workspaces": ["a", "b"], "scripts": scripts},
        "a/package.json": {"name": "a", "scripts": {"test": "jest", "build": "tsc"}},
        "b/package.json": {"name": "b", "scripts": {"test": "jest", "build": "tsc && vercel"}},
        "tools/all.sh": "eslint .\ngit push\n",
    }
    assert found(files) == ["cd a && npm run build", "npm run test"]


def test_the_files_of_a_requirements_folder_share_one_environment():
    files = {
        "requirements/base.txt": "six==1.0",
        "requirements/test.txt": "pytest==8.0",
        "tests/test_a.py": "",
    }
    tree = Tree(files)
    assert len(environments(tree, discover(tree, []).projects, Path("scratch"))) == 1
    assert found(files) == ["python -m pytest -q"]
