"""`depbump verify` on JavaScript projects, with Node and npm against a loopback registry."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
APP = """
    const sizes = require('sizes');
    exports.small = () => sizes.size(0);
    exports.large = (flag) => (flag ? sizes.size(1) : 0);
    exports.huge = () => {
      return sizes.size(2);
    };
"""


def node_test(*bodies):
    tests = (f"test('t{number}', () => {{ {body} }});\n" for number, body in enumerate(bodies))
    return "const test = require('node:test'), app = require('./app');\n" + "".join(tests)


def project(repo, registry, new, scripts, files, **fields):
    registry.npm("sizes", "1.0.0", {"index.js": "exports.size = (n) => n * 1000"})
    registry.npm("sizes", "2.0.0", {"index.js": new}, **fields)
    repo.write({"package.json": {"scripts": scripts, "dependencies": {"sizes": "1.0.0"}}, **files}).commit()


def lines(sites):
    return [site["line"] for site in sites]


def test_a_line_counts_only_if_all_of_it_ran_in_a_process_that_passed(depbump, repo, registry):
    tests = {
        "a.test.js": node_test("app.small(); app.large(false)"),
        "b.test.js": node_test("app.huge(); throw 1"),
    }
    scripts = {"test": "node --test", "build": "node app.js && npm publish"}
    project(repo, registry, "exports.size = (n) => 1000 * n", scripts, {"app.js": APP, **tests})
    [sizes] = depbump.json("verify", "--only", "sizes")["upgrades"]
    check = sizes["check"]
    assert (sizes["verdict"], lines(check["ran"]), lines(check["not_ran"])) == ("unknown", [1, 2], [3, 5])
    assert check["commands"] == ["npm ls --all", "load the JavaScript imports", "npm run test"]


@pytest.mark.slow
def test_a_new_failure_is_found_at_the_repos_line_beside_an_old_one(depbump, repo, registry):
    files = {"app.js": APP, "a.test.js": node_test("app.small()", "app.huge()", "app.absent()")}
    new = "exports.size = (n) => n.toFixed(n * 99)"
    project(repo, registry, new, {"test": "node --test"}, files)
    [sizes] = depbump.json("verify", "--only", "sizes", status=1)["upgrades"]
    [finding] = [one for one in sizes["findings"] if one["kind"] == "check-failed"]
    assert [(site["path"], site["line"]) for site in finding["sites"]] == [("app.js", 5)]
    assert "in t1: toFixed() digits" in finding["summary"]


@pytest.mark.slow
def test_a_package_that_does_not_load_fails_although_the_tests_pass(depbump, repo, registry):
    files = {"app.js": APP, "t.js": ""}
    project(repo, registry, "require(['ab', 'sent'].join(''))", {"test": "node t.js"}, files)
    said = depbump("verify", "--only", "sizes", status=1).stdout
    assert "Cannot find module 'absent'\n    at app.js:1" in said


@pytest.mark.slow
def test_a_lint_script_runs_its_tool_and_only_new_errors_count(depbump, repo, registry):
    for version, rules in ("1.0.0", ["old"]), ("2.0.0", ["old"]), ("3.0.0", ["old", "new"]):
        errors = "".join(
            f"  {line}:1  error  Said by {version}  {rule}\\n" for line, rule in enumerate(rules, 1)
        )
        program = f"#!/usr/bin/env node\nconsole.log(process.cwd() + '/a.js\\n{errors}'); process.exit(1)"
        registry.npm("picky", version, {"cli.js": program}, bin={"picky": "cli.js"})
    manifest = {"scripts": {"lint": "picky ."}, "devDependencies": {"picky": "1.0.0"}}
    repo.write({"package.json": manifest, "a.js": "one\ntwo\n"}).commit()
    assert "safe (tested)" in depbump("verify", "--only", "picky@2.0.0").stdout
    assert "Said by 3.0.0 new\n    at a.js:2\n" in depbump("verify", "--only", "picky@3.0.0", status=1).stdout
