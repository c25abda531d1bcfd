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
FORGIVING = """
    const sizes = require('sizes');
    exports.always = (n) => { try { return sizes.size(n) } catch { return 0 } };
    exports.once = (n) => { try { return sizes.size(n) } catch { return 0 } };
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
@pytest.mark.parametrize("script", ["node --test", "node --test || true"])
def test_a_new_failure_is_found_at_the_repos_line_beside_an_old_one(depbump, repo, registry, script):
    files = {"app.js": APP, "a.test.js": node_test("app.small()", "app.huge()", "app.absent()")}
    new = "exports.size = (n) => n.toFixed(n * 99)"
    project(repo, registry, new, {"test": script}, files)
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


@pytest.mark.slow
def test_edits_are_formatted_after_the_install_if_the_formatter_needs_that(depbump, repo, registry):
    """Like Prettier with a plug-in, this one runs only where the project is installed."""
    program = """#!/usr/bin/env node
        require(require.resolve('sizes', {paths: ['.']}));
        const fs = require('fs'), text = fs.readFileSync('app.js', 'utf8');
        const tidy = text.replace('sizes.measure', 'sizes\\n  .measure');
        if (process.argv[2] === '--write') fs.writeFileSync('app.js', tidy);
        else if (tidy !== text) { console.log('[warn] app.js'); process.exit(1) }
    """
    registry.npm("prettier", "3.0.0", {"cli.js": program.encode()}, bin={"prettier": "cli.js"})
    registry.npm("sizes", "1.0.0", {"index.js": "exports.size = exports.measure = (n) => n * 1000"})
    registry.npm("sizes", "2.0.0", {"index.js": "exports.measure = (n) => n * 1000"})
    manifest = {
        "scripts": {"test": "node app.js", "format:check": "prettier --check ."},
        "dependencies": {"prettier": "3.0.0", "sizes": "1.0.0"},
    }
    repo.write(
        {"package.json": manifest, "app.js": "const sizes = require('sizes');\nsizes.size(1);\n"}
    ).commit()
    assert "formatting its edits" in depbump("upgrade").stderr
    assert repo.read("app.js").endswith("sizes\n  .measure(1);\n")


@pytest.mark.slow
def test_a_package_counts_as_loaded_in_a_thread_that_ends_with_its_process(depbump, repo, registry):
    test = """
        const threads = require('worker_threads');
        const worker = new threads.Worker(__dirname + '/thread.js');
        worker.once('message', () => worker.unref());
    """
    thread = """
        require(process.env.NAME);
        setInterval(() => {}, 1000);
        require('worker_threads').parentPort.postMessage(1);
    """
    scripts = {"test": "NAME=sizes node t.js"}
    project(repo, registry, "exports.size = 1", scripts, {"t.js": test, "thread.js": thread})
    [sizes] = depbump.json("verify", "--only", "sizes")["upgrades"]
    assert sizes["check"]["tool_ran"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "stub", ["test.mock.method(require('sizes'), 'size', () => 0)", "require('sizes').size = () => 0"]
)
def test_a_line_that_calls_a_stubbed_member_has_not_run(depbump, repo, registry, stub):
    stubbed = f"{stub}; app.small(); app.large(1); app.huge()"
    files = {"app.js": APP, "a.test.js": node_test(stubbed)}
    project(repo, registry, "exports.size = (n) => 1000 * n", {"test": "node --test"}, files)
    [sizes] = depbump.json("verify", "--only", "sizes")["upgrades"]
    missed = [site for site in sizes["check"]["not_ran"] if site["path"] == "app.js"]
    assert (sizes["verdict"], lines(missed)) == ("unknown", [2, 3, 5])


@pytest.mark.slow
def test_a_line_whose_error_is_always_swallowed_has_not_run(depbump, repo, registry):
    files = {"app.js": FORGIVING, "a.test.js": node_test("app.always(2); app.once(2); app.once(0)")}
    project(repo, registry, "exports.size = (n) => n.toFixed(n * 99)", {"test": "node --test"}, files)
    [sizes] = depbump.json("verify", "--only", "sizes")["upgrades"]
    assert (sizes["basis"], lines(sizes["check"]["not_ran"])) == (None, [2])


@pytest.mark.slow
def test_tests_that_need_the_build_get_it_when_they_are_run_alone(depbump, repo, registry):
    for version in "1.0.0", "1.0.1":
        registry.npm("tame", version, {"index.js": ""})
    files = {"app.js": APP, "t.js": "if (require('./built').small()) throw new Error('No')"}
    scripts = {"build": "cp app.js built.js", "test": "node t.js"}
    project(repo, registry, "exports.size = (n) => n + 1", scripts, files)
    repo.write({"package.json": {"scripts": scripts, "dependencies": {"sizes": "1.0.0", "tame": "1.0.0"}}})
    sizes, tame = depbump.json("verify", status=1)["upgrades"]
    assert (sizes["verdict"], tame["verdict"]) == ("breaks", "safe")
    assert "npm run test" in tame["check"]["commands"]


@pytest.mark.slow
def test_an_error_in_a_packages_own_file_names_that_file(depbump, repo, registry):
    said = "node_modules/sizes/a.d.ts(4,1): error TS1005: ';' expected."
    files = {"t.js": f"if (!require('sizes').size) {{ console.log({said!r}); process.exit(1) }}"}
    project(repo, registry, "", {"typecheck": "node t.js"}, files)
    assert "node_modules/sizes/a.d.ts: error TS1005" in depbump("verify", "--only", "sizes", status=1).stdout
