"""Packages that a repo runs or loads through configuration."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import pytest

TOOL = {"package.json": {"bin": {"lint": "cli.js"}}}


def places(sites):
    return [f"{site.path}:{site.line}" for site in sites]


@pytest.mark.parametrize(
    ("files", "runs", "configures"),
    [
        ({"package.json": {"scripts": {"a": "build && lint src"}}}, ["package.json:3"], []),
        ({"package.json": {"scripts": {"lint": "other", "b": "npm run lint:all && splint"}}}, [], []),
        ({"package.json": {"devDependencies": {"linter": "1"}, "keywords": ["linter"]}}, [], []),
        ({".github/workflows/a.yml": "# lint\n- run: npx lint\n- name: Run lint", ".lintrc.json": "{}"}, [".github/workflows/a.yml:2"], [".lintrc.json:1"]),
        ({"package.json": {"linterConfig": {}}, "linter.config.mjs": ""}, [], ["linter.config.mjs:1", "package.json:2"]),
    ],
)  # fmt: skip
def test_a_command(compare, files, runs, configures):
    result = compare(TOOL, TOOL, files, name="linter")
    assert (places(result.runs), places(result.configures)) == (runs, configures)


@pytest.mark.parametrize(
    ("name", "files", "runs"),
    [
        (
            "linter-plugin-tidy",
            {".linterrc.json": '{\n"extends": ["plugin:tidy/all"]}'},
            [".linterrc.json:2"],
        ),
        ("linter-plugin-tidy", {".otherrc.json": '{"name": "tidy"}'}, []),
        ("@org/linter-plugin", {".linterrc.yml": "plugins:\n  - '@org'"}, [".linterrc.yml:2"]),
        (
            "prefixer",
            {"style.config.js": "module.exports = { plugins: { prefixer: {} } }"},
            ["style.config.js:1"],
        ),
        ("hook", {"package.json": {"scripts": {"test": "node -r hook/register a.js"}}}, ["package.json:3"]),
    ],
)
def test_a_plug_in(compare, name, files, runs):
    assert places(compare("", "", files, name=name).runs) == runs


def test_a_command_that_is_no_longer_installed_breaks(found):
    renamed = {"package.json": {"bin": {"check": "cli.js"}}}
    assert found(TOOL, renamed, {"package.json": {"scripts": {"a": "lint"}}}) == "breaks tool-changed 3"


def test_a_plug_in_does_not_need_the_command_of_its_name(found):
    old = {"package.json": {"bin": {"lib": "cli.js"}}}
    assert found(old, "", {"style.config.js": "module.exports = { plugins: { lib: {} } }"}) == ""


def test_types_of_globals_are_loaded_by_the_compiler(compare):
    types, repo = {"index.d.ts": "declare var host: 1"}, {"tsconfig.json": "{}", "a.ts": "host"}
    assert places(compare(types, types, repo, name="@types/host").runs) == ["tsconfig.json:1"]


def test_a_flag_that_the_tool_no_longer_knows(found):
    old, new = (TOOL | {"cli.js": f"option('--fix'); option('--{flag}')"} for flag in ("ext-list", "files"))
    client = {
        "package.json": {
            "scripts": {"a": "lint --fix", "b": "lint --ext-list js", "c": "lint && x --ext-list"}
        }
    }
    assert found(old, new, client) == "review tool-changed 4"


def test_a_manifest_that_lists_an_imported_package_does_not_run_it(compare):
    manifest = {"package.json": {"related": ["lib"]}}
    assert compare("", "", manifest).runs
    assert not compare("", "", manifest | {"a.js": "require('lib')"}).runs


def test_through_the_command(depbump, repo, registry):
    registry.npm("lib", "1.0.0", {"index.js": "exports.load = exports.old = () => {}"})
    registry.npm("lib", "1.1.0", {"index.js": "exports.load = exports.old = () => {}\nexports.more = 1"})
    registry.npm("lib", "2.0.0", {"index.js": "exports.load = () => {}"})
    registry.npm("calm", "1.0.0", {"index.js": "module.exports = (a) => a"})
    registry.npm("calm", "2.0.0", {"index.js": "// Needs a newer Node.\nmodule.exports = (a) => a;"})
    repo.write({
        "package.json": {"dependencies": {"lib": "1.0.0", "calm": "1.0.0"}},
        "app.js": "require('calm')(1)\nrequire('lib').old()",
    })  # fmt: skip
    upgrades = depbump.upgrades()
    assert (upgrades["calm"]["verdict"], upgrades["lib"]["verdict"]) == ("safe", "breaks")
    (finding,) = upgrades["lib"]["findings"]
    assert (upgrades["lib"]["safe_target"], finding["fix"], finding["sites"][0]["line"]) == (
        "1.1.0",
        "Use `load`.",
        2,
    )
