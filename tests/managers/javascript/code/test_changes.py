"""Rows of old code, new code, client code, and the findings with their lines."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import pytest

L = "const lib = require('lib')\n"
ESM = {"package.json": {"type": "module"}}
FUNCTION = "module.exports = function (a) { return a }"
DEFAULT = ESM | {"index.js": "export default function (a) { return a }"}
NAMED = ESM | {"index.js": "export function f() {}"}
DEEP = {"index.js": "", "lib/x.js": FUNCTION}


def f(parameters, body, before=""):
    return f"{before}\nexports.f = function ({parameters}) {{ {body} }}"


OPTIONAL_NEW = (
    "function A() { if (!(this instanceof A)) return new A() }\nA.prototype.%s = () => {}\nmodule.exports = A"
)
LOADING = [
    (FUNCTION, DEFAULT, L + "lib()", "breaks module-format 1"),
    (FUNCTION, DEFAULT, L + "use(lib)", "breaks module-format 1"),
    (FUNCTION, DEFAULT, "require('lib').default()", ""),
    (FUNCTION, DEFAULT, "import lib from 'lib'\nlib()", ""),
    (FUNCTION, DEFAULT, "const l = __importDefault(require('lib'))\nl.default()", ""),
    ("exports.a = 1", ESM | {"index.js": "export default { a: 1 }"}, L + "lib[key]", "breaks module-format 1"),
    ("exports.a = 1", ESM | {"index.js": "export default { a: 1 }"}, L + "lib.a", "breaks module-format 1"),
    (f("", ""), NAMED, L + "lib.f()", ""),
    (f("", ""), ESM | {"index.js": "await ready()\nexport function f() {}"}, L + "lib.f()", "breaks module-format 1"),
    (f("", ""), NAMED | {"package.json": {"exports": {"import": "./index.js"}}}, L, "breaks module-format 1"),
    (f("", ""), NAMED, {"a.mjs": "import lib from 'lib'\nlib.f()"}, "breaks name-removed 1,2"),
    (FUNCTION, "exports.lib = () => {}", L + "\nlib()", "breaks name-removed 1,3"),
    (FUNCTION, "exports.lib = () => {}", L + "\nconst p = promisify(lib)", "breaks name-removed 1,3"),
    ("module.exports = wrap(native)", "exports.g = () => {}", L + "lib.f()", "breaks name-removed 2"),
    (FUNCTION, "exports.a = 1", "try { lib = require('lib') } catch {}\nlib()", "breaks name-removed 1,2"),
    (FUNCTION, DEFAULT, "try { lib = require('lib') } catch {}\nlib()", "breaks module-format 1"),
    ("exports.a = 1", "exports.default = { a: 1 }", L + "lib.a\n" * 4, "breaks module-format 1"),
    ("exports.a = 1", "exports.default = { a: 1 }", L + "lib.a", "breaks module-format 1,2"),
    (f("", ""), f("", "").replace(".f", ".g"), L + "lib.f = function () {}\nlib.f()", ""),
    ("exports.make = () => ({})", "exports.make = () => Object.create(null)", L + "const a = lib.make()\na.toString = show\na.toString()", ""),
    (DEEP, {"index.js": ""}, "try { require('lib/lib/x')\nwork() } catch (e) { log(e) }", "breaks module-removed 1"),
    ("exports.act = () => {}", {"index.js": "module.exports = process.env.NODE_ENV === 'production' ? require('./a') : require('./b')", "a.js": "", "b.js": "exports.act = () => {}"},
     L + "lib.act()", ""),
    (DEEP, {"index.js": ""}, "require('lib/lib/x')", "breaks module-removed 1"),
    (DEEP, DEEP | {"package.json": {"exports": "./index.js"}}, "require('lib/lib/x')", "breaks module-removed 1"),
    (DEEP, DEEP | {"package.json": {"exports": {"./lib/*": "./lib/*.js"}}}, "require('lib/lib/x')()", ""),
    (DEEP, {"index.js": ""}, "try { require('lib/lib/x') } catch {}", "info module-removed 1"),
    (DEEP, {"index.js": ""}, "try { require('lib/lib/x') } catch (e) { throw e }", "breaks module-removed 1"),
    (DEEP, {"index.js": ""}, {"a.ts": "import type { X } from 'lib/lib/x'"}, ""),
    ("exports.a = exports.b = 1", "exports.a = 1", L + "lib[key]", "review member-removed 1,2"),
    ("exports.a = 1", "exports.a = exports.b = 1", L + "lib[key]", ""),
    ("exports.a = 1", "exports.default = { a: 1 }", L + "lib[key]", "breaks module-format 1"),
]  # fmt: skip
CALLS = [
    (FUNCTION, "module.exports = (a) => a", L + "lib()\nnew lib()", "breaks signature-changed 3"),
    (f("a", ""), f("a", "if (typeof a !== 'number') throw new TypeError('a')"), L + "lib.f(x || ' ')\nlib.f(x ?? 0)\nlib.f(x || y)",
     "breaks signature-changed 2"),
    ("exports.on = 1", "Object.defineProperty(exports, 'on', { value: 1 })", L + "lib.on = 2", "breaks signature-changed 2"),
    ("exports.on = 1", "Object.defineProperty(exports, 'on', { value: 1, writable: true })", L + "lib.on = 2", ""),
    (f("", ""), f("", "throw new Error('gone')"), L + "lib.f()\nlist.map(lib.f)", "breaks name-removed 2,3"),
    (f("a, b", ""), f("a, b", "if (!['x'].includes(b)) throw new TypeError('b')"), L + "lib.f(1)\nlib.f(1, 'x')\nlib.f(1, y)\nlib.f(...z)",
     "breaks parameter-required 2"),
    (f("a", ""), f("a", "if (typeof a !== 'string') throw new TypeError('a')"), L + "lib.f(1)\nlib.f('a')\nlib.f(x)",
     "breaks signature-changed 2"),
    (FUNCTION, "module.exports = class A {}", L + "lib()\nnew lib()\nlib.call(this)", "breaks signature-changed 2,4"),
    (f("", "help()", "function help() {}"), f("", "help()", "function help() { throw new Error('no') }"), L + "lib.f()", "breaks name-removed 2"),
    (f("", ""), f("", "if (!ready) help()", "let ready\nfunction help() { throw new Error('no') }"), L + "lib.f()", ""),
    (f("", "const a = () => {}; a.hooks = {}; return a"), f("", "return () => {}", "class A { constructor() { this.hooks = {} } }"), L + "lib.f().hooks", ""),
    (f("", "return 'a'"), "exports.f = async () => 'a'", L + "use(lib.f())\nlib.f().then(use)\nasync () => await lib.f()\nlib.f()",
     "breaks now-async 2; review now-async 5"),
    (f("", "return Promise.resolve()"), "exports.f = async () => {}", L + "use(lib.f())", ""),
    (f("", "return Promise.resolve(1)"), f("", "return 1"), L + "lib.f().then(use)", "breaks member-removed 2"),
    (f("a, cb", "setTimeout(cb)"), "exports.f = async (a) => {}", L + "lib.f(1, () => {})\nlib.f(1, done)\npromisify(lib.f)(1)",
     "breaks signature-changed 2,3,4"),
    (f("a, cb", "cb()"), "exports.f = async (a, cb) => cb()", L + "lib.f(1, () => {})", ""),
    (f("", "return { a: 1, b: 2 }"), f("", "return { a: 1 }"), L + "const { a,\nb } = lib.f()", "breaks member-removed 3"),
    (f("", "return {}"), f("", "return Object.create(null)"), L + "lib.f().hasOwnProperty('a')", "breaks member-removed 2"),
    (f("", "return []"), f("", "return 'a'"), L + "use(lib.f())\nlib.f()", "review return-changed 2"),
    (f("a, b", "return a + b"), f("a", "return a"), L + "lib.f(x, y)\nlib.f(x)", "review parameter-removed 2"),
    ("exports.on = true", "module.exports = { get on() { return true } }", L + "lib.on = false\nlib.on", "breaks signature-changed 2"),
    (OPTIONAL_NEW % "a", OPTIONAL_NEW % "b", L + "lib().a()", "breaks member-removed 2"),
    ("exports.on = true", "", L + "lib.on = false", "review member-removed 2"),
    (f("", ""), "exports.f = require('util').deprecate(() => {}, 'Use g')", L + "lib.f()", "info deprecated 2"),
    ("exports.A = class { run(req, res) {} }", "exports.A = class { run(ctx, req, res) {} }",
     L + "class B extends lib.A {\n run(req, res) {} }", "review override-changed 3"),
]  # fmt: skip
DEPTH = "const defaults = { depth: %d }"
BEHAVIOUR = [
    (f("{ wait = 5000 } = {}", ""), f("{ wait = 5e3 } = {}", ""), L + "lib.f()", ""),
    (f("{ size = 1 } = {}", ""), f("{ size = 2 } = {}", ""), L + "lib.f()\nlib.f({ size: 3 })", "review default-changed 2"),
    (f("opts", "opts.mode || 'a'"), f("opts", "opts.mode || 'b'"), L + "lib.f({})", "review default-changed 2"),
    (f("", "defaults.depth", DEPTH % 5), f("", "defaults.depth", DEPTH % 3), L + "lib.f()", "review default-changed 2"),
    (f("", "", DEPTH % 5), f("", "", DEPTH % 3), L + "lib.f()", ""),
    (f("opts", "opts.copy === true"), f("opts", "opts.copy !== false"), L + "lib.f(a)", "review default-changed 2"),
    (f("", "return run", "function run(opts) { opts.a || 1 }"), f("", "return run", "function run(opts) { opts.a || 2 }"),
     L + "use(lib.f())", "review default-changed 2"),
    (f("o", "return o.loose"), f("o", "return o.strict"), L + "lib.f({\n loose: true })", "review parameter-removed 3"),
    (f("a, o = { maxItems: 9 }", "", "const defaults = { maxItems: 9 }"), f("a", "return a.length > defaults.maxItems ? {} : a", "const defaults = { maxItems: 9 }"),
     L + "lib.f(list)", "review code-changed 2"),
    (f("o", ""), f("o", "if (!o.quiet) console.log('ready')"), L + "lib.f({})\nlib.f({ quiet: true })\nlib.f(o)", "review code-changed 2"),
    (f("a, indent", "return indent + a"), f("a, options", "return options.indent + a"), L + "lib.f(a, b)\nlib.f(a)", "review signature-changed 2"),
    (f("a, indent", "return indent + a"), f("a, options", "return (typeof options === 'string' ? options : options.indent) + a"), L + "lib.f(a, b)", ""),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "client", "expected"), LOADING + CALLS + BEHAVIOUR)
def test_findings(found, old, new, client, expected):
    assert found(old, new, client) == expected


@pytest.mark.parametrize(
    ("runtime", "expected"),
    [(">=18", "breaks module-format 1"), ("20.18.0", "breaks module-format 1"), ("22.11.0", "breaks module-format 1"),
     ("20.19.0", ""), (">=24", ""), (None, "info module-format 1")],
)  # fmt: skip
def test_requiring_an_es_module_depends_on_node(found, runtime, expected):
    assert found(f("", ""), NAMED, L + "lib.f()", runtime=runtime) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [({"module": "CommonJS"}, "breaks module-format 1"), ({"module": "nodenext"}, "breaks module-format 1"),
     ({"module": "esnext", "moduleResolution": "bundler"}, "")],
)  # fmt: skip
def test_an_import_may_be_compiled_to_a_require(found, options, expected):
    client = {"tsconfig.json": {"extends": "./base"}, "base.json": {"compilerOptions": options}}
    assert (
        found(f("", ""), NAMED, client | {"a.ts": "import { f } from 'lib'\nf()"}, runtime="18") == expected
    )


def test_a_fluent_chain_is_named_by_its_last_link(compare):
    code = "exports.a = exports.b = function () { return this }"
    assert [use.name for use in compare(code, code, L + "lib.a().b().a()").uses] == [
        "lib",
        "lib.a",
        "lib.b",
        "lib.a",
    ]


def test_an_option_is_still_judged_after_many_long_calls(found):
    slow = "for (const item of [%s]) for (const other of [%s]) step(item, other);" % (("1," * 70,) * 2)
    old, new = (
        f("a, options", body + slow, "function step() {}")
        for body in ("", "if (options.old) throw new Error('No');")
    )
    calls = "".join(f"lib.f('{number}', {{}})\n" for number in range(20))
    assert found(old, new, L + calls + "lib.f('x', { old: true })") == "breaks signature-changed 22"


def test_a_require_that_is_not_nodes_own_is_a_gap(compare):
    assert compare(FUNCTION, FUNCTION, "require('lib', 'alias')").gaps


def test_the_props_of_a_component_are_its_options(found):
    old, new = (f"exports.Box = ({{ {prop} }}) => {prop}" for prop in ("wide", "size"))
    client = {"a.jsx": "import { Box } from 'lib'\nconst a = <Box\n wide />\na.displayName = Box.displayName"}
    assert found(old + "\nexports.Box.displayName = 'Box'", new, client) == "review parameter-removed 3"


@pytest.mark.parametrize(
    ("code", "lacking", "having"),
    [("using a = b()", "22", "24"), ("/(?i:a)/", "22", "24"), ("/a/gv", "18", "20"), ("import a from './a.json' with { type: 'json' }", "20.5", "20.10"),
     ("class A { static {} }", "14", "18"), ("class A { #a; b(c) { return #a in c } }", "14", "18"), ("/a/d", "14", "16"), ("a ||= 1", "14", "16"),
     ("require('node:fs')", "14.10", "14"), ("class A { #a() {} }", "14.2", "14"), ("a?.b", "12", "14"), ("a ?? b", "12", "14"), ("1_000", "10", "12"),
     ("class A { a = 1 }", "10", "12"), ("1n", "8", "10"), ("try {} catch {}", "8", "10"), ("async () => { for await (a of b); }", "8", "10"),
     ("({ ...a })", "6", "8"), ("async () => 1", "6", "8")],
)  # fmt: skip
def test_syntax_that_the_projects_node_lacks(compare, code, lacking, having):
    def is_found(old, new, runtime, client="require('lib')"):
        found = compare(old, new, client, runtime=f">={runtime}").observations
        return "javascript.newer-node" in [one.rule for one in found]

    assert is_found("", code, lacking)
    assert not is_found("", code, having)
    assert not is_found(code, f"{code};", lacking)
    assert not is_found("", {"index.js": f"// {code}", "unloaded.js": code}, lacking)
    assert not is_found("", code, lacking, {"a.jsx": "import 'lib'"})


@pytest.mark.parametrize(("line", "is_found"), [("a ??= b", True), ("// a ??= b", False), ("use('a ??= b')", False)])  # fmt: skip
def test_new_syntax_in_a_file_that_is_too_large_to_parse(compare, line, is_found):
    code = f"/* {'x' * 160_000} */\n" + f"{line}\n" * 3
    found = compare("", code, "require('lib')", runtime=">=14").observations
    assert [one.source for one in found] == ["lib 2.0.0: index.js:2"] * is_found
