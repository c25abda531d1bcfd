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
        (
            "@book/addon-links",
            {".storybook/main.js": "module.exports = { addons: ['@book/addon-links'] }"},
            [".storybook/main.js:1"],
        ),
        ("pretty", {"log.js": "start()\nlogger({ target: 'pretty' })"}, ["log.js:2"]),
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


@pytest.mark.parametrize(("value", "is_run"), [("lib", False), ("lib/register", True)])
def test_an_imported_package_is_loaded_by_a_config_only_through_a_path(compare, value, is_run):
    repo = {"a.js": "require('lib')", "test.config.js": f"exports.all = ['{value}']"}
    assert bool(compare("", "", repo).runs) is is_run


def test_a_plug_in_runs_wherever_its_host_does(compare):
    repo = {"package.json": {"scripts": {"a": "tester run"}}}
    result = compare("", "", repo, name="@tester/coverage", others={("tester", "1.0.0"): ""})
    assert places(result.runs) == ["package.json:3"]


@pytest.mark.parametrize(
    ("name", "judges"), [("eslint-plugin-a", True), ("prettier", True), ("@types/a", True), ("lint-staged", False), ("webpack", False)]
)  # fmt: skip
def test_which_tools_judge_code(compare, name, judges):
    assert compare("", "", "", name=name).judges_code is judges


CONFIGURED = {
    "package.json": {"scripts": {"a": "lint"}},
    ".lintrc.json": '{\n"maxWidth": 1,\n"useTabs": true}',
}


@pytest.mark.parametrize(
    ("new", "expected"),
    [("read('lint.config.js').maxWidth.useTabs", "review config-changed 1"), ("read('.lintrc').useTabs", "review config-changed 2"),
     ("read('.lintrc').maxWidth.useTabs; fail('.lintrc files are no longer read')", "review config-changed 1"),
     ("read('.lintrc').maxWidth.useTabs; warn('useTabs was renamed to indent')", "review config-changed 3"), ("read('.lintrc').maxWidth.useTabs.more", ""),
     ("read('.lintrc').maxWidth.useTabs; warn('tabSize was renamed, see useTabs')", "")],
)  # fmt: skip
def test_a_tool_that_no_longer_reads_its_config(found, new, expected):
    old = TOOL | {"cli.js": "read('.lintrc').maxWidth.useTabs"}
    assert found(old, TOOL | {"cli.js": new}, CONFIGURED) == expected


def schema(*keys):
    return {"schema.json": {"properties": {key: {"type": "number"} for key in keys}}}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [(schema("a", "b", "width"), schema("a", "b"), "review config-changed 2"), (schema("a", "width"), schema("a", "width", "b"), ""),
     ({"rules/width.js": "", "rules/a.js": ""}, {"rules/a.js": ""}, "review config-changed 2"),
     ({}, {"a.js": "fail(`Option ${bold('\"width\"')} was removed`)"}, "review config-changed 2"), ({}, {"a.js": "fail('a width was removed')"}, ""),
     ({}, {"a.js": "reportDeprecated('width', 'auto')"}, "review config-changed 2"), ({}, {"a.js": "reportDeprecated('width', 'full')"}, "")],
)  # fmt: skip
def test_a_key_of_one_word(found, old, new, expected):
    repo = CONFIGURED | {".lintrc.json": '{\n"width": "auto"}'}
    assert found(TOOL | old, TOOL | new, repo) == expected


def test_a_tool_that_is_a_front_is_searched_with_its_parts(found):
    parts = {("lib-config", "1.0.0"): "o.maxWidth.useTabs", ("lib-config", "2.0.0"): "o.useTabs"}
    old, new = (
        {"package.json": TOOL["package.json"] | {"dependencies": {"lib-config": one}}, "cli.js": "run()"}
        for one in "12"
    )
    assert found(old, new, CONFIGURED, others=parts) == "review config-changed 2"


def test_the_options_of_a_plug_in_stand_in_its_hosts_config(found):
    config = "module.exports = {\n  loader: 'lib',\n  options: {\n    width: 1,\n  },\n  other: {\n    width: 1,\n  },\n}"
    old, new = ({"index.js": ""} | schema("a", "b", *more) for more in (["width"], []))
    assert found(old, new, {"pack.config.js": config}) == "review config-changed 4"


def test_a_rule_that_a_plug_in_no_longer_has(found):
    old, new = (f"exports.rules = {{ 'no-tabs': 1, {more} }}" for more in ("'no-tab': 1", ""))
    config = {".linterrc.json": '{"plugins": ["tidy"], "rules": {"tidy/no-tabs": 2,\n"tidy/no-tab": 2}}'}
    assert found(old, new, config, name="linter-plugin-tidy") == "review config-changed 2"
    assert not found(
        old, new, {".linterrc.json": '{"rules": {\n"tidy/no-tab": "off"\n}}'}, name="linter-plugin-tidy"
    )


def test_a_plug_in_that_now_only_throws(found):
    old, new = (f"module.exports = function () {{ {body} }}" for body in ("", "throw new Error('It moved')"))
    assert (
        found(old, new, {"style.config.js": "module.exports = { plugins: { lib: {} } }"})
        == "breaks config-changed 1"
    )
    assert (
        found(old, new, {"style.config.js": "module.exports = { plugins: [require('lib')] }"})
        == "breaks name-removed 1"
    )


def test_a_plug_in_that_moved_names_its_new_package(compare):
    old, new = (
        f"module.exports = function () {{ {body} }}"
        for body in ("", "throw new Error('Please install `@lib/style`')")
    )
    (moved,) = compare(
        old, new, {"style.config.js": "module.exports = { plugins: { lib: {} } }"}
    ).observations
    assert moved.fix == "Add `@lib/style` to the project, and name that here."


JEST = {
    "package.json": {"scripts": {"test": "jest"}},
    "a.js": "require('lib').f()",
    "a.test.js": "require('./a')",
}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [({}, "breaks module-format 1"), ({"a.js": "import { f } from 'lib'"}, "breaks module-format 1"), ({"a.test.js": ""}, ""), ({"package.json": {}}, ""),
     ({"package.json": {"scripts": {"test": "NODE_OPTIONS=--experimental-vm-modules jest"}}}, ""),
     ({"jest.config.js": "exports.transformIgnorePatterns = ['node_modules/(?!lib)']"}, ""),
     ({"jest.config.js": "exports.transformIgnorePatterns = []"}, "review module-format 1")],
)  # fmt: skip
def test_an_es_module_under_jest(found, changes, expected):
    new = {"package.json": {"type": "module"}, "index.js": "export const f = () => {}"}
    assert found("exports.f = () => {}", new, JEST | changes) == expected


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


@pytest.mark.parametrize(
    ("name", "comment"),
    [("lib", '/// <reference types="lib/client" />'), ("@types/lib", "/// <reference types='lib' />"), ("@scope/lib", "/** @jsxImportSource @scope/lib */"),
     ("jest-environment-lib", "/** @jest-environment lib */"), ("lib", "// @vitest-environment lib")],
)  # fmt: skip
def test_a_comment_can_load_a_package(compare, name, comment):
    files = {"a.js": f"// first\n{comment}\n"}
    assert [(site.path, site.line) for site in compare("", "", files, name=name).runs] == [("a.js", 2)]
    assert not compare("", "", files, name="other").runs
