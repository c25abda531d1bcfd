import pytest

POINTS = "demo-1.0.dist-info/entry_points.txt"
TOOL = {"demo/__init__.py": "", POINTS: "[console_scripts]\ndemo-run = demo:main"}
PLUGIN = {"demo/__init__.py": "", POINTS: "[host11]\ndemo = demo.plugin"}

ROWS = {
    "make": (TOOL, {"Makefile": "lint:\n\tdemo-run src\n# demo-run"}, ["Makefile:2"], []),
    "module": (
        TOOL,
        {".github/workflows/ci.yml": "- run: python -m demo ."},
        [".github/workflows/ci.yml:1"],
        [],
    ),
    "started by code": (
        TOOL,
        {"a.py": "import subprocess\nsubprocess.call([\n 'demo-run', x])\nlog('demo-run failed')"},
        ["a.py:3"],
        [],
    ),
    "section": (TOOL, {"pyproject.toml": "a = 1\n[tool.demo]\n[tool.demo.more]"}, [], ["pyproject.toml:2"]),
    "own file": (TOOL, {".demorc": "a = 1"}, [], [".demorc:1"]),
    "only declared": (
        TOOL,
        {"pyproject.toml": 'dev = [\n  "demo-run",\n  "demo-run>=1"]', "a.sh": "pip install demo-run"},
        [],
        [],
    ),
    "plug-in": (
        PLUGIN,
        {"tox.ini": "commands = host\n[host]\ndemo_mode = auto"},
        ["tox.ini:1", "tox.ini:2"],
        ["tox.ini:3"],
    ),
    "plug-in with no host": (PLUGIN, {"tox.ini": "commands = other"}, [], []),
    "driver": (TOOL, {"db.py": "a = 1\nconnect(f'postgresql+demo://{host}/db')"}, ["db.py:2"], []),
    "scheme": (TOOL, {"a.py": "connect('demo://localhost')"}, ["a.py:1"], []),
    "program of a source archive": ({"main.c": ""}, {"start.sh": "exec demo --http :80"}, ["start.sh:1"], []),
    "stubs": ({"other-stubs/__init__.pyi": ""}, {"mypy.ini": "[mypy]"}, ["mypy.ini:1"], []),
    "back end": (TOOL, {"a.py": "read(path, engine='demo')"}, ["a.py:1"], []),
}


@pytest.mark.parametrize("name", ROWS)
def test_what_is_run_and_not_imported(compare, name):
    package, files, runs, configures = ROWS[name]
    result = compare(package, package, files)
    assert [[f"{site.path}:{site.line}" for site in sites] for sites in (result.runs, result.configures)] == [
        runs,
        configures,
    ]


HOST = {
    "host/__init__.py": "",
    "host/backends/a/base.py": "import demo",
    "host/backends/b.py": "",
    "host-1.0.dist-info/METADATA": "Name: host",
}


@pytest.mark.parametrize(
    ("host", "code", "lines"),
    [
        (HOST, "import host\nENGINE = 'host.backends.a'", [2]),
        (HOST, "import host\nENGINE = 'host.backends.b'", []),
        (
            HOST | {"host-1.0.dist-info/METADATA": "Requires-Dist: demo>=1; extra == 'forms'"},
            "import host",
            [1],
        ),
    ],
)
def test_what_another_dependency_loads(compare, host, code, lines):
    assert [site.line for site in compare("", "", code, others={"host 1.0": host}).runs] == lines


@pytest.mark.parametrize(("summary", "judges"), [("A fast linter", True), ("A web server", False)])
def test_a_tool_that_checks_code_says_so_in_its_metadata(compare, summary, judges):
    package = TOOL | {"demo-1.0.dist-info/METADATA": f"Summary: {summary}\n\nSummary: no linter"}
    assert compare(package, package, {"Makefile": "a:\n\tdemo-run"}).judges_code == judges


@pytest.mark.parametrize(
    ("arguments", "judges"), [("lint .", True), ("format --check", True), ("--format json", False)]
)
def test_a_tool_that_checks_code_shows_in_how_it_is_run(compare, arguments, judges):
    assert compare(TOOL, TOOL, {"Makefile": f"a:\n\tdemo-run {arguments}"}).judges_code == judges


def test_a_plan_names_the_line_and_spares_a_client(depbump, repo, registry):
    for version, code in ("1.0", "def a(): pass\ndef b(x=1): pass"), ("2.0", "def b(): pass"):
        registry.pypi("direct", version, {"direct/__init__.py": code})
        registry.pypi("below", version, {"below/__init__.py": code})
        registry.pypi("fine", version, {"fine/__init__.py": f"{code}\ndef c(): pass"})
    registry.pypi("above", "1.0", {"above/__init__.py": "from below import a"}, requires=["below"])
    pins = "".join(f"{name}==1.0\n" for name in ("above", "below", "direct", "fine"))
    repo.write({"requirements.txt": pins, "app.py": "import above, direct, fine\nfine.c()\ndirect.b(x=2)\n"})
    upgrades = depbump.upgrades()
    assert {name: one["verdict"] for name, one in upgrades.items()} == {
        "below": "blocked",
        "direct": "breaks",
        "fine": "safe",
    }
    assert [site["line"] for site in upgrades["direct"]["findings"][0]["sites"]] == [3]


def test_a_command_that_is_run_may_be_gone(compare):
    built = {"demo/__init__.py": "", "demo/kept.py": "", "demo-1.0.dist-info/RECORD": ""}
    repo = {"a.sh": "demo-run\npython -m demo\npython -m demo.kept"}
    found = compare(built | TOOL | {"demo/__main__.py": ""}, built, repo).observations
    assert [(one.subject, one.sites[0].line) for one in found] == [("demo-run", 1), ("python -m demo", 2)]
    assert not compare(built | TOOL, {"demo/__init__.py": "", "demo/kept.py": ""}, repo).observations
