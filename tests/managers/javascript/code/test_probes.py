"""Changes of behaviour that hide behind some feature of the language. None may be called identical.

`«a|b»` stands for `a` in the old version and `b` in the new. A row is the package, or it and its client.
"""

# ruff: noqa: E501  (a row of a table reads best on one line)

import json
import re

import pytest

CALL = "require('lib').f(input)"
ESM = {"package.json": {"type": "module"}}
IMPORT = {"a.mjs": "import { f } from 'lib'\nf(input)"}
MAKES = "class A { run() { return «1|2» } }\nexports.f = () => new A()"
PROBES = {
    # Methods that no code names.
    "handed to the runtime": "class A { write() { return «1|2» } }\nexports.f = () => new console.Console(new A())",
    "handed to a built-in module": "class A { write() { return «1|2» } }\nexports.f = (s) => require('stream').pipeline(s, new A())",
    "handed to the caller's object": "class A { write() { return «1|2» } }\nexports.f = (s) => s.pipe(new A())",
    "a proxy's handler": "class H { get() { return «1|2» } }\nexports.f = (o) => new Proxy(o, new H())",
    "Reflect.get": "class A { run() { return «1|2» } }\nexports.f = (name) => Reflect.get(new A(), name)()",
    "an array-like": "class A { get length() { return «1|2» } }\nexports.f = () => Array.from(new A())",
    "an error's message": "class A { get message() { return «1|2» } }\nexports.f = () => { throw new A() }",
    "a computed getter": "class A { get size() { return «1|2» } }\nexports.f = (key) => new A()[key]",
    "a computed pattern": "class A { run() { return «1|2» } }\nexports.f = (key) => { const { [key]: m } = new A(); return m() }",
    "a computed name that looks like an index": "class A { run() { return «1|2» } }\nexports.f = (k) => new A()[k]()",
    "a loop over a prototype": "function A() {}\nA.prototype.run = () => «1|2»\nexports.f = () => { const a = new A(); for (const x in a) use(a[x]) }",
    "a computed name in another file": (MAKES, {"a.js": "require('./b')(require('lib').f())", "b.js": "module.exports = (o) => o[name]()"}),
    "a result in a callback": ("class A { run() { return «1|2» } }\nexports.f = (cb) => cb(new A())", "require('lib').f(require('other'))"),
    "a result that is thrown": ("class A { run() { return «1|2» } }\nexports.f = () => { throw new A() }", "try { require('lib').f() } catch (e) { render(e) }"),
    "a result on an argument": ("class A { run() { return «1|2» } }\nexports.f = (req) => { req.a = new A() }", {"a.js": "require('lib').f(req)", "v.pug": "p= req.a.run()"}),
    "a global that it sets": ("class A { run() { return «1|2» } }\nglobalThis.a = new A()", {"a.js": "require('lib')", "v.pug": "p= a.run()"}),
    "a subclass that another package takes": ("class A { run() { return «1|2» } }\nexports.A = A", "class B extends require('lib').A {}\nrequire('other')(B)"),
    "a setter": "class A { set x(v) { use(«1|2») } }\nexports.f = (o) => Object.assign(new A(), o)",
    "a method that comes": "class A { «|write() {}» }\nexports.f = (s) => s.pipe(new A())",
    "a static member by this": "class A { static make() { return new this().constructor.size } static get size() { return «1|2» } }\nexports.f = () => A.make()",
    "a function's member by an alias": "function g() {}\ng.size = «1|2»\nfunction h(x) { return x.size }\nexports.f = () => h(g)",
    "a function's member by its instance": "function A() {}\nA.size = «1|2»\nexports.f = () => new A().constructor.size",
    "a function's own members": ("function f() {}\nf.size = «1|2»\nexports.make = () => f", "require('lib').make().size"),
    "new.target": "class A { constructor() { use(new.target.size) } static size = «1|2» }\nexports.f = () => new A()",
    "a static of the base": "class B { static size() { return «1|2» } }\nclass A extends B {}\nexports.f = () => A.size()",
    # Names and text that code can read.
    "a class's name": "class «A|B» extends Error { constructor() { super(); this.name = this.constructor.name } }\nexports.f = () => new «A|B»()",
    "a class's name, read by the repo": ("class «A|B» {}\nexports.f = () => new «A|B»()", "require('lib').f().constructor.name"),
    "a function's name": "function «a|b»() {}\nexports.f = () => «a|b».name",
    "a function's text": "function g() { /* «a|b» */ }\nexports.f = () => g.toString()",
    "a raw template": "exports.f = () => String.raw`«\\'|'»`",
    "a local name in eval": "exports.f = (code) => { const «a|b» = 1; return eval(code) }",
    "a local name in with": "exports.f = (o) => { var «a|b» = 1; with (o) { return «a|b» } }",
    "an arrow that is constructed": ("exports.F = «function () {}|() => {}»", "new (require('lib').F)()"),
    "an arrow that it constructs": "const G = «function () {}|() => {}»\nexports.f = () => new G()",
    "a method that it constructs": "const o = { «G: function () {}|G() {}» }\nexports.f = () => new o.G()",
    "a constant that is assigned": "«let|const» n = 0\nexports.f = () => n++",
    "a local constant that is assigned": "exports.f = () => { «let|const» n = 0; n++; return n }",
    "a variable that is read early": "exports.f = () => { use(n); «var|let» n = 0 }",
    "a function that is called early": "const a = g()\n«function g() {}|const g = () => {}»\nexports.f = () => a",
    "a call without its owner": "const o = { g() { return this } }\nexports.f = () => «o.g|(0, o.g)»()",
    "an optional chain in brackets": "exports.f = (a) => «a?.b.c|(a?.b).c»",
    "a loop's parts": "exports.f = (a) => { for («a();;|;;a()») break }",
    "a var in a nested loop block": "exports.f = () => { for (const a of b) { if (a) { «var|let» c = a; later(() => c) } } }",
    "a shorthand __proto__": "exports.f = (__proto__) => ({ «__proto__|__proto__: __proto__» })",
    "an octal number": "exports.f = () => «010|10»",
    "a dangling else": "exports.f = (a, b) => { if (a) «{ if (b) x() } else y()|{ if (b) x(); else y() }» }",
    "a return before a line break": "exports.f = () => { return« |\n»1 }",
    # The top level.
    "a frozen export": "const o = {}\n«|const u = Object.freeze(o)»\nexports.f = () => o",
    "a delete in a declaration": "const o = { a: 1 }\n«|const u = delete o.a»\nexports.f = () => o",
    "a decrement in a declaration": "let n = 1\n«|const u = n--»\nexports.f = () => n",
    "a read that throws": "«|const u = window.document»\nexports.f = () => 1",
    "a pattern that throws": "«|const { a } = missing»\nexports.f = () => 1",
    "a base class that is missing": "«|class U extends HTMLElement {}»\nexports.f = () => 1",
    "a bad pattern": "«|const u = new RegExp('(')»\nexports.f = () => 1",
    "a getter that runs": "const o = { get a() { patch(«1|2») } }\nconst u = [o.a]\nexports.f = () => 1",
    "a default in a pattern": "const { u = patch(«1|2») } = {}\nexports.f = () => 1",
    "an import of a name that is missing": (ESM | {"index.js": "import { «a|b» } from 'other'\nexport const f = () => 1"}, IMPORT),
    "the order of two packages": "«require('a'); require('b')|require('b'); require('a')»\nexports.f = () => 1",
    "a package before an effect": "«require('a'); patch()|patch(); require('a')»\nexports.f = () => 1",
    "a built-in module that is new": "«|require('node:sqlite')»\nexports.f = () => 1",
    "a path of another package": "require('a/«b|c»')\nexports.f = () => 1",
    "a member set on another package": "const a = require('a')\na.size = «1|2»\nexports.f = () => 1",
    "a member set on a built-in's prototype": "const p = String.prototype\np.trim = () => «1|2»\nexports.f = () => 1",
    "a variable that is set later": "let a = 1\nconst b = a\na = «2|3»\nexports.f = () => a + b",
    "a copy that is taken earlier": "let a = 1\n«const b = a + 0; bump()|bump(); const b = a + 0»\nfunction bump() { a++ }\nexports.f = () => b",
    "a member that is cleared": "exports.size = 1\n«|exports.size = undefined»\nexports.f = () => exports.size",
    "one object or two": "const a = {}, b = {}\nexports.f = () => [a, «a|b»]",
    "one object or two, in two functions": "const a = [], b = []\nconst g = () => a.push(1), h = () => «a|b».length\nexports.f = () => g() + h()",
    "an export that another use changes": ("let n = 1\nexports.set = () => { n = «2|3» }\nexports.f = () => n", "const l = require('lib')\nl[name]()\nl.f()"),
    "the mark of an ES module": ("«|exports.__esModule = true»\nexports.f = () => 1", {"a.ts": "import lib from 'lib'\nlib.f()", "tsconfig.json": {}}),
    "exports that are no longer the module's": "«|module.»exports = { f: () => 1 }",
    "a top-level this": (("'use strict'\nconst root = this\nexports.f = () => root", ESM | {"index.js": "const root = this\nexport const f = () => root"}), IMPORT),
    "a test for require": (("'use strict'\nexports.f = () => typeof require", ESM | {"index.js": "export const f = () => typeof require"}), IMPORT),
    "an export that can be replaced": (("'use strict'\nexports.f = () => 1", ESM | {"index.js": "export const f = () => 1"}), "const l = require('lib')\nl.f = other"),
    # Files.
    "a worker by its path": {"index.js": "exports.f = () => new Worker('./node_modules/lib/w.js')", "w.js": "go(«1|2»)"},
    "a worker by its URL": (ESM | {"index.js": "export const f = () => new Worker(new URL('./w.js', import.meta.url))", "w.js": "go(«1|2»)"}, IMPORT),
    "a template in Markdown": {"index.js": "exports.f = () => read(__dirname + '/t/page.md')", "t/page.md": "«1|2»"},
    "a script under test": {"index.js": "exports.f = (name) => require('./test/' + name)", "test/a.js": "go(«1|2»)"},
    "a dotfile": {"index.js": "exports.f = () => read(__dirname + '/.defaults')", ".defaults": "«1|2»"},
    "declarations that it reads": {"index.js": "exports.f = () => read(__dirname + '/lib.d.ts')", "lib.d.ts": "«1|2»"},
    "its own command": {"package.json": {"bin": {"tool": "cli.js"}}, "index.js": "exports.f = () => spawn('tool')", "cli.js": "go(«1|2»)"},
    "a require made by createRequire": (ESM | {"index.js": "import { createRequire } from 'module'\nconst require = createRequire(import.meta.url)\nexport const f = () => require('./a.cjs')", "a.cjs": "go(«1|2»)"}, IMPORT),
    "a loader of its own": {"index.js": "const load = require\nexports.f = () => load('./a')", "a.js": "go(«1|2»)"},
    "itself by name": {"index.js": "exports.f = () => require('lib/a').g()", "a.js": "exports.g = () => «1|2»"},
    "a bundled dependency": {"index.js": "exports.f = () => require('dep').g()", "node_modules/dep/index.js": "exports.g = () => «1|2»"},
    "a build for another condition": ({"package.json": {"exports": {"development": "./dev.js", "default": "./index.js"}}, "index.js": "exports.f = 1", "dev.js": "exports.f = «1|2»"}, "import { f } from 'lib'\nf()"),
    "a platform's twin": ({"index.js": "exports.f = require('./a')", "a.js": "", "a.native.js": "go(«1|2»)"}, "import { f } from 'lib'\nf()"),
    "a file that browsers lose": ({"package.json": {"browser": {"./«u|a».js": False}}, "index.js": "exports.f = require('./a')", "a.js": "module.exports = 1"}, "import { f } from 'lib'\nf()"),
    "a mapped import for browsers": ({"package.json": {"imports": {"#a": {"browser": "./w.js", "default": "./a.js"}}}, "index.js": "exports.f = require('#a')", "a.js": "", "w.js": "go(«1|2»)"}, "import { f } from 'lib'\nf()"),
    "a bundler's comment": "exports.f = () => import(/* webpackIgnore: «true|false» */ 'other')",
    "the length of JSON": {"index.js": "const d = require('./d.json')\nexports.f = () => d.hasOwnProperty('a')", "d.json": '{"«a|b»": 1}'},
    "a key of JSON that goes": {"index.js": "const d = require('./d.json')\nexports.f = () => d.a", "d.json": '{"«a|b»": null}'},
    # The repo.
    "a sibling's private state": ("const o = { size: «1|2» }\nexports.o = o\nexports.f = () => 1", "const l = require('lib')\nwith (l) { o.size }"),
    "a name that is tested": ("«|exports.g = 1»\nexports.f = 1", "if ('g' in require('lib')) go()"),
    "the names that it has": ("«|exports.g = 1»\nexports.f = 1", "for (const name in require('lib')) go(name)"),
    "an automatic mock": ("exports.f = () => 1\n«exports.g = () => 1|»", "jest.mock('lib')\nconst l = jest.requireMock('lib')\nrequire('lib').f()\nl.g()"),
    "a worker of the repo": ("exports.f = 1\nexports.g = () => «1|2»", "require('lib').f\nnew Worker(`require('lib').g()`, { eval: true })"),
    "a line of shell": ("exports.f = 1\nexports.g = () => «1|2»", {"a.js": "require('lib').f", "package.json": {"scripts": {"a": "node -e \"require('lib').g()\""}}}),
    "a name for another loader": ("exports.f = 1\nexports.g = () => «1|2»", "require('lib').f\nrequire('other')({ driver: 'lib' })"),
    "a bundler's global": ("exports.f = 1\nexports.g = () => «1|2»", {"a.js": "require('lib').f\nL.g()", "webpack.config.js": "new ProvidePlugin({ L: 'lib' })"}),
    "a require under another name": ("exports.f = 1\nexports.g = () => «1|2»", "require('lib').f\nconst load = require\nload('lib').g()"),
}  # fmt: skip


def version(files, side):
    if isinstance(files, tuple):
        files = files[side]
    written = json.dumps({"index.js": files} if isinstance(files, str) else files, ensure_ascii=False)
    return json.loads(re.sub(r"«(.*?)\|(.*?)»", lambda choice: choice[1 + side], written))


@pytest.mark.parametrize("probe", PROBES.values(), ids=PROBES)
def test_a_change_of_behaviour_is_seen(compare, probe):
    files, client = probe if isinstance(probe, tuple) else (probe, CALL)
    result = compare(version(files, 0), version(files, 1), client)
    is_found = result.gaps or result.runs or any(one.certainty != "hint" for one in result.observations)
    assert is_found or {body.status for body in result.bodies} != {"identical"}
