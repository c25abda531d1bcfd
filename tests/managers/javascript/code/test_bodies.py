"""Which changes leave the code behind a use identical. A false `identical` would clear a major unread."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import re

import pytest

from depbump.records.analysis import ON_IMPORT

CALL = "require('lib').f(input)"
ESM = {"package.json": {"type": "module"}}


@pytest.fixture
def status(compare):
    """The worst status of all that the client reaches."""

    def run(old, new, client=CALL):
        found = {body.status for body in compare(old, new, client).bodies}
        return next(one for one in ("changed", "unread", "identical") if one in found)

    return run


def edited(files, old, new):
    return {path: code.replace(old, new) if isinstance(code, str) else code for path, code in files.items()}


# In each, `1000` is code that the client reaches, and `7777` is code that it does not.
REACHED = {
    "the function": "exports.f = (n) => n * 1000\nexports.g = () => 7777",
    "a helper": "function h() { return 1000 }\nfunction u() { return 7777 }\nmodule.exports = { f: () => h(), u }",
    "a constant": "const K = 1000, U = 7777\nexports.f = () => K",
    "a default": "exports.f = (n = 1000) => n\nconst u = 7777",
    "a name that a block shadows": "const k = 1000, u = 7777\nexports.f = () => { { let k = 1; let u } return k }",
    "a method": "class A { run() { return 1000 } other() { return 7777 } }\nexports.f = () => new A().run()",
    "a constructor and a field": "class A { x = 1000; other() { return 7777 } }\nexports.f = () => new A()",
    "a base class": "class B { run() { return 1000 } other() { return 7777 } }\nclass A extends B {}\nexports.f = () => new A().run()",
    "a prototype": "function A() {}\nvar p = A.prototype\np.run = function () { return 1000 }\np.other = function () { return 7777 }\nexports.f = () => new A().run()",
    "an implicit method": "class A { toJSON() { return 1000 } other() { return 7777 } }\nexports.f = () => new A()",
    "a symbol": "class A { [Symbol.iterator]() { return 1000 } other() { return 7777 } }\nexports.f = () => new A()",
    "a hook of the runtime's class": "class A extends require('stream') { _read() { return 1000 } }\nexports.f = () => new A()\nexports.g = 7777",
    "a hook after inherits": "function A() {}\nrequire('util').inherits(A, B)\nA.prototype._read = () => 1000\nexports.f = () => new A()\nexports.g = 7777",
    "a computed method": "class A { run() { return 1000 } }\nexports.f = (name) => new A()[name]()\nexports.g = 7777",
    "a computed method, called later": "class A { run() { return 1000 } }\nexports.f = (a = new A(), name) => { const m = a[name]; return m() }\nexports.g = 7777",
    "a method that another package calls": "class A { run() { return 1000 } }\nexports.f = () => require('other')(new A())\nexports.g = 7777",
    "a table": "const all = { a: () => 1000 }\nexports.f = (key) => all[key]()\nexports.g = 7777",
    "a sibling through this": "module.exports = { f() { return this.h() }, h() { return 1000 } }\nconst u = 7777",
    "a sibling through exports": "exports.f = () => module.exports.h()\nexports.h = () => 1000\nexports.g = 7777",
    "a static member": "function f() { return f.size }\nf.size = 1000\nf.other = 7777\nexports.f = f",
    "an effect": "globalThis.size = 1000\nexports.f = () => {}\nexports.g = 7777",
    "an initialiser that runs code": "const u = patch(1000)\nexports.f = () => {}\nexports.g = 7777",
    "a second definition": "let o = { a: 1 }\no = { a: 1000 }\nexports.f = () => o.a\nexports.g = 7777",
    "a replaced exports object": "const real = { f: () => 1000 }\nexports.f = () => 1\nmodule.exports = real\nconst u = 7777",
    "a conditional export": "if (x) exports.f = () => 1000\nconst u = 7777",
    "a getter": "Object.defineProperty(exports, 'f', { get() { return make(1000) } })\nexports.g = 7777",
    "an enum": "var E;\n(function (E) { E[E.a = 1000] = 'a' })(E || (exports.E = E = {}))\nvar U;\n(function (U) { U[U.a = 7777] = 'a' })(U = exports.U || (exports.U = {}))\nexports.f = () => E.a",
    "a template": "const k = 1000, u = 7777\nexports.f = () => `a${k}`",
    "another file": {"index.js": "const { h } = require('./a')\nexports.f = () => h()", "a.js": "exports.h = () => 1000\nexports.u = 7777"},
    "an effect of another file": {"index.js": "require('./a')\nexports.f = () => {}", "a.js": "patch(1000)", "u.js": "patch(7777)"},
    "a file that is loaded late": {"index.js": "exports.f = () => require('./a').h", "a.js": "patch(1000)\nexports.h = 1\nexports.u = 7777"},
    "a patch of another file's export": {"index.js": "const a = require('./a')\na.h = () => 1000\nexports.f = () => a.h()", "a.js": "exports.h = 1\nconst u = 7777"},
    "a star": ESM | {"index.js": "export * from './u.js'\nexport * from './a.js'", "a.js": "export * from './index.js'\nexport const f = () => 1000", "u.js": "export const u = 7777"},
    "a compiled star": {"index.js": "__exportStar(require('./a'), exports)", "a.js": "exports.f = () => 1000\nexports.u = 7777"},
    "JSON": {"index.js": "const d = require('./d.json')\nexports.f = () => d.a", "d.json": '{"a": 1000, "u": 7777}'},
    "a file that is read": {"index.js": "exports.f = () => read(__dirname + '/d.txt')", "d.txt": "1000", "README.md": "7777"},
    "a computed require": {"index.js": "exports.f = (name) => require('./all/' + name)", "all/a.js": "1000", "LICENSE": "7777"},
}  # fmt: skip


@pytest.mark.parametrize("code", REACHED.values(), ids=REACHED)
def test_what_is_reached_counts_and_the_rest_does_not(status, code):
    files = {"index.js": code} if isinstance(code, str) else code
    assert status(files, edited(files, "1000", "1024")) == "changed"
    is_method = re.search(r"other(\(| = function)", files["index.js"])  # code that is not read may call it
    assert status(files, edited(files, "7777", "8888")) == ("unread" if is_method else "identical")


@pytest.mark.parametrize(
    ("client", "expected"),
    [("lib.make().run()", "changed"), ("lib.make().keep()", "unread"), ("use(lib.make())", "changed"), ("use(lib)", "changed"),
     ("use({ ...lib })", "changed"), ("const { keep, ...rest } = lib\nrest.make().run()", "changed"), ("lib.keep()", "identical"),
     ("globalThis.lib = lib", "changed"), ("app.locals.lib = lib", "changed"), ("shared = lib", "changed"), ("lib.keep()\neval(code)", "changed")],
)  # fmt: skip
def test_a_method_counts_if_the_repo_names_it_or_hands_its_object_on(status, client, expected):
    code = (
        "class A { keep() {} run() { return 1000 } }\nexports.make = () => new A()\nexports.keep = () => {}"
    )
    assert status(code, code.replace("1000", "1024"), f"const lib = require('lib')\n{client}") == expected


SCRIPT = {"scripts": {"postinstall": "node setup.js"}}


@pytest.mark.parametrize(
    ("old", "new", "setup", "expected"),
    [({}, SCRIPT, "1", "changed"), (SCRIPT, SCRIPT, "2", "changed"), ({}, {"os": ["linux"]}, "1", "changed"), ({"cpu": ["x64", "arm64"]}, {"cpu": ["x64"]}, "1", "changed"),
     (SCRIPT, SCRIPT, "1", "identical"), ({}, {"scripts": {"test": "node setup.js"}}, "2", "identical")],
)  # fmt: skip
def test_installing_counts_with_the_import(compare, old, new, setup, expected):
    versions = ({"package.json": one, "index.js": "exports.f = 1", "setup.js": code} for one, code in ((old, "1"), (new, setup)))  # fmt: skip
    bodies = compare(*versions, "require('lib').f").bodies
    assert {one.use: one.status for one in bodies} == {ON_IMPORT: expected, "lib": "identical", "lib.f": "identical"}  # fmt: skip


SAME = [
    ("exports.f = function (a) { 'use strict'; var b = 'x', c; return a + b }", '"use strict"\n// why\nexports.f = (text) => {\n  const end = "x";\n  let c\n  return (text + end);\n}'),
    ("exports.f = function (a) { if (a) { return { a: a, 'b': function () {} } } }", "exports.f = (x) => { if (x) return { a: x, b() {} } }"),
    ("'use strict'\nvar { join } = require('path')\nexports.f = function (a) { return join(a, 5000, void 0) }", ESM | {"index.js": "import { join } from 'node:path'\nexport const f = (a) => join(a, 5e3, undefined)"}),
    ({"index.js": "'use strict'\nvar a_1 = __importDefault(require('./a'))\nexports.f = void 0\nfunction f() { return (0, a_1.default)() }\nexports.f = f", "a.js": "'use strict'\nexports.__esModule = true\nexports.default = () => 1"},
     ESM | {"index.js": "import one from './lib/b.js'\nexport function f() { return one() }", "lib/b.js": "export default () => 1"}),
    ("function helper() {}\nexports.f = () => helper()", {"index.js": "const { helper } = require('./h')\nexports.f = () => helper()", "h.js": "exports.helper = () => {}"}),
    (ESM | {"index.js": "export const f = () => 1"}, ESM | {"index.js": "'use strict'\nexport const f = () => { 'use strict'; return 1 }"}),
    ("class A { m() { a = 1 } }\nexports.f = A", "class A { m() { 'use strict'; a = 1 } }\nexports.f = A"),
    ("exports.f = () => { a(); 'use strict' }", "exports.f = () => { a() }"),
    tuple(f"exports.version = '{one}'\nexports.f = () => 1" for one in ("1.0.0", "2.0.0")),
    tuple({"package.json": {"name": "lib", "version": one}, "index.js": "exports.f = () => require('./package.json').name"} for one in ("1.0.0", "2.0.0")),
    ("exports.f = () => 1", {"package.json": {"sideEffects": False}, "index.js": "exports.f = () => 1"}),
    ("exports.f = () => 1", "const re = /a/, all = Object.freeze({})\nexports.f = () => 1"),
]  # fmt: skip
NOT_SAME = [
    ("(a, b) => a - b", "(b, a) => a - b"),
    ("(a, b) => a - (b - 1)", "(a, b) => a - b - 1"),
    ("(a) => a.x", "(a) => a.y"),
    ("(a) => a.x", "(a) => a?.x"),
    ("(a) => a()", "(a) => a?.()"),
    ("(a) => a == 1", "(a) => a === 1"),
    ("(a) => a++", "(a) => ++a"),
    ("(a) => 'a b'", "(a) => 'a  b'"),
    ("(a) => '1'", "(a) => 1"),
    ("(a) => `${a} b`", "(a) => `${a}  b`"),
    ("(a) => '\\\\n'", "(a) => '\\n'"),
    ("(a) => /a/", "(a) => /a/i"),
    ("(a) => a", "async (a) => a"),
    ("(a) => A(a)", "(a) => new A(a)"),
    ("(a) => tag(`a`)", "(a) => tag`a`"),
    ("([a]) => a", "([, a]) => a"),
    ("({ a }) => a", "({ b: a }) => a"),
    ("({ a = 1 }) => a", "({ a = 2 }) => a"),
    ("(a) => ({ get x() {} })", "(a) => ({ x() {} })"),
    ("(a) => { for (const x in a) use(x) }", "(a) => { for (const x of a) use(x) }"),
    ("(a) => { if (a) { one(); two() } }", "(a) => { if (a) one(); two() }"),
    ("(a) => { try { one() } catch {} }", "(a) => { try { one() } finally {} }"),
    ("function () { return () => this }", "function () { return function () { return this } }"),
    ("function () { return () => arguments }", "function () { return function () { return arguments } }"),
    ("() => { for (var i = 0; i < 2; i++) later(() => i) }", "() => { for (let i = 0; i < 2; i++) later(() => i) }"),
    ("() => require('one')()", "() => require('other')()"),
    ("() => 9007199254740993n", "() => 9007199254740992n"),
    ("() => 1; one(); two()", "() => 1; two(); one()"),
    ("() => 1", "() => 1; require('polyfill')"),
    ("(a) => { a.b = 1 }", "(a) => { 'use strict'; a.b = 1 }"),
    ("() => 'lib/1.0.0'", "() => 'lib/2.0.0'"),
]  # fmt: skip


OTHERWISE_RUN = [
    ("shared = 1\nexports.f = 1", "'use strict'\nshared = 1\nexports.f = 1"),
    ("exports.f = function () { return this }", ESM | {"index.js": "export function f() { return this }"}),
    tuple({"package.json": {"limit": one}, "index.js": "exports.f = () => read(__dirname + '/package.json').limit"} for one in (1, 2)),
    tuple({"package.json": {"sideEffects": one}, "index.js": "require('polyfill')\nexports.f = 1"} for one in (["*.js"], ["*.css"])),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new"), OTHERWISE_RUN)
def test_the_mode_and_the_manifest_count(status, old, new):
    assert status(old, new, {"a.mjs": "import { f } from 'lib'\nf()"}) == "changed"


@pytest.mark.parametrize(("old", "new"), SAME)
def test_what_does_not_count(status, old, new):
    assert status(old, new, {"a.mjs": "import { f } from 'lib'\nf()"}) == "identical"


@pytest.mark.parametrize(("old", "new"), NOT_SAME)
def test_small_differences_count(status, old, new):
    assert status(f"exports.f = {old}", f"exports.f = {new}") == "changed"


@pytest.mark.parametrize(
    "files",
    [{"index.js": "module.exports = require('./a.node')", "a.node": "x"}, {"index.js": "exports.f = require('bindings')('a').f", "binding.gyp": ""},
     {"index.js": "exports.f = () => { %% ) }"}],
)  # fmt: skip
def test_code_that_cannot_be_read_is_not_identical(status, files):
    assert status(files, files | {"other.js": ""}) == "unread"


def test_a_bundler_may_take_the_build_for_browsers(status):
    files = {"package.json": {"browser": "web.js"}, "index.js": "exports.f = 1", "web.js": "exports.f = 1000"}
    new = edited(files, "1000", "1024")
    assert (status(files, new), status(files, new, "import { f } from 'lib'\nf")) == ("identical", "unread")


def test_a_diff_names_the_definitions_and_the_other_packages(compare):
    code = (
        "const dep = require('@a/dep/sub'), fs = require('fs')\nfunction helper() { return dep(fs, 1000) }\n"
    )
    code += "class Client { get() { return helper() } }\nexports.create = () => new Client()"
    bodies = compare(code, code.replace("1000", "1024"), "require('lib').create().get()").bodies
    (body,) = (one for one in bodies if one.use == "lib.Client.get")
    assert [(one.name, one.depth, one.new.first_line) for one in body.changed] == [("lib.helper", 1, 2)]
    assert body.dependencies == ["@a/dep"]


TYPES = "interface Options { size?: 1000; other?: 6666 }\nexport function f(name: Options): void\nexport function g(): 7777"


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [("a.ts", "1000", "1024", "changed"), ("a.js", "1000", "1024", "identical"), ("a.ts", "7777", "8888", "identical"), ("a.ts", "6666", "8888", "unread"),
     ("a.ts", "name", "given", "identical"), ("a.ts", "other?", "other", "changed"), ("a.ts", "void", "void\ndeclare global { var a: 1 }", "changed")],
)  # fmt: skip
def test_types_count_where_they_are_checked(status, path, old, new, expected):
    files = {"index.js": "exports.f = () => {}", "index.d.ts": TYPES}
    assert (
        status(files, edited(files, old, new), {path: "import { f } from 'lib'\nf({ size: 1000 })"})
        == expected
    )


def test_names_that_a_release_has_lost_are_listed(compare):
    old = "exports.f = exports.gone = exports._private = () => {}"
    assert compare(old, "exports.f = () => {}", CALL, target="1.1.0").removed_names == ["lib.gone"]


def test_more_code_than_the_budget_is_unread_and_not_changed(compare):
    code = (
        "".join(f"function f{at}() {{ return f{at + 1}() + '{'x' * 1000}' }}\n" for at in range(60))
        + "exports.f = f0"
    )
    longer = code.replace("{ return", "{" + " " * 99 + "return")
    assert {body.status for body in compare(code, longer, CALL, target="1.1.0").bodies} == {
        "identical",
        "unread",
    }


@pytest.mark.parametrize(
    ("edit", "is_same"), [("f: () => 1", False), ("g: () => 2", False), ("h: () => 3", True)]
)
def test_where_only_sameness_counts_every_file_is_read_until_one_differs(compare, edit, is_same):
    old = "module.exports = { f: () => 1, g: () => 2, h: () => 3 }"
    client = {"a.js": "require('lib').f()", "b.js": "// A longer file.\nrequire('lib').g()"}
    bodies = compare(old, old.replace(edit, f"{edit}0"), client, bodies_only=True, verdict_only=True).bodies
    assert ({body.status for body in bodies} == {"identical"}) == is_same


def test_a_file_that_is_newly_used_and_has_grown_too_large_is_not_identical(compare):
    old = {"index.js": "exports.f = () => 1", "big.js": "exports.g = () => 1"}
    new = {
        "index.js": "exports.f = () => require('./big').g()",
        "big.js": old["big.js"] + " " * 250_000 + "1",
    }
    assert "changed" in {body.status for body in compare(old, new, CALL, target="1.1.0").bodies}


@pytest.mark.parametrize(
    "read", ["require('lib').version", "require('lib').own", "require('lib/package.json').version"]
)
def test_the_version_counts_where_the_repo_reads_it(compare, read):
    code = "exports.version = '%s'\nexports.own = require('./package.json').version"
    old, new = ({"package.json": {"version": one}, "index.js": code % one} for one in ("1.0.0", "2.0.0"))
    assert {body.status for body in compare(old, new, f"if ({read} < '2') go()").bodies} != {"identical"}


@pytest.mark.parametrize("path", ["history.js", "notice.js", "docs/a.js", "test/helpers.js"])
def test_a_script_counts_whatever_it_is_called(compare, path):
    old, new = (
        {"index.js": f"exports.f = require('./{path}')", path: f"module.exports = () => {each}"}
        for each in (1, 2)
    )
    assert "changed" in {body.status for body in compare(old, new, CALL).bodies}


def test_a_directive_to_a_bundler_counts(compare):
    old = "exports.f = () => 1"
    assert "changed" in {body.status for body in compare(old, f"'use client'\n{old}", CALL).bodies}
