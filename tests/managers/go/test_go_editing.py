import shutil
import subprocess

import pytest
from depbump.managers.go.editing import editor

from depbump.api.editing import Move
from depbump.apply.edits import by_path, edited
from depbump.project.discovery import discover
from depbump.records.project import Dependency
from depbump.system.repo import Repo
from tests.managers.go.proxy import go_mod, publish

MOD = """module example.com/app

go 1.24

require (
\tx.io/big v1.0.0 // why
\tx.io/big/nested v1.0.0
\tx.io/small v1.0.0
)

tool x.io/big/cmd
"""
MAIN = """package app

//go:generate go run x.io/big/cmd -h
import (
\t"x.io/big"
\t_ "x.io/big/nested"
\tother "x.io/big/sub"
\t"x.io/small"
)

var _, _, _, _ = big.A, other.A, small.A, "x.io/big"
"""


def moved(text):
    for old in "x.io/big/cmd", "x.io/big/sub", '\t"x.io/big"':
        text = text.replace(old, old.replace("big", "big/v2"))
    return text.replace("big v1.0.0", "big/v2 v2.0.0").replace("small v1.0.0", "small v1.1.0")


def test_a_major_moves_its_own_imports_and_nothing_else(repo):
    files = {"go.mod": MOD, "a.go": MAIN, "inner/go.mod": go_mod(), "inner/a.go": MAIN, "testdata/a.go": MAIN}
    tree = Repo(repo.write(files).path)
    project = discover(tree, []).projects[0]
    moves = [Move(project.dependencies[0], "v2.0.0"), Move(project.dependencies[2], "v1.1.0")]
    lines_of = {name: text.split("\n") for name, text in files.items()}
    for edit in sorted(editor(tree).edits(project, moves), reverse=True):
        line = lines_of[edit.path][edit.line - 1]
        assert line.startswith(edit.old, edit.column)
        lines_of[edit.path][edit.line - 1] = (
            line[: edit.column] + edit.new + line[edit.column + len(edit.old) :]
        )
    texts = {name: "\n".join(lines) for name, lines in lines_of.items()}
    assert texts == files | {"go.mod": moved(MOD), "a.go": moved(MAIN)}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
@pytest.mark.parametrize("vendored", [False, True])
def test_the_repo_builds_after_apply(depbump, repo, registry, env, vendored):
    def go(*arguments):
        subprocess.run(["go", *arguments], cwd=repo.path, env=env, check=True)

    def package(name, folder=""):
        return {f"{folder}a.go": f"package {name}\nvar A = 1\n"}

    big = package("big") | package("sub", "sub/") | {"cmd/a.go": "package main\nfunc main() {}\n"}
    publish(registry, "x.io/big", "v1.0.0", big)
    publish(registry, "x.io/big/v2", "v2.0.0", big)
    publish(registry, "x.io/big/nested", "v1.0.0", package("nested"))
    for version in "v1.0.0", "v1.1.0", "v1.2.0":
        publish(registry, "x.io/small", version, package("small"))
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    repo.write({"go.mod": MOD, "a.go": MAIN})
    go("mod", "tidy")
    if vendored:
        go("mod", "vendor")
    repo.commit()

    depbump("apply", "--only", "x.io/big", "--only", "x.io/small@v1.1.0")
    assert (repo.read("go.mod").count("x.io/big/v2"), repo.read("a.go")) == (2, moved(MAIN))
    assert "x.io/small v1.1.0" in repo.read("go.mod")
    go("build", "./...")


@pytest.mark.parametrize(
    ("file", "rule", "version", "changes"),
    [
        ("go.mod", "x.io/a => x.io/a v1.1.0", "v1.2.0", {"v1.1.0": "v1.2.0"}),
        ("go.mod", "x.io/a v1.0.0 => x.io/a v1.1.0", "v1.2.0", {"v1.1.0": "v1.2.0"}),
        ("go.mod", "x.io/a => x.io/a v1.0.0", "v1.2.0", {"v1.0.0": "v1.2.0"}),
        ("go.work", "x.io/a => x.io/a v1.1.0", "v1.2.0", {"v1.1.0": "v1.2.0"}),
        (
            "go.mod",
            "x.io/a => x.io/a v1.1.0",
            "v2.0.0",
            {"/a ": "/a/v2 ", "v1.0.0": "v2.0.0", "v1.1.0": "v2.0.0"},
        ),
    ],
)
def test_the_replace_line_is_what_moves(repo, file, rule, version, changes):
    files = {"go.mod": go_mod("x.io/a v1.0.0"), "go.work": "use .\n"}
    files[file] += f"replace {rule}\n"
    tree = Repo(repo.write(files).path)
    project = discover(tree, []).projects[0]
    dependency = Dependency(ecosystem="golang", name="x.io/a", manifest="go.mod", current=rule.split()[-1])
    edits = by_path(editor(tree).edits(project, [Move(dependency, version)]))
    for old, new in changes.items():
        files[file] = files[file].replace(old, new)
    assert {path: edited(tree.read(path), edits[path]).decode() for path in edits} == {file: files[file]}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_unused_requirements_stay_and_local_dependents_follow(depbump, repo, registry, env):
    def go(folder, *arguments):
        subprocess.run(["go", *arguments], cwd=repo.path / folder, env=env, check=True)

    for name, version in ("used", "v1.0.0"), ("used", "v1.1.0"), ("idle", "v1.0.0"):
        publish(registry, f"x.io/{name}", version, {"a.go": f"package {name}\n"})
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    user = go_mod("example.com/app v0.0.0", rest="replace example.com/app => ../app\n").replace(
        "/app", "/user", 1
    )
    repo.write({"app/go.mod": go_mod("x.io/used v1.0.0"), "app/a.go": 'package app\nimport _ "x.io/used"\n'})
    repo.write({"user/go.mod": user, "user/a.go": 'package user\nimport _ "example.com/app"\n'})
    for folder in "app", "user":
        go(folder, "mod", "tidy")
    repo.write({"app/go.mod": repo.read("app/go.mod") + "require x.io/idle v1.0.0\n"})
    go("app", "mod", "download", "x.io/idle")

    depbump("apply")

    assert "x.io/idle v1.0.0" in repo.read("app/go.mod")
    for folder in "app", "user":
        go(folder, "build", "./...")
        assert "x.io/used v1.1.0" in repo.read(f"{folder}/go.mod")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
@pytest.mark.parametrize("vendored", [False, True])
def test_clean_removes_a_module_that_nothing_needs(depbump, repo, registry, env, vendored):
    def go(*arguments):
        subprocess.run(["go", *arguments], cwd=repo.path, env=env, check=True)

    names = "lib/v2", "lib", "errors", "floor", "windows", "generator"
    for name in names:
        needs = "go 1.20\nrequire x.io/floor v1.0.0" if name == "lib/v2" else ""
        version = "v2.0.0" if name == "lib/v2" else "v1.0.0"
        publish(registry, f"x.io/{name}", version, {"a.go": "package lib\n"}, mod=needs)
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw"}
    repo.write(
        {"go.mod": go_mod(), "a.go": "package app\n" + "".join(f'import _ "x.io/{one}"\n' for one in names)}
    )
    go("get", *(f"x.io/{name}" for name in names))
    go("mod", "tidy")
    if vendored:
        go("mod", "vendor")
    repo.write({
        "a.go": 'package app\n//go:generate go run x.io/generator\nimport (_ "errors"; _ "x.io/lib/v2")\n',
        "a_windows.go": 'package app\nimport _ "x.io/windows"\n',
    })  # fmt: skip
    repo.commit()

    assert [one["name"] for one in depbump.json("clean")["found"]] == ["x.io/errors", "x.io/lib"]
    cleared = depbump.json("clean", "--fix", "unused", "--check", "go build ./...")
    assert cleared["removed"] == ["x.io/errors", "x.io/lib"]
    assert [name for name in names if f"x.io/{name} " not in repo.read("go.mod")] == ["lib", "errors"]
    go("build", "./...")
