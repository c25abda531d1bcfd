"""`depbump verify` on a Go module, with the go command against a loopback proxy."""

import shutil
import subprocess
from textwrap import dedent

import pytest

from tests.managers.go.proxy import go_mod, publish

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("go"), reason="needs go")]
APP = """
    package app

    import "x.io/sizes"

    func Small(never bool) int {
    \tif never {
    \t\treturn sizes.Size(9)
    \t}
    \treturn sizes.Size(1)
    }

    func Large() int { return sizes.Size(2) }
"""
TESTS = """
    package app

    import (
    \t"testing"

    \t"x.io/sizes"
    )

    func TestSmall(t *testing.T) {
    \tif Small(false) != sizes.Size(1) || Small(false) != 1000 {
    \t\tt.Fatal("wrong size", sizes.Size(3))
    \t}
    }

    func TestDown(t *testing.T) { t.Fatal(Large()) }
"""


def lines(sites):
    return [f"{site['path']}:{site['line']}" for site in sites]


@pytest.fixture
def module(repo, env):
    cache = subprocess.run(["go", "env", "GOCACHE"], capture_output=True, text=True, check=True)
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOCACHE": cache.stdout.strip()}

    def write(files):
        repo.write({"go.mod": go_mod("x.io/sizes v0.1.0"), **files})
        subprocess.run(["go", "mod", "tidy"], cwd=repo.path, env=env, check=True)
        repo.commit()

    return write


def test_what_ran_what_fails_and_what_does_not_compile(depbump, registry, module):
    bodies = {"v0.1.0": "(n int) int { return n * 1000 }", "v0.2.0": "(n int) int { return 1000 * n }"}
    bodies |= {"v0.3.0": "(n int) int { return n * 1024 }", "v0.4.0": "(n, m int) int { return n }"}
    for version, body in bodies.items():
        publish(registry, "x.io/sizes", version, {"a.go": f"package sizes\n\nfunc Size{body}\n"})
    module({"a.go": APP, "a_test.go": TESTS})

    def verify(version, status):
        [upgrade] = depbump.json("verify", "--only", f"x.io/sizes@{version}", status=status)["upgrades"]
        return upgrade["check"], [one for one in upgrade["findings"] if one["kind"] == "check-failed"]

    check, _ = verify("v0.2.0", 0)
    assert lines(check["not_ran"]) == ["a.go:7", "a.go:12", "a_test.go:11"]
    assert {"a.go:9", "a_test.go:10"} <= set(lines(check["ran"]))
    assert "a.go:12" in lines(check["type_checked"])
    _, [finding] = verify("v0.3.0", 1)
    assert "in TestSmall: wrong size" in finding["summary"]
    assert "a_test.go:11" in lines(finding["sites"])
    _, findings = verify("v0.4.0", 1)
    assert "a.go:7" in lines(findings[0]["sites"])


PATHS = """
    package app // é

    import "testing"
    import "x.io/sizes"

    var one = sizes.Size(1)
    var later = func() int { return sizes.Size(1) } // never

    type runner struct{}

    func (runner) Run(func()) {}

    func unused(sizes.Unit) { sizes.Size(1) } // never

    func TestPaths(t *testing.T) {
        const yes = true && sizes.On
        for _, n := range []int{1, 2} {
            t.Run("a", func(t *testing.T) { sizes.Size(n) })
        }
        for range []int{} {
            sizes.Size(1) // never
        }
        for n := 0; n < 0; n = sizes.Size(n) { // never
        }
        t.Run("b", func(t *testing.T) {
            t.Skip()
            sizes.Size(1) // never
        })
        runner{}.Run(func() {
            sizes.Size(1) // never
        })
        _ = one < 0 && sizes.Size(1) > 0 // never
        _ = one < 0 || sizes.Size(1) > 0 && sizes.Size(2) > 0
        switch one {
        case sizes.Size(1):
        case sizes.Size(2): // never
        }
        if one > 0 {
            goto end
        } else if n := sizes.Size(1); n > 0 { // never
        }
        sizes.Size(1) // never
    end:
        one++
    loop:
        for sizes.Size(1) > 0 {
            break loop
        }
        if one > 0 {
            return
        }
        sizes.Size(1) // never
    }
"""


def publish_sizes(registry):
    for version, product in ("v0.1.0", "n * 1000"), ("v0.2.0", "1000 * n"):
        code = f"package sizes\nconst On = true\ntype Unit int\nfunc Size(n int) int {{ return {product} }}\n"
        publish(registry, "x.io/sizes", version, {"a.go": code})


def test_a_line_counts_only_if_all_of_it_ran(depbump, registry, module):
    publish_sizes(registry)
    module({"a_test.go": PATHS})
    [upgrade] = depbump.json("verify")["upgrades"]
    rows = enumerate(dedent(PATHS).strip().split("\n"), 1)
    assert lines(upgrade["check"]["not_ran"]) == [f"a_test.go:{n}" for n, row in rows if "// never" in row]


def test_a_package_that_does_not_compile_is_not_type_checked(depbump, registry, module):
    publish_sizes(registry)
    use = 'import "x.io/sizes"\nvar _ sizes.Unit\n'
    module({
        "a.go": f"package app\n{use}",
        "broken/a.go": 'package broken\nvar _ int = ""\n',
        "user/a.go": f'package user\nimport _ "example.com/app/broken"\n{use}',
    })  # fmt: skip
    [upgrade] = depbump.json("verify", status=None)["upgrades"]
    assert {site["path"] for site in upgrade["check"]["type_checked"]} == {"a.go"}


@pytest.mark.parametrize("broken", ["(n int) int { return n }", "() int { return 1 }"])
def test_a_pipe_hides_no_failure(broken, depbump, registry, module):
    for version, body in ("v0.1.0", "(n int) int { return n * 1000 }"), ("v0.2.0", broken):
        publish(registry, "x.io/sizes", version, {"a.go": f"package sizes\nfunc Size{body}\n"})
    module({"a.go": APP, "a_test.go": TESTS.partition("func TestDown")[0]})
    found = depbump.json("verify", "--only", "x.io/sizes@v0.2.0", "--check", "go test ./... | cat", status=1)
    assert not found["upgrades"][0]["check"]["passed"]
