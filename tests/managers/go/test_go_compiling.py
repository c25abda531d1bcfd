"""Each tiny program is a package of one repo and of one module, so that one plan judges them all."""

import os
import re
import shutil
import subprocess
from textwrap import dedent

import pytest

from tests.managers.go.programs import ROWS
from tests.managers.go.proxy import go_mod, publish

LIB = "example.com/lib"


def package(code):
    lines = code.split("\n")
    return "\n".join(["package lib", *sorted(lines, key=lambda line: not line.startswith("import")), ""])


@pytest.fixture
def clients(repo, registry):
    for version, column in ("v1.0.0", 1), ("v1.0.1", 1), ("v1.1.0", 2):
        publish(registry, LIB, version, {f"{row[0]}/lib.go": package(row[column]) for row in ROWS})
    files = {f"{row[0]}/use.go": f'package use\nimport "{LIB}/{row[0]}"{dedent(row[3])}\n' for row in ROWS}
    repo.write(files | {"go.mod": go_mod(f"{LIB} v1.0.0")})
    return files


def marked(files, *marks):
    lines = ((path, *line) for path, text in files.items() for line in enumerate(text.split("\n"), 1))
    return {(path, number) for path, number, line in lines if line.endswith(marks)}


def test_it_cites_the_lines_that_break_and_no_others(depbump, clients):
    upgrade = depbump.upgrades()[LIB]
    serious = [finding for finding in upgrade["findings"] if finding["effect"] != "info"]
    cited = {(one["effect"], site["path"], site["line"]) for one in serious for site in one["sites"]}
    assert cited == {("breaks", *place) for place in marked(clients, "// breaks", "// edit")}
    assert upgrade["gaps"] == []
    assert upgrade["safe_target"] == "v1.0.1"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_the_compiler_agrees_with_the_marks(repo, env, clients):
    env |= {"GOSUMDB": "off", "GOFLAGS": "-mod=mod -modcacherw", "GOCACHE": os.environ.get("GOCACHE", "")}

    def errors(version):
        repo.write({"go.mod": go_mod(f"{LIB} {version}")})
        done = subprocess.run(
            ["go", "build", "-gcflags=-e", "./..."], cwd=repo.path, env=env, capture_output=True
        )
        return {(path, int(line)) for path, line in re.findall(r"(?m)^(\S+\.go):(\d+)", done.stderr.decode())}

    assert errors("v1.0.0") == set()
    assert errors("v1.1.0") == marked(clients, "// breaks")
