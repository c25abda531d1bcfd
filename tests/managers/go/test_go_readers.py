import random
from itertools import pairwise

import pytest
from depbump.managers.go.gomod import ModFile
from depbump.managers.go.sources import Source
from depbump.managers.go.versions import VERSIONS, order, path_at

from depbump.project.discovery import discover
from depbump.system.repo import Repo
from tests.managers.go.proxy import go_mod


def read(repo, files):
    return discover(Repo(repo.write(files).path), [])


def direct(project):
    return {one.name: one.current for one in project.dependencies}


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_requirement_is_direct_locked_or_skipped(repo, encoding, end):
    text = """module "example.com/app" // the app
        go 1.24
        tool a.io/tool/cmd/gen
        require (
            a.io/plain v1.0.0 // not indirect
            "a.io/quoted/v2" "v2.1.0"
            a.io/plain v1.2.0
            a.io/tool v0.1.0 // indirect
            a.io/deep v0.0.0-20200101000000-0123456789ab // indirect; for tests
            a.io/folder v0.0.0
            a.io/fork v1.0.0
            a.io/other v1.1.0
            a.io/branch main
        )
        // require a.io/comment v1.0.0
        replace a.io/folder=>../folder
        replace (
            a.io/fork => b.io/fork v1.5.0
            a.io/other v1.0.0 => ./unused
        )
        retract [v1.0.0, v1.1.0]"""
    [project] = read(repo, {"go.mod": text.replace("\n", end).encode(encoding)}).projects
    assert direct(project) == {
        "a.io/plain": "v1.2.0",
        "a.io/quoted/v2": "v2.1.0",
        "a.io/tool": "v0.1.0",
        "a.io/other": "v1.1.0",
    }
    assert [one.name for one in project.skipped] == ["a.io/folder", "a.io/fork", "a.io/branch"]
    assert {one.name for one in project.locked} == {*direct(project), "a.io/deep"}
    assert (project.name, project.runtime) == ("example.com/app", "1.24")


def test_a_workspace_supplies_and_replaces_modules_for_its_members_alone(repo):
    requires = "require (\nx.io/b v0.1.0\nx.io/lib v1.0.0\n)\n"
    files = {
        "go.work": "go 1.22\nuse (\n./a\nb/\n)\nreplace x.io/lib => ./lib\n",
        "a/go.mod": f"module x.io/a\n{requires}",
        "b/go.mod": "module x.io/b\n",
        "c/go.mod": f"module x.io/c\n{requires}",
    }
    member, _, outsider = read(repo, files).projects
    assert (direct(member), len(member.skipped)) == ({}, 2)
    assert direct(outsider) == {"x.io/b": "v0.1.0", "x.io/lib": "v1.0.0"}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("go.mod", "module a\nrequire (\na.io/b v1.0.0\n", "never closed"),
        ("go.mod", "module a\nrequire a.io/b\n", "line 2"),
        ("go.mod", "module a\nrequier a.io/b v1.0.0\n", "not a directive"),
        ("go.mod", "module a\n<<<<<<< HEAD\n", "merge conflicts"),
        ("go.mod", "require a.io/b v1.0.0\n", "`module`"),
        ("go.sum", "<<<<<<< HEAD\n", "merge conflicts"),
        ("go.work", "use (\n", "never closed"),
    ],
)
def test_a_broken_file_is_named(repo, name, text, cause):
    [problem] = read(repo, {"go.mod": go_mod()} | {name: text}).problems
    assert problem.subject == name
    assert cause in problem.message


def test_a_go_sum_that_lacks_a_requirement_is_told(repo):
    files = {"go.mod": go_mod("a.io/b v1.1.0"), "go.sum": "a.io/b v1.0.0 h1:x=\n"}
    assert "it lacks a.io/b" in read(repo, files).notices[0]


def test_words_and_imports_are_found_where_they_stand():
    dice = random.Random(1)
    for _ in range(200):
        gap, quote = dice.choice([" ", "\t", "  \t"]), dice.choice(["", '"', "`"])
        line = f"{gap}{quote}a.io/b{quote}{gap}v1.0.0{dice.choice(['', '//c', ' // (é)'])}"
        text = dice.choice([f"require{line}", f"require{gap}(\n\n{line}\n)"])
        [found] = ModFile(text).all("require")
        assert found.values == ["a.io/b", "v1.0.0"]
        assert all(text.split("\n")[found.line - 1].startswith(*word) for word in found.words)

        alias, quote = dice.choice(["", "_", ".", "é"]), dice.choice('"`')
        spec = f'/* "no" */{alias}{gap}{quote}a.io/b{quote}'
        text = "// import\npackage p;" + dice.choice([f"import {spec}", f'\nimport (\n"os"; {spec}\n)'])
        last = Source("a.go", f'{text}\nvar s = "a.io/c"').imports[-1]
        assert (last.path, last.alias) == ("a.io/b", alias)
        assert text.split("\n")[last.line - 1].startswith("a.io/b", last.column)


@pytest.mark.parametrize(
    ("name", "head", "system"),
    [
        ("a_windows_test.go", "", "windows"),
        ("windows.go", "", "linux"),
        ("a.go", "//go:build !(linux || darwin) && unix\n", "freebsd"),
        ("a.go", "// +build darwin,!cgo windows\n", "windows"),
        ("a.go", "//go:build integration\n", "linux"),
    ],
)
def test_the_system_that_builds_a_file(name, head, system):
    assert Source(name, f"{head}\npackage a").system == system


def test_versions():
    rising = ["v0.0.0-20200101000000-0123456789ab", "v0.1.0", "v1.0.0-rc.1", "v1.0.0"]
    rising += ["v1.0.1-0.20200101000000-0123456789ab", "v1.0.1", "v1.10.0", "v2.0.0+incompatible"]
    assert all(order(low) < order(high) for low, high in pairwise(rising))
    assert VERSIONS.compatible("v1.0.0", "v1.10.0")
    assert not VERSIONS.compatible("v0.1.0", "v0.1.1")
    assert not VERSIONS.supports("1.22rc1", "1.23.0")
    assert path_at("a.io/b", "v2.0.0+incompatible") == "a.io/b"
    assert path_at("a.io/b/v9", "v10.0.0") == "a.io/b/v10"
    assert path_at("gopkg.in/b.v1", "v3.0.0") == "gopkg.in/b.v3"
