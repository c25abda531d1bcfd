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


def table(version):
    fill = "const db = require('db'), all = {}\nfor (const key in db) all[db[key].short] = key"
    return {"package.json": {"dependencies": {"db": version}}, "index.js": f("key", "return all[key]", fill)}


SERVER = "const req = {}, app = {}\nexports.serve = (handler) => require('http').createServer(handler)\n"
OPTIONAL_NEW = (
    "function A() { if (!(this instanceof A)) return new A() }\nA.prototype.%s = () => {}\nmodule.exports = A"
)
EMITS = "module.exports = new (class extends require('events') { run() { this.emit(%s) } })"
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
    (f("", ""), NAMED, {"a.mjs": "import lib from 'lib'\nlib.f()"}, "breaks name-removed 1"),
    (FUNCTION, "exports.lib = () => {}", L + "\nlib()", "breaks name-removed 1,3"),
    (FUNCTION, "exports.lib = () => {}", L + "\nconst p = promisify(lib)", "breaks name-removed 1,3"),
    ("module.exports = wrap(native)", "exports.g = () => {}", L + "lib.f()", "breaks name-removed 2"),
    (FUNCTION, "exports.a = 1", "try { lib = require('lib') } catch {}\nlib()", "breaks name-removed 1,2"),
    (FUNCTION, DEFAULT, "try { lib = require('lib') } catch {}\nlib()", "breaks module-format 1"),
    ("exports.a = 1", "exports.default = { a: 1 }", L + "lib.a\n" * 4, "breaks module-format 1"),
    ("exports.a = 1", "exports.default = { a: 1 }", L + "lib.a", "breaks module-format 1,2"),
    (DEEP, {"index.js": ""}, "require('lib/lib/x')", "breaks module-removed 1"),
    (DEEP, DEEP | {"package.json": {"exports": "./index.js"}}, "require('lib/lib/x')", "breaks module-removed 1"),
    (DEEP, DEEP | {"package.json": {"exports": {"./lib/*": "./lib/*.js"}}}, "require('lib/lib/x')()", ""),
    (DEEP, {"index.js": ""}, "try { require('lib/lib/x') } catch {}", "info module-removed 1"),
    (DEEP, {"index.js": ""}, "try { require('lib/lib/x') } catch (e) { throw e }", "breaks module-removed 1"),
    (DEEP, {"index.js": ""}, {"a.ts": "import type { X } from 'lib/lib/x'"}, ""),
    ("exports.a = exports.b = 1", "exports.a = 1", L + "lib[key]", "review member-removed 1,2"),
    ("exports.a = 1", "exports.a = exports.b = 1", L + "lib[key]", ""),
    ("exports.a = 1", "exports.default = { a: 1 }", L + "lib[key]", "breaks module-format 1"),
    ("exports.a = 1", "exports.default = { a: 1 }", {f"{name}.js": L + "lib.a" for name in "abcd"}, "breaks module-format 1"),
]  # fmt: skip
CALLS = [
    (FUNCTION, "module.exports = (a) => a", L + "lib()\nnew lib()", "breaks signature-changed 3"),
    (f("a", ""), f("a", "if (typeof a !== 'number') throw new TypeError('a')"), L + "lib.f(x || ' ')\nlib.f(x ?? 0)\nlib.f(x || y)",
     "breaks signature-changed 2"),
    ("exports.on = 1", "Object.defineProperty(exports, 'on', { value: 1 })", L + "lib.on = 2", "breaks signature-changed 2"),
    ("exports.on = 1", "Object.defineProperty(exports, 'on', { value: 1, writable: true })", L + "lib.on = 2", ""),
    (f("a, done", "done(1)"), "exports.f = async (a, known) => keep(known)", L + "lib.f(1, () => {})", "review signature-changed 2"),
    (f("a, done", "done(1)"), "exports.f = async (a, callback) => keep(callback)", L + "lib.f(1, () => {})", ""),
    (f("", ""), f("", "throw new Error('gone')"), L + "lib.f()\nlist.map(lib.f)", "breaks name-removed 2,3"),
    (f("a, b", ""), f("a, b", "if (!['x'].includes(b)) throw new TypeError('b')"), L + "lib.f(1)\nlib.f(1, 'x')\nlib.f(1, y)\nlib.f(...z)",
     "breaks parameter-required 2"),
    (f("a", ""), f("a", "if (typeof a !== 'string') throw new TypeError('a')"), L + "lib.f(1)\nlib.f('a')\nlib.f(x)",
     "breaks signature-changed 2"),
    (FUNCTION, "module.exports = class A {}", L + "lib()\nnew lib()\nlib.call(this)", "breaks signature-changed 2,4"),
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
    (f("cb", "cb('text')"), f("cb", "cb({ text: 1 })"), L + "lib.f((a) => use(a))\nlib.f(() => {})", "review return-changed 2"),
    ("exports.on = true", "module.exports = { get on() { return true } }", L + "lib.on = false\nlib.on", "breaks signature-changed 2"),
    (EMITS % "'data', 1", EMITS % "'data', 1, 2", L + "lib.on('data', (a) => a)\nlib.on('other', g)", "review signature-changed 2"),
    (EMITS % "'ready'", EMITS % "'open'", L + "lib.on('ready', g)", "review signature-changed 2"),
    (OPTIONAL_NEW % "a", OPTIONAL_NEW % "b", L + "lib().a()", "breaks member-removed 2"),
    (SERVER + "req.param = app.param = () => {}", SERVER + "app.param = () => {}", L + "lib.serve((req) => {\n req.param()\n req.mine() })",
     "review member-removed 3"),
    (f("a", "return a ? 1 : null"), f("a", "if (a) return 1"), L + "lib.f(x) === null\nif (lib.f(x)) go()", "review return-changed 2"),
    ("exports.on = true", "", L + "lib.on = false", "review member-removed 2"),
    (f("", ""), "exports.f = require('util').deprecate(() => {}, 'Use g')", L + "lib.f()", "info deprecated 2"),
    ("exports.A = class { run(req, res) {} }", "exports.A = class { run(ctx, req, res) {} }",
     L + "class B extends lib.A {\n run(req, res) {} }", "review override-changed 3"),
    ("module.exports = new (class { set(k, v) { this[k] = v } })", "module.exports = new (class { all = {}; set(k, v) { this.all[k] = v } })",
     L + "function show() { return lib.colour }\nlib.set(key, 1)", "breaks member-removed 2"),
]  # fmt: skip
DEPTH = "const defaults = { depth: %d }"
BEHAVIOUR = [
    (f("{ wait = 5000 } = {}", ""), f("{ wait = 5e3 } = {}", ""), L + "lib.f()", ""),
    (f("o", "o.plain"), f("o", "if (o.plain) warn('The plain option is no longer supported; set style')"),
     L + "lib.f({ plain: true })\nlib.f({ style: 1 })", "review parameter-removed 2"),
    (f("{ size = 1 } = {}", ""), f("{ size = 2 } = {}", ""), L + "lib.f()\nlib.f({ size: 3 })", "review default-changed 2"),
    (f("opts", "opts.mode || 'a'"), f("opts", "opts.mode || 'b'"), L + "lib.f({})", "review default-changed 2"),
    (f("", "defaults.depth", DEPTH % 5), f("", "defaults.depth", DEPTH % 3), L + "lib.f()", "review default-changed 2"),
    (f("", "", DEPTH % 5), f("", "", DEPTH % 3), L + "lib.f()", ""),
    (f("opts", "opts.copy === true"), f("opts", "opts.copy !== false"), L + "lib.f(a)", "review default-changed 2"),
    (f("", "this.opts = { a: 1 }"), f("", "this.opts = {}; this.opts.a = 2"), L + "new lib.f()", "review default-changed 2"),
    (f("", "return run", "function run(opts) { opts.a || 1 }"), f("", "return run", "function run(opts) { opts.a || 2 }"),
     L + "use(lib.f())", "review default-changed 2"),
    (f("o", "return o.loose"), f("o", "return o.strict"), L + "lib.f({\n loose: true })", "review parameter-removed 3"),
    (f("p", "return p"), f("p", "if (/^[.]/.test(p)) throw new Error('must not be relative'); return p"),
     L + "lib.f(path)", "review raise-added 2"),
    (f("p, o", "return p"), f("p, o", "if (o.strict && /a/.test(p)) throw new Error('not in strict mode'); return p"),
     L + "lib.f(path, {})", ""),
    (f("p", "return p"), f("p", "if (typeof p !== 'string') throw new Error('must be text'); return p"), L + "lib.f(path)", ""),
    (f("s", r"return /(\w+)=(.*)/.exec(s)"), f("s", r"return /(\w+)=([^;]*)/.exec(s)"), L + "lib.f(text)", "review code-changed 2"),
    (f("s", r"return /(\w+)=(.*)/.exec(s)"), f("s", r"return /^(\w+?)=(.*)$/.exec(s)"), L + "lib.f(text)", ""),
    (f("s", "return s[0] === '#' ? '' : s"), f("s", "return s"), L + "lib.f(text)", "review code-changed 2"),
    (f("s, o", "return s.replace(/a/g, '')"), f("s, o", "return o ? s.replace(/:/g, '') : s.replace(/a/g, '')"), L + "lib.f(text)", ""),
    (f("s", "return s.replace(/a/g, '')"), f("s", "return s.replace(/a/g, '').replace(/b/g, '')"), L + "lib.f(text)", "review code-changed 2"),
    (table("1.0.0"), table("2.0.0"), L + "lib.f(key)", "review code-changed 2"),
    (f("a, o = { maxItems: 9 }", "", "const defaults = { maxItems: 9 }"), f("a", "return a.length > defaults.maxItems ? {} : a", "const defaults = { maxItems: 9 }"),
     L + "lib.f(list)", "review code-changed 2"),
    (f("p", "isWildcard(p) ? wildcard(p) : p.wildcard"), {"index.js": f("p", "p"), "README.md": "v2 removes wildcard support"},
     L + "lib.f(path)", "review feature-removed 2"),
    ({"index.js": f("s", "return s"), "readme.md": "f('aB');\n//=> 'ab'"}, {"index.js": f("s", "return g(s)"), "readme.md": "f('aB');\n//=> 'a-b'"},
     L + "lib.f(text)", "review return-changed 2"),
]  # fmt: skip


def steps(word, number):
    return "".join(f"text = text.{word}{at}();" for at in range(number))


def wrapper(version, argument):
    return {
        "package.json": {"dependencies": {"helper": version}},
        "index.js": f("a", f"return require('helper')({argument})"),
    }


FAILS = "if (a.x) done(new Error('the key is too short')); if (a.y) done(new Error('%s')); done()"
SCAN = "const at = text.charAt(place); %s return text"
REDESIGNS = [
    (f("a, done", "done()"), f("a, done", FAILS % "unsigned tokens are refused"), L + "lib.f(a, b)", "review raise-added 2"),
    (f("a, done", "done()"), f("a, done", FAILS % "expected a plain string"), L + "lib.f(a, b)", ""),
    (f("text", steps("kept", 90) + steps("old", 12)), f("text", steps("kept", 90) + steps("new", 60)), L + "lib.f(a)", "review rewritten 2"),
    (f("text", steps("kept", 90)), f("text", steps("kept", 90) + steps("new", 60)), L + "lib.f(a)", ""),
    (f("text", steps("old", 20)), f("text", steps("new", 20)), L + "\nuse(lib.f)", "review rewritten 3"),
    (f("text", steps("old", 20)).replace(".f", ".build"), f("text", steps("new", 20)).replace(".f", ".build"), L + "use(lib)\ntool.build(a)", "review rewritten 3"),
    (*(f("", f"return {{ run(text) {{ {steps(word, 20)} }} }}") for word in ("old", "new")),
     L + "const a = lib.f()\na.run(x)\nconst b = lib.f()\n\nb.run(x)", "review rewritten 2,3,4,6"),
    (f("text", steps("old", 20), "exports.g = () => {}"), f("text", steps("new", 20)), L + "lib.f(a)\nlib.g()", "breaks name-removed 3; info rewritten 2"),
    (f("text", SCAN % ""), f("text", SCAN % steps("new", 20)), L + "lib.f(a)", "review rewritten 2"),
    (wrapper("^1", "a"), wrapper("^2", "a"), L + "lib.f(a)", "review code-changed 2"),
    (wrapper("^1", ""), wrapper("^2", ""), L + "lib.f(a)", ""),
    (f("path, cb", "cb()"), f("path", "return Promise.resolve()"), L + "\nwrap(lib.f)", "review signature-changed 3"),
    (f("a, indent", "return indent + a"), f("a, options", "return options.indent + a"), L + "lib.f(a, b)\nlib.f(a)", "review signature-changed 2"),
    (f("a, indent", "return indent + a"), f("a, options", "return (typeof options === 'string' ? options : options.indent) + a"), L + "lib.f(a, b)", ""),
    (f("a", "return { name: a, size: 1 }"), f("a", "return { title: a, size: 1 }"), L + "use(lib.f(a))\nlib.f(a).size", "review return-changed 2"),
    (f("a", "return { name: a }"), f("a", "return { name: a, size: 1 }"), L + "use(lib.f(a))", ""),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "client", "expected"), LOADING + CALLS + BEHAVIOUR + REDESIGNS)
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


def test_comments_and_formatting_are_no_change(compare):
    old = "exports.f = function (a) { var b = 'x'; return a + b }\nexports.g = () => 1"
    new = 'exports.f = function(a) {\n  // why\n  const b = "x"\n  return a + b;\n}\nexports.g = () => 2'
    result = compare(old, new, L + "lib.f(1)\nlib.g()")
    assert [(use.name, use.changed) for use in result.uses[1:]] == [("lib.f", False), ("lib.g", True)]
    assert result.harmless


@pytest.mark.parametrize(
    ("kept", "harmless"), [("return first(text) + second(text)", True), ("return text", False)]
)
def test_code_that_is_replaced_by_mostly_new_code_is_not_cleared(compare, kept, harmless):
    steps = "".join(f"text = text.step{number}();" for number in range(40))
    old = "exports.f = (text) => { return first(text) + second(text) }"
    assert (
        compare(old, f"exports.f = (text) => {{ {steps} {kept} }}", L + "lib.f(input)").harmless is harmless
    )


@pytest.mark.parametrize("client", ["require('lib')", "import 'lib'"])
def test_a_module_that_is_loaded_for_its_effects_is_compared_whole(compare, client):
    assert compare("patch(1)", "patch( 1 ); // why", client).harmless
    assert not compare("patch(1)", "patch(2)", client).harmless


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


@pytest.mark.parametrize(("target", "expected"), [("1.1.0", ""), ("2.0.0", "review raise-added 2")])
def test_refusing_invalid_input_is_a_fix_within_a_major(found, target, expected):
    new = f("a", "if (/x/.test(a)) throw new Error('Invalid address given')")
    assert found(f("a", ""), new, L + "lib.f(a)", target=target) == expected


STUB = "exports.load = () => {}\nexports.old = () => { throw new Error('Use lib.load instead') }"
TWINS = "exports.load = exports.old = () => {}"
PARTS = {"index.js": "exports.x = require('./x')", "x.js": FUNCTION}
JOINED = "exports.x = (b) => b"
CLASS = "class Box {}\n%s = Box"
MOVED = {"index.js": "", "dist/x.js": FUNCTION}


@pytest.mark.parametrize(
    ("old", "new", "client", "fixed"),
    [
        (TWINS, STUB, "é(require('lib').old())", "é(require('lib').load())"),
        (
            TWINS,
            "exports.load = () => {}",
            "const { old } = require('lib')",
            "const { load: old } = require('lib')",
        ),
        (TWINS, "exports.load = () => {}", "import { old } from 'lib'", "import { load as old } from 'lib'"),
        (
            TWINS,
            "exports.load = () => {}",
            "import { old as o } from 'lib'",
            "import { load as o } from 'lib'",
        ),
        ("exports.old = () => 1", "exports.older = () => 2", "require('lib').old()", "require('lib').old()"),
        (PARTS, JOINED, "const a = require('lib/x'); a()", "const a = require('lib').x; a()"),
        (f("", ""), NAMED, "import a from 'lib'; a.f()", "import * as a from 'lib'; a.f()"),
        (f("", ""), NAMED, "import a from 'lib'; a.f = g", "import a from 'lib'; a.f = g"),
        (f("", ""), NAMED, "import a from 'lib'; a.f(); use(a)", "import a from 'lib'; a.f(); use(a)"),
        (PARTS, JOINED, "import a from 'lib/x'; a()", "import { x as a } from 'lib'; a()"),
        (PARTS | {"index.js": ""}, JOINED, "require('lib/x')()", "require('lib/x')()"),
        (FUNCTION, DEFAULT, 'const a = require("lib"); a(1)', 'const a = require("lib").default; a(1)'),
        (
            CLASS % "module.exports",
            CLASS % "exports.Box",
            "let A = require('lib'); new A",
            "let A = require('lib').Box; new A",
        ),
        (
            CLASS % "module.exports",
            NAMED | {"index.js": "export class Box {}"},
            "import Box from 'lib'",
            "import { Box } from 'lib'",
        ),
        (
            "module.exports = function run(cb) { cb() }",
            "exports.run = async () => {}",
            "require('lib')(() => {})",
            "require('lib')(() => {})",
        ),
        (DEEP, MOVED, "require('lib/lib/x')()", "require('lib/dist/x.js')()"),
        (DEEP, MOVED | {"dist/x.js": "exports.x = 1"}, "require('lib/lib/x')()", "require('lib/lib/x')()"),
    ],
)
def test_an_edit_is_given_only_where_it_is_proven(compare, old, new, client, fixed):
    (finding,) = compare(old, new, client).findings
    for edit in sorted(finding.edits, reverse=True):
        assert client[edit.column :].startswith(edit.old)
        client = client[: edit.column] + edit.new + client[edit.column + len(edit.old) :]
    assert client == fixed


@pytest.mark.parametrize(("version", "harmless"), [("^1.5.0", True), ("^2.0.0", False)])
def test_a_plug_in_is_not_cleared_when_the_package_behind_it_moves_a_major(compare, version, harmless):
    old, new = (
        {
            "package.json": {"dependencies": {"core": one}},
            "index.js": "module.exports = () => require('core')()",
        }
        for one in ("^1.0.0", version)
    )
    assert compare(old, new, "host.use(require('lib'))").harmless is harmless


@pytest.mark.parametrize(("client", "harmless"), [("lib.f(a)", True), ("lib.f(a, { deep: true })", False)])
def test_an_option_that_now_goes_to_another_package_is_not_cleared(compare, client, harmless):
    old, new = (f("a, o", f"return require('{core}')(a, o)") for core in ("slow", "quick"))
    assert compare(old, new, L + client).harmless is harmless


@pytest.mark.parametrize(("key", "harmless"), [("code", True), ("status", False)])
def test_a_member_that_no_seen_result_has_is_not_cleared(compare, key, harmless):
    old, new = (f("a", f"return a ? made : {{ {one}: 0 }}") for one in ("code", key))
    assert compare(old, new, L + "use(lib.f(a).code)").harmless is harmless


def test_a_moved_file_is_sought_at_the_top_first(compare):
    new = {"index.js": "", "x.js": FUNCTION, "other/x.js": FUNCTION}
    (finding,) = compare(DEEP, new, "require('lib/lib/x')()").findings
    assert finding.fix == "Load `lib/x.js` instead."


def test_the_props_of_a_component_are_its_options(found):
    old, new = (f"exports.Box = ({{ {prop} }}) => {prop}" for prop in ("wide", "size"))
    client = {"a.jsx": "import { Box } from 'lib'\nconst a = <Box\n wide />\na.displayName = Box.displayName"}
    assert found(old + "\nexports.Box.displayName = 'Box'", new, client) == "review parameter-removed 3"
