"""`depbump verify` on a Go module, with the go command against a loopback proxy."""

import shutil
import subprocess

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


def test_what_ran_what_fails_and_what_does_not_compile(depbump, repo, registry, env):
    bodies = {"v0.1.0": "(n int) int { return n * 1000 }", "v0.2.0": "(n int) int { return 1000 * n }"}
    bodies |= {"v0.3.0": "(n int) int { return n * 1024 }", "v0.4.0": "(n, m int) int { return n }"}
    for version, body in bodies.items():
        publish(registry, "x.io/sizes", version, {"a.go": f"package sizes\n\nfunc Size{body}\n"})
    cache = subprocess.run(
        ["go", "env", "GOCACHE"], capture_output=True, text=True, check=True
    ).stdout.strip()
    env |= {"GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOCACHE": cache}
    repo.write({"go.mod": go_mod("x.io/sizes v0.1.0"), "a.go": APP, "a_test.go": TESTS})
    subprocess.run(["go", "mod", "tidy"], cwd=repo.path, env=env, check=True)
    repo.commit()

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
