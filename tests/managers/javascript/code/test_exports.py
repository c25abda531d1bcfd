"""However a package builds its exports, a name that goes is seen to go, and one that stays is not."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import pytest

ESM = {"package.json": {"type": "module"}}
STYLES = {
    "assigned": "exports.keep = exports.NAME = function () {}",
    "literal": "function NAME() {}\nmodule.exports = { keep() {}, NAME }",
    "on a function": "var api = module.exports = function () {}\napi.keep = api.NAME = function () {}",
    "an instance": "function A() {}\nA.prototype.keep = A.prototype.NAME = function () {}\nmodule.exports = new A",
    "inherited": "class A { NAME() {} }\nclass B extends A { keep() {} }\nmodule.exports = new B()",
    "util.inherits": """
        function A() {}
        A.prototype.NAME = function () {}
        function B() { A.call(this); this.keep = function () {} }
        require('util').inherits(B, A)
        module.exports = new B()
    """,
    "an emitter": "const E = require('events')\nmodule.exports = new (class extends E { keep() {} NAME() {} })",
    "a list": "['keep', 'NAME'].forEach(function (name) { exports[name] = function () {} })",
    "a set": "const all = new Set(['keep', 'NAME'])\nfor (const name of all) exports[name] = () => {}",
    "copied onto itself": {
        "index.js": "const a = require('./a')\nmodule.exports = a\nmodule.exports.keep = a.keep",
        "a.js": "exports.keep = exports.NAME = () => {}",
    },
    "a loop": "var n = 'keep NAME'.split(' ')\nfor (var i = 0; i < n.length; i++) exports[n[i]] = () => {}",
    "merged": "module.exports = Object.assign({}, { keep() {} }, { NAME() {} })",
    "filled by a helper": "function fill(o) { o.keep = o.NAME = () => {} }\nconst api = module.exports = {}\nconst done = fill(api)",
    "an old getter": "exports.keep = () => {}\nexports.__defineGetter__('NAME', () => () => {})",
    "a getter": "exports.keep = () => {}\nObject.defineProperty(exports, 'NAME', { get: () => () => {} })",
    "UMD": """
        (function (root, factory) {
          typeof exports === 'object' && typeof module !== 'undefined' ? factory(exports) :
          typeof define === 'function' && define.amd ? define(['exports'], factory) : factory(root.lib = {})
        })(this, function (e) { e.keep = function () {}, e.NAME = function () {} })
    """,
    "a bundle's table": """
        var __export = (target, all) => { for (var k in all) Object.defineProperty(target, k, { get: all[k] }) }
        var out = {}
        __export(out, { keep: () => a, NAME: () => a })
        module.exports = out
        function a() {}
    """,
    "a bundle's loader": """
        module.exports = (function (modules) {
          function load(id) { var m = { exports: {} }; modules[id].call(m.exports, m, m.exports, load); return m.exports }
          return load(0)
        })([function (m, e, r) { m.exports = r(1) }, function (m, e) { e.keep = e.NAME = function () {} }])
    """,
    "by environment": {
        "index.js": "module.exports = process.env.NODE_ENV === 'production' ? require('./a') : require('./b')",
        "a.js": "exports.keep = exports.NAME = () => {}",
    },
    "spread": {"index.js": "module.exports = { ...require('./a'), keep() {} }", "a/index.js": "exports.NAME = () => {}"},
    "compiled star": {
        "index.js": "exports.keep = () => {}\n__exportStar(require('./a'), exports)",
        "a.js": "exports.NAME = () => {}",
    },
    "copied keys": {
        "index.js": "var _a = require('./a')\nObject.keys(_a).forEach(function (k) { exports[k] = _a[k] })",
        "a.js": "exports.keep = exports.NAME = () => {}",
    },
    "ES star": ESM | {"index.js": "export * from './a.js'\nexport const keep = () => {}", "a.js": "export function NAME() {}"},
    "ES list": ESM | {"index.js": "export { a as NAME, a as keep } from './a.js'", "a.js": "export function a() {}"},
    "a ring": ESM | {"index.js": "export * from './a.js'", "a.js": "export * from './index.js'\nexport let keep = 1, NAME = 2"},
    "mixed in elsewhere": "var mix = require('mixer')\nmix(exports, { keep() {}, NAME() {} })",
}  # fmt: skip


def named(style, name):
    if isinstance(style, str):
        return style.replace("NAME", name)
    return {
        path: code.replace("NAME", name) if isinstance(code, str) else code for path, code in style.items()
    }


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_removed_name_is_found_in_every_style(found, style):
    result = found(
        named(style, "gone"), named(style, "other"), "const lib = require('lib')\nlib.keep()\nlib.gone()"
    )
    assert result in ("breaks name-removed 3", "breaks member-removed 3")


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_a_change_of_style_alone_is_no_finding(found, style):
    client = "const lib = require('lib')\nlib.keep\nlib.stays"
    assert found(named(STYLES["assigned"], "stays"), named(style, "stays"), client) == ""


def test_a_package_that_passes_another_on_is_read_through(found):
    new = {"package.json": {"dependencies": {"core": "^3"}}, "index.js": "module.exports = require('core')"}
    others = {("core", "3.1.0"): "exports.a = () => {}"}
    client = "const lib = require('lib')\nlib.a()\nlib.b()"
    assert found("exports.a = exports.b = () => {}", new, client, others=others) == "breaks name-removed 3"


def test_a_set_that_grows_leaves_its_names_open(compare):
    new = "const all = new Set(['a'])\nall.add('b')\nfor (const name of all) exports[name] = () => {}"
    assert not compare("exports.b = () => {}", new, "require('lib').b()").observations


@pytest.mark.parametrize(("load", "is_gone"), [("", True), ("require('./far')", False), ("require(far)", False), ("require('lib/far')", False)])  # fmt: skip
def test_only_files_that_can_be_loaded_may_define_a_name(compare, load, is_gone):
    base = f"mix(exports, () => {{ {load} }})\n"
    result = compare(
        base + "exports.b = 1", {"index.js": base, "far.js": "exports.b = 1"}, "require('lib').b"
    )
    assert bool(result.observations) is is_gone


@pytest.mark.parametrize(
    "code",
    [
        "while (true) {}\nexports.a = () => { for (;;) {} }",
        "function f() { return f() + f() }\nexports.a = f\nf()",
        "let s = 'ab'\nfor (let i = 0; i < 70; i++) s += s\nexports.a = () => s",
        "exports.a = () => " + "(" * 3000 + "1" + ")" * 3000,
        "const o = {}\no.__proto__ = o\nexports.a = () => o.missing",
    ],
    ids=["endless loop", "endless recursion", "doubling", "deep nesting", "its own prototype"],
)
def test_code_that_never_ends_is_still_judged(compare, code):
    result = compare("exports.a = exports.b = () => {}", code, "const lib = require('lib')\nlib.a()\nlib.b()")
    assert [one.subject for one in result.observations if one.certainty == "proven"] == ["lib.b"]


@pytest.mark.parametrize(("needs", "expected"), [("other", "review member-removed 1"), ("@lib/checks", "")])
def test_a_method_may_have_moved_to_a_package_that_was_split_off(found, needs, expected):
    code = "exports.expect = () => load()"
    new = {"package.json": {"dependencies": {needs: "1"}}, "index.js": code}
    assert found(code + "\nmatchers.toBe = () => {}", new, "require('lib').expect().toBe(1)") == expected
