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
TS = {
    "a.ts": "import { f } from 'lib'\nf(input)",
    "tsconfig.json": {"compilerOptions": {"skipLibCheck": True}},
}


def declared(types):
    return {"index.js": "exports.f = () => 1", "index.d.ts": types}, TS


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
    # What frameworks and loaders read.
    "a mixin": "class A {}\nconst m = { run() { return «1|2» } }\nObject.assign(A.prototype, m)\nexports.f = () => new A()",
    "a nested member of a literal": "const o = { a: {} }\nconst p = { q: o.a }\np.q.size = «1|2»\nexports.f = () => o",
    "a spread copy's nested member": "const o = { a: {} }\nconst p = { ...o }\np.a.size = «1|2»\nexports.f = () => o.a",
    "a custom promisify": ("function f() {}\nf[Symbol.for('nodejs.util.promisify.custom')] = () => «1|2»\nexports.f = f", "promisify(require('lib').f)()"),
    "default props": ("function C() {}\nC.defaultProps = { a: «1|2» }\nexports.C = C", {"a.jsx": "import { C } from 'lib'\nconst a = <C />"}),
    "a base's static that the repo inherits": ("function C() {}\nC.size = «1|2»\nexports.C = C", "class D extends require('lib').C {}\nuse(D.size)"),
    "a constructor's static through the repo's instance": ("function C() {}\nC.size = «1|2»\nexports.C = C", "const { C } = require('lib')\nuse(new C().constructor.size)"),
    "a thenable module": ("exports.f = 1\n«|exports.then = (done) => done(2)»", "import('lib').then((l) => l.f)"),
    "an export that Node's lexer cannot see": ("«exports.f = g|const e = exports; e.f = g»\nfunction g() {}", IMPORT),
    "a top-level await": (ESM | {"index.js": "«|await 0»\nexport const f = () => 1"}, IMPORT),
    "an ending that is left out": (ESM | {"index.js": "import { g } from './a«.js|»'\nexport const f = () => g()", "a.js": "export const g = () => 1"}, IMPORT),
    "a name that its own file lacks": (ESM | {"index.js": "import { g«|, h» } from './a.js'\nexport const f = () => g()", "a.js": "export const g = () => 1"}, IMPORT),
    "a require in an ES module": ({"package.json": {"exports": {"import": "./i.mjs"}}, "i.mjs": "«import a from 'fs'|const a = require('fs')»\nexport const f = () => a"}, IMPORT),
    "a type from another file": ({"index.js": "exports.f = () => 1", "index.d.ts": "export function f(a: import('./a').A): void", "a.d.ts": "export type A = «1|2»"}, TS),
    "an export that is now only a type": declared("declare function f(a: any): void\nexport «|type »{ f }"),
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
    "a name that only the target has": ("exports.f = 1\n«|exports.g = () => 1»", "require('lib').g()"),
    "an import that only the target has": (ESM | {"index.js": "export const f = 1\n«|export const g = () => 1»"}, {"a.mjs": "import { g } from 'lib'\ng()"}),
    "a method that only the target has": ("class A { «|g() {}» }\nexports.f = () => new A()", "require('lib').f().g()"),
    "a sibling's private state": ("const o = { size: «1|2» }\nexports.o = o\nexports.f = () => 1", "const l = require('lib')\nwith (l) { o.size }"),
    "a name that is tested": ("«|exports.g = 1»\nexports.f = 1", "if ('g' in require('lib')) go()"),
    "the names that it has": ("«|exports.g = 1»\nexports.f = 1", "for (const name in require('lib')) go(name)"),
    "an automatic mock": ("exports.f = () => 1\n«exports.g = () => 1|»", "jest.mock('lib')\nconst l = jest.requireMock('lib')\nrequire('lib').f()\nl.g()"),
    "a worker of the repo": ("exports.f = 1\nexports.g = () => «1|2»", "require('lib').f\nnew Worker(`require('lib').g()`, { eval: true })"),
    "a line of shell": ("exports.f = 1\nexports.g = () => «1|2»", {"a.js": "require('lib').f", "package.json": {"scripts": {"a": "node -e \"require('lib').g()\""}}}),
    "a name for another loader": ("exports.f = 1\nexports.g = () => «1|2»", "require('lib').f\nrequire('other')({ driver: 'lib' })"),
    "a bundler's global": ("exports.f = 1\nexports.g = () => «1|2»", {"a.js": "require('lib').f\nL.g()", "webpack.config.js": "new ProvidePlugin({ L: 'lib' })"}),
    "a require under another name": ("exports.f = 1\nexports.g = () => «1|2»", "require('lib').f\nconst load = require\nload('lib').g()"),
    # Classes, aliases, scopes, grammar and types.
    "a field's order": "class A { «a = 1; b = this.a|b = this.a; a = 1» }\nexports.f = () => new A()",
    "the order of keys": "const o = { «a: 1, b: 2|b: 2, a: 1» }\nexports.f = () => Object.keys(o)",
    "a key that comes": "const o = { a: 1«|, b: 2» }\nexports.f = (k) => k in o",
    "a member that comes": "const o = {}\n«|o.b = undefined»\nexports.f = () => Object.keys(o)",
    "a getter or a method": "class A { «get |»size() { return 1 } }\nexports.f = () => new A()",
    "a getter and its setter": "class A { get x() { return 1 } set x(v) { use(«1|2») } }\nexports.f = () => new A()",
    "a method that turns static": "class A { «|static »m() {} }\nexports.f = () => new A()",
    "a static and an instance method of one name": "class A { m() {} static m() { return «1|2» } }\nexports.f = () => new A().constructor.m()",
    "a method that turns enumerable": ("'use strict'\nclass A { «m() {}|» }\n«|A.prototype.m = function () {}»\nexports.f = () => new A()", CALL),
    "a class or a function": ("'use strict'\n«function A() {}|class A {}»\nexports.f = () => A.call({})", CALL),
    "a private method": "class A { #m() { return «1|2» } constructor() { this.#m() } }\nexports.f = () => new A()",
    "a base class that changes": "class B {}\nclass C {}\nclass A extends «B|C» {}\nexports.f = () => new A() instanceof B",
    "a class's decorator": "function d() { patch(«1|2») }\n@d class U {}\nexports.f = () => 1",
    "an export's decorator": (ESM | {"index.js": "function d() { patch(«1|2») }\n@d export class U {}\nexport const f = () => 1"}, IMPORT),
    "a member's decorator": "function d() { patch(«1|2») }\nclass U { @d m() {} }\nexports.f = () => 1",
    "a static block": "class U { static { patch(«1|2») } }\nexports.f = () => 1",
    "a computed key that runs": "const u = { [patch(«1|2»)]() {} }\nexports.f = () => 1",
    "a computed method name that runs": "class U { [patch(«1|2»)]() {} }\nexports.f = () => 1",
    "a tagged template at the top": "const u = css`«a|b»`\nexports.f = () => 1",
    "a spread that iterates": "function* g() { patch(«1|2») }\nconst it = g()\nconst u = [...it]\nexports.f = () => 1",
    "a shadowed pure name": "function Symbol() { patch(«1|2») }\nconst u = Symbol()\nexports.f = () => 1",
    "a pure-looking name": "const u = «|register»Array(1)\nexports.f = () => 1",
    "a read of a missing member": "const o = {}\n«|const u = o.a.b»\nexports.f = () => 1",
    "a read from another package": "«|const u = require('fs').promises.glob.name»\nexports.f = () => 1",
    "a descriptor": "Object.defineProperty(exports, 'f', { value: 1, writable: «true|false» })",
    "a getter that is not enumerable": ("const a = 1\nObject.defineProperty(exports, 'f', { enumerable: «true|false», get: () => a })", "use({ ...require('lib') })"),
    "a live binding": ("let n = 0\nexports.f = () => n++\n«exports.n = n|Object.defineProperty(exports, 'n', { get: () => n })»", "const l = require('lib')\nl.f()\nuse(l.n)"),
    "a copy or the original": "let a = 1\nconst b = a\nconst g = () => { a = 2 }\nexports.f = () => { g(); return «a|b» }",
    "a member that is copied": "const o = { a: 1 }\nconst b = o.a\nexports.f = () => { o.a = 2; return «o.a|b» }",
    "a method taken from its owner": "const o = { g() { return this } }\nconst g = o.g\nexports.f = () => «o.g|g»()",
    "a method taken from another package's": "const c = require('c')\nconst { log } = c.logger\nexports.f = () => «c.logger.log|log»()",
    "another package's default": (ESM | {"index.js": "import «a|* as a» from 'other'\nexport const f = () => a"}, IMPORT),
    "a default or the module": "const a = require('other')«|.default»\nexports.f = () => a()",
    "interop that comes": "const a = «require('other')|_interopDefault(require('other'))»\nexports.f = () => a()",
    "a require that turns lazy": "«const a = require('./a')|»\nexports.f = () => «a|require('./a')».g()",
    "the order of two stars": {"index.js": "__exportStar(require('./«a|b»'), exports)\n__exportStar(require('./«b|a»'), exports)", "a.js": "exports.f = () => 1", "b.js": "exports.f = () => 2"},
    "a star from another package": (ESM | {"index.js": "export * from 'a'\nexport * from '«b|c»'"}, IMPORT),
    "a function declared twice": "function g() { return 1 }\nfunction g() { return «2|3» }\nexports.f = () => g()",
    "a function in a block": "if (x) { function g() { return «1|2» } }\nexports.f = () => g()",
    "a return at the top": "«|return»\nexports.f = () => 1",
    "a throw before the exports": "«if (x) return\nexports.f = () => 1|exports.f = () => 1\nif (x) return»",
    "a ring of imports": {"index.js": "«exports.f = () => 1\nrequire('./a')|require('./a')\nexports.f = () => 1»", "a.js": "require('./index').f()"},
    "a label": "exports.f = () => { a: for (;;) { b: for (;;) { break «a|b» } } }",
    "a default that sees the outside": "const k = «1|2»\nexports.f = (a = k) => { var k; return a }",
    "a catch variable": "const e = «1|2»\nexports.f = () => { try {} catch (e) {} return e }",
    "a class's inner name": "const B = «1|2»\nexports.f = () => [class B {}, B]",
    "a function in a strict block": "'use strict'\nconst g = «1|2»\nexports.f = () => { { function g() {} } return g }",
    "a local class's name": "exports.f = () => { class «A|B» {} return new «A|B»() }",
    "a local arrow that is constructed": "exports.f = () => { const G = «function () {}|() => {}»; return new G() }",
    "a local require": "exports.f = (require) => { const a = 1; return require('./«a|b»') }",
    "an escape": "exports.f = () => '\\\\«u0041|u0042»'",
    "a template's line": "exports.f = () => `a«\n| »b`",
    "a string or a directive": "exports.f = function () { «'use strict'|('use strict')»; return this }",
    "a string that is a statement in eval": "exports.f = () => { '«ngInject|»'; return 1 }",
    "a comma or an argument": "exports.f = () => g(«(1, 2)|1, 2»)",
    "new without brackets": "exports.f = () => «new A().b|new A.b()»",
    "a hole at the end": "exports.f = () => [1,«|,»]",
    "an empty loop body": "exports.f = () => { while (a())«;|» b() }",
    "a case that falls through": "exports.f = (a) => { switch (a) { case 1: «b(); case 2:|case 2: b();» } }",
    "an object or a block": "exports.f = () => «({ a: 1 })|{ a: 1 }»",
    "a yield with a star": "exports.f = function* () { yield«|*» a }",
    "an async method": "class A { static «|async »m() {} }\nexports.f = () => A.m()",
    "a static async generator": "class A { static async «|*»m() {} }\nexports.f = () => A.m()",
    "a large number": "exports.f = () => «1e21|1e22»",
    "a JSON array": {"index.js": "exports.f = () => require('./d.json')[0]", "d.json": "[«1|2»]"},
    "a JSON that is changed in place": {"index.js": "const d = require('./d.json')\nd.a = «1|2»\nexports.f = () => d.a", "d.json": '{"a": 0}'},
    "a stylesheet": ({"index.js": "require('./a.css')\nexports.f = () => 1", "a.css": "a { top: «1|2» }"}, CALL),
    "a file with another ending": {"index.js": "exports.f = require('./a.es6')", "a.es6": "module.exports = «1|2»"},
    "a nested type": {"index.js": "exports.f = require('./d/a.js')", "d/a.js": "module.exports = 1", "d/package.json": '{"type": "«commonjs|module»"}'},
    "a path from the stack": {"index.js": "exports.f = () => require('pkg-dir').sync(module.filename) + '/d.txt'", "d.txt": "«1|2»"},
    "types that go": (({"index.js": "exports.f = () => 1", "index.d.ts": "export function f(a: any): void"}, "exports.f = () => 1"), TS),
    "types for a newer compiler": ({"package.json": {"typesVersions": {"<5": {"*": ["old/*"]}}}, "index.js": "exports.f = () => 1", "index.d.ts": "export function f(a: any): void", "old/index.d.ts": "export function f(a: «1|2»): void"}, TS),
    "an interface that merges": declared("interface O { a: 1 }\ninterface O { b: «1|2» }\nexport function f(a: O): void"),
    "a type's members that nothing names": declared("interface O { a: 1; m(): «1|2» }\nexport function f(a: any): O"),
    "an augmented module": declared("export function f(a: any): void\ndeclare module 'other' { interface A { b: «1|2» } }"),
    "a referenced library": declared("/// <reference lib=\"«es2020|dom»\" />\nexport function f(a: any): void"),
    "a const enum": declared("declare const enum E { a = «1|2» }\nexport function f(a: E): void"),
    "an unrelated declaration that fails": (declared("export function f(a: any): void\n«|import { A } from 'missing'\nexport declare const u: A»")[0], TS | {"tsconfig.json": {}}),
    "an import that only a type uses": (("patch(«1|2»)\nexports.A = 1"), {"a.ts": "import { A } from 'lib'\nlet a: A", "tsconfig.json": {"compilerOptions": {"verbatimModuleSyntax": True}}}),
    "a decorator's metadata": ({"index.js": "exports.A = class A { m() { return «1|2» } }", "index.d.ts": "export class A {}"}, {"a.ts": "import { A } from 'lib'\n@Injectable()\nclass B { constructor(a: A) {} }", "tsconfig.json": {"compilerOptions": {"emitDecoratorMetadata": True}}}),
    "the runtime of JSX": ({"index.js": "exports.f = 1\nexports.createElement = () => «1|2»"}, {"a.jsx": "import React from 'lib'\nReact.f\nconst a = <b />"}),
    "the automatic runtime of JSX": ({"index.js": "exports.f = 1", "jsx-runtime.js": "exports.jsx = () => «1|2»"}, {"a.tsx": "import { f } from 'lib'\nconst a = <b>{f}</b>"}),
    "a global that a script reads": ("globalThis.L = module.exports\nexports.g = () => «1|2»", {"a.js": "require('lib')\nL.g()"}),
    "a pragma": ("exports.f = 1\nexports.h = () => «1|2»", {"a.jsx": "/** @jsx h */\nimport { f, h } from 'lib'\nconst a = <b>{f}</b>"}),
    "a component's markup": ("exports.f = 1\nexports.vFocus = () => «1|2»", {"a.vue": "<script setup>import { f, vFocus } from 'lib'</script><template><a v-focus>{{ f }}</a></template>"}),
    "a module that is passed on by a star": ("exports.f = 1\nexports.g = () => «1|2»", {"a.mjs": "export * from 'lib'"}),
    "a rest of a dynamic import": ("exports.f = 1\nexports.g = () => «1|2»", "import('lib').then(use)"),
    "a lazy component": ("exports.default = () => «1|2»", "lazy(() => import('lib'))"),
    "all of some imports": ("exports.g = () => «1|2»", "Promise.all([import('lib')]).then(([l]) => l.g())"),
    "a this that is the module": ("exports.f = function () { return this.g() }\nexports.g = () => «1|2»", CALL),
    "a function that is called with the module": ("exports.f = function () { return use(arguments.callee.size) }\nexports.f.size = «1|2»", CALL),
    "a member set on what a call gave": "const all = {}\nconst get = () => all\nconst o = get()\no.size = «1|2»\nexports.f = () => all.size",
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


LOAD = "const l = require('lib')\n"
CLASS = "class A { run() { return 1 } keep() { return this } }\nexports.make = () => new A()\nexports.A = A\nexports.f = () => 1\nexports.load = async () => new A()\nexports.each = (cb) => cb(new A())\nexports.all = () => [new A()]"
FLOWS = [
    "l.make().run()", "const a = l.make()\na?.run()", "l.make()['run']()", "const { run } = l.make()\nrun()", "const [a] = [l.make()]\na.run()", "for (const a of [l.make()]) a.run()",
    "for (const a of l.all()) a.run()", "l.all().forEach((a) => a.run())", "l.all()[0].run()", "const [a] = l.all()\na.run()", "l.load().then((a) => a.run())", "async function g() { (await l.load()).run() }",
    "async function g() { const [a] = await Promise.all([l.load()]); a.run() }", "l.each((a) => a.run())", "l.each(function (a) { a.run() }.bind(this))", "const m = new Map([['a', l.make()]])\nm.get('a').run()",
    "const m = new Map()\nm.set('a', l.make())\nm.get('a').run()", "const all = []\nall.push(l.make())\nall[0].run()", "const o = {}\no[key] = l.make()\no[key].run()", "function g(...rest) { rest[0].run() }\ng(l.make())",
    "function g({ a }) { a.run() }\ng({ a: l.make() })", "function g(a = l.make()) { a.run() }\ng()", "const g = (a) => a.run()\ng.call(null, l.make())", "const g = (a) => a.run()\ng.bind(null, l.make())()",
    ";(function (a) { a.run() })(l.make())", "class B { constructor(a) { this.a = a } go() { this.a.run() } }\nnew B(l.make()).go()", "class B { #a = l.make(); go() { this.#a.run() } }", "class B { static a = l.make() }\nB.a.run()",
    "class B { go(a) { a.run() } }\nnew B().go(l.make())", "const o = { go(a) { a.run() } }\no.go(l.make())", "class B extends l.A { go() { this.run() } }", "class B extends l.A {}\nnew B().run()", "class B extends l.A {}\nclass C extends B { go() { this.run() } }",
    "l.A.prototype.run.call(x)", "const a = Object.create(l.make())\na.run()", "const a = Object.assign(l.make(), {})\na.run()", "const a = Object.freeze(l.make())\na.run()", "let a\nfunction init() { a = l.make() }\nfunction go() { a.run() }",
    "let a\na ??= l.make()\na.run()", "function* g() { yield l.make() }\nfor (const a of g()) a.run()", "const a = useMemo(() => l.make(), [])\na.run()", "const [a] = useState(l.make())\na.run()", "const r = useRef(l.make())\nr.current.run()",
    "const p = new Promise((done) => done(l.make()))\np.then((a) => a.run())", "app.locals.a = l.make()\nfunction h(req) { req.app.locals.a.run() }", "global.a = l.make()\na.run()", "emitter.on('a', (a) => a.run())\nemitter.emit('a', l.make())",
    "const make = memoize(l.make)\nmake().run()", "const make = l.make.bind(l)\nmake().run()", "l.make.call(null).run()", "Reflect.construct(l.A, []).run()", "const { ...rest } = l\nrest.make().run()", "const o = { ...l }\no.make().run()",
    "try { l.make().run() } catch (e) { report(e) }", "if (require.main === module) l.make().run()", "if (DEBUG) l.make().run()", "if (process.env.NODE_ENV === 'test') l.make().run()", "if (app.version > 2) l.make().run()", "if (config.run) l.make().run()",
    "const a = l.make()\nif (a.keep) a.run()", "const a = l.make()\nif (!a.run) throw new Error()\na.run()", "const a = l.make()\na.run && other()\na.run()", "const a = l.make()\nif (typeof window === 'undefined') a.run()", "const a = l.make()\nif (a) a.run()",
    "if (process.version > 'v12') l.make().run()", "const a = l.make()\nif (version) { a.run() } else { a.keep() }", "let a = l.make()\nfor (;;) { a = a.keep(); a.run() }", "const a = cond ? l.make() : other\na.run()", "switch (x) { case 1: l.make().run() }", "tag`${l.make().run()}`",
    {"a.js": LOAD + "module.exports = { get a() { return l.make() } }", "b.js": "require('./a').a.run()"}, {"a.js": LOAD + "require('./b')(l.make())", "b.js": "module.exports = (a) => a.run()"},
    {"a.js": LOAD + "require('./b')({ a: l.make() })", "b.js": "module.exports = ({ a }) => a.run()"}, {"a.js": LOAD + "exports.a = l.make()", "b.js": "require(`./${n}`).a.run()"},
    {"p/a/package.json": {"name": "@x/a"}, "p/a/index.js": LOAD + "exports.a = l.make()", "p/b/b.js": "require('@x/a').a.run()"}, {"package.json": {"imports": {"#a": "./a.js"}}, "a.js": LOAD + "exports.a = l.make()", "b.js": "require('#a').a.run()"},
    {"a.js": LOAD + "exports.a = l.make()", "b.js": "require('utils/a').a.run()"}, {"a.jsx": LOAD + "const C = ({ a }) => a.run()\nconst e = <C a={l.make()} />"}, {"a.js": LOAD + "res.render('v', { a: l.make() })", "v.ejs": "<%= a.run() %>"},
]  # fmt: skip


@pytest.mark.parametrize("flow", FLOWS)
def test_a_method_that_a_minor_drops_is_found_however_it_is_reached(compare, flow):
    client = LOAD + flow if isinstance(flow, str) else flow
    found = compare(CLASS, CLASS.replace("run()", "walk()"), client, target="1.1.0").observations
    assert any(one.certainty != "hint" and not one.guarded for one in found)


@pytest.mark.parametrize(("call", "requires"), [("Reflect.run()", {}), ("l.all()[0].run()", {"core": "1"})])
def test_a_method_of_the_language_or_of_a_new_dependency_is_not_gone(compare, call, requires):
    new = {"package.json": {"dependencies": requires}, "index.js": CLASS.replace("run()", "walk()")}
    assert not compare(CLASS, new, LOAD + call, target="1.1.0").observations
