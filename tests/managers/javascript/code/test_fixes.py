"""Rows of old code, new code, the client before and after the edits, and the grade of the edits."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import shutil
import subprocess

import pytest
from depbump.managers.common.positions import Lines

ESM = {"package.json": {"type": "module"}}
FUNCTION = "module.exports = function (a) { return a }"
DEFAULT = ESM | {"index.js": "export default function (a) { return a }"}
NAMED = ESM | {"index.js": "export function f() {}"}
F, LOAD = "exports.f = function () {}", "exports.load = (a) => a"
TWINS = "exports.load = exports.old = (a) => a"
PARTS = {"index.js": "exports.x = require('./x')", "x.js": FUNCTION}
DEEP = {"index.js": "", "lib/x.js": FUNCTION}
CLASS = "class Box {}\n%s = Box"
LONG = "function (text) { return text.trim().toUpperCase() }"
SPLIT = {
    "package.json": {"exports": {".": "./index.js", "./text": "./text.js"}},
    "index.js": F,
    "text.js": f"exports.loud = {LONG}",
}
DOC = "/** Turns the given text into its loud form. */\n"
PROMISING = "exports.f = async (a) => a"
GROUPS = "exports.text = { trim(s) {} }\n"
L = "const l = require('lib'); "


def typed(declarations, code="module.exports = require('./a.node')"):
    return {"index.js": code, "index.d.ts": declarations}


@pytest.fixture
def fix(compare):
    """The client with all edits made, and whether they are proven or likely."""

    def run(old, new, client, path="a.js", **options):
        found = compare(old, new, {path: client}, **options).observations
        assert found
        proven, likely = (
            {edit for one in found for edit in getattr(one, grade)} for grade in ("edits", "likely_edits")
        )
        lines = Lines(client)
        for edit in sorted(proven | likely, reverse=True):
            at = lines.offset(edit.line, edit.column)
            assert client[at:].startswith(edit.old)
            client = client[:at] + edit.new + client[at + len(edit.old) :]
        return client, "likely" if likely else "proven" if proven else "none"

    return run


SCALES = "exports.load = function (a, n) { return a * n }\n"
ADVISES = "/** @deprecated Use `load` instead. */\nexports.old = "
BOTH = "export function f(k) { return 1 }\nexport default { f(k) { return 2 } }"
PROVEN = [
    ("exports.f = () => 2", PROMISING, L + "async () => l.f() ** 2", L + "async () => (await l.f()) ** 2"),
    (CLASS % "module.exports" + "\nBox.make = () => 1", "exports.Box = class Box extends Error {}\nexports.make = () => 1", L + "new l(); l.make()", L + "new l.Box(); l.make()"),
    (TWINS, LOAD, "é(require('lib').old())", "é(require('lib').load())"),
    (TWINS, LOAD, "const { old } = require('lib'); f(old, { old })", "const { load } = require('lib'); f(load, { old: load })"),
    (TWINS, LOAD, "import { old } from 'lib'; old(); export { old }", "import { load } from 'lib'; load(); export { load as old }"),
    (TWINS, LOAD, "import { old } from 'lib'; (load) => old(load)", "import { load as old } from 'lib'; (load) => old(load)"),
    (TWINS, LOAD, "export const { old } = require('lib')", "export const { load: old } = require('lib')"),
    (TWINS, LOAD, "import { old as o } from 'lib'", "import { load as o } from 'lib'"),
    (TWINS, LOAD, "import * as L from 'lib'; <L.old>a</L.old>", "import * as L from 'lib'; <L.load>a</L.load>"),
    (LOAD + "\nexports.old = (a) => a", LOAD + "\nexports.old = () => { throw new Error('Use lib.load instead') }", L + "l.old(1)", L + "l.load(1)"),
    (LOAD + "\nexports.old = function (a) { warn('old'); return exports.load(a) }", LOAD, L + "l.old(1)", L + "l.load(1)"),
    (LOAD + "\n/** @deprecated Use `load` instead. */\nexports.old = (a) => a", LOAD, L + "l.old(1)", L + "l.load(1)"),
    (LOAD + "\nexports.old = () => { warn('lib.old: Use lib.load instead') }", LOAD, L + "l.old(1)", L + "l.load(1)"),
    (f"exports.old = {LONG}", f"exports.loud = {LONG}", L + "l.old('a')", L + "l.loud('a')"),
    (TWINS, LOAD + "\nexports.old = require('util').deprecate((a) => a, 'Use `load` instead')", L + "l.old(1)", L + "l.load(1)"),
    (PARTS, "exports.x = (b) => b", "const a = require('lib/x'); a()", "const a = require('lib').x; a()"),
    (PARTS, "exports.x = (b) => b", "import a from 'lib/x'; a()", "import { x as a } from 'lib'; a()"),
    (DEEP, {"index.js": "", "x.js": FUNCTION, "other/x.js": FUNCTION}, "require('lib/lib/x')(); jest.mock('lib/lib/x')", "require('lib/x.js')(); jest.mock('lib/x.js')"),
    (F, NAMED, "import a from 'lib'; a.f()", "import * as a from 'lib'; a.f()"),
    (FUNCTION, DEFAULT, 'const a = require("lib"); a(1)', 'const a = require("lib").default; a(1)'),
    (CLASS % "module.exports", CLASS % "exports.Box", "let A = require('lib'); new A", "let A = require('lib').Box; new A"),
    (CLASS % "module.exports", ESM | {"index.js": "export class Box {}"}, "import Box from 'lib'", "import { Box } from 'lib'"),
    (CLASS % "module.exports" + "\nBox.a = 1", ESM | {"index.js": "export class Box {}\nexport const a = 1"}, "import B, { a } from 'lib'", "import { Box as B, a } from 'lib'"),
    (f"exports.loud = {LONG}", ESM | {"index.js": f"export default {LONG}"}, "import { loud } from 'lib'; loud('a')", "import { default as loud } from 'lib'; loud('a')"),
    ("module.exports = function run() {}\nmodule.exports.f = () => {}", F + "\nexports.run = function () {}", L + "l(); l.f()", L + "l.run(); l.f()"),
    (f"{F}\nexports.loud = {LONG}", SPLIT, "import { loud } from 'lib'", "import { loud } from 'lib/text'"),
    (f"{F}\nexports.loud = {LONG}", SPLIT, "import { loud, f } from 'lib';", "import { f } from 'lib';\nimport { loud } from 'lib/text';"),
    (FUNCTION, "module.exports = class A {}", L + "const a = l(1)", L + "const a = new l(1)"),
    (FUNCTION, "module.exports = (a) => a", L + "const a = new l(1)", L + "const a = l(1)"),
    ("exports.f = () => ({ a: 1 })", "exports.f = async () => ({ a: 1 })", L + "async () => use(l.f(), l.f().a)", L + "async () => use(await l.f(), (await l.f()).a)"),
    ("exports.f = (a, kind = 'xml') => a", "exports.f = (a, kind) => { if (!kind) throw new Error('kind') }", L + "l.f(1)", L + "l.f(1, 'xml')"),
    ("exports.f = (text, size) => text + size", "exports.f = (size, text) => text + size", L + "l.f('a', 2)", L + "l.f(2, 'a')"),
    (GROUPS + "exports.misc = {\n/** @deprecated Use `lib.text.trim` instead. */\ncut(s) {} }", GROUPS + "exports.misc = {}", L + "l.misc.cut(a)", L + "l.text.trim(a)"),
    (LOAD + "\nexports.old = () => { deprecated('old', 'load') }", LOAD, L + "l.old(1)", L + "l.load(1)"),
    (F + "\nexports.g = () => {}", ESM | {"index.js": "export default { f() {}, g() {} }"}, "import { f, g as h } from 'lib'\nimport 'b'\nf(h())", "import lib from 'lib'\nimport 'b'\nconst { f, g: h } = lib\nf(h())"),
    (f"{F}\nexports.loud = {LONG}", SPLIT, "const { loud, f } = require('lib')", "const { f } = require('lib')\nconst { loud } = require('lib/text')"),
    (f"exports.loud = {LONG}", f"exports.Text = {{ loud: {LONG} }}", "import { loud } from 'lib'; loud(a)", "import { Text } from 'lib'; Text.loud(a)"),
    ("exports.f = function (a, kind) { kind = kind || 'xml' }", "exports.f = (a, kind) => { if (!kind) throw new Error('kind') }", L + "l.f(1)", L + "l.f(1, 'xml')"),
    ("exports.Box = exports.Old = function () {}", "exports.Box = class {}", "import { Old } from 'lib'; use(Old)", "import { Box } from 'lib'; use(Box)"),
    ("exports.default = class Box {}", "exports.Box = class Box {}", "new (require('lib').default)()", "new (require('lib').Box)()"),
    ("exports.default = class Box {}", "exports.Box = class Box {}", "const { default: B } = require('lib'); new B()", "const { Box: B } = require('lib'); new B()"),
    (ESM | {"index.js": "function a() {}\na.Oops = class {}\nexport default a"}, ESM | {"index.js": "export default function a() {}\nexport class Oops {}"}, "import a from 'lib'; a(new a.Oops())", "import a, { Oops } from 'lib'; a(new Oops())"),
]  # fmt: skip
LIKELY = [
    (SCALES + ADVISES + "function (a) { return exports.load(a * 1000, 1) }", SCALES, L + "l.old(x)", L + "l.load(x * 1000, 1)"),
    (LOAD + "\n" + ADVISES + "function (a) { return !exports.load(a) }", LOAD, L + "f(l.old(x))", L + "f(!l.load(x))"),
    ({"index.js": "", "x.js": FUNCTION, "fp/x.js": f"module.exports = {LONG}"}, {"index.js": "", "x.js": FUNCTION}, "require('lib/fp/x')(a)", "require('lib/x.js')(a)"),
    (ESM | {"index.js": BOTH}, ESM | {"index.js": BOTH.partition("\n")[2]}, "import { f } from 'lib'; f(x)", "import lib from 'lib';\nconst { f } = lib; f(x)"),
    (ESM | {"index.js": BOTH}, ESM | {"index.js": "export function f(k) { return 1 }\nexport default {}"}, "import l from 'lib'; l.f(x)", "import { f } from 'lib'; f(x)"),
    (NAMED, ESM | {"index.js": "export default { f() { return this.x } }"}, "import { f } from 'lib'; f()", "import lib from 'lib';\nconst { f } = lib; f()"),
    ("exports.readfile = () => 1", "exports.readFile = () => 2", L + "l.readfile()", L + "l.readFile()"),
    ("exports.f = () => ({ pkg: {} })", "exports.f = () => ({ packageJson: {} })", L + "use(l.f().pkg)", L + "use(l.f().packageJson)"),
    (FUNCTION, "exports.onExit = (b, c) => {}\nexports.more = () => {}", "const onExit = require('lib'); onExit(1)", "const { onExit } = require('lib'); onExit(1)"),
    ("exports.get = () => 1", ESM | {"index.js": "export const getProperty = () => 2"}, "import a from 'lib'; a.get()", "import * as a from 'lib'; a.getProperty()"),
    ("exports.f = ({ size = 1 } = {}) => size", "exports.f = ({ size = 2 } = {}) => size", L + "l.f({ a: 1 })", L + "l.f({ size: 1, a: 1 })"),
    ("exports.f = (a, indent) => indent + a", "exports.f = (a, options) => options.indent + a", L + "l.f(a, ' ')", L + "l.f(a, { indent: ' ' })"),
    ("exports.f = (o) => { if (o.cacheTime) warn('cacheTime is deprecated, use gcTime instead') }", "exports.f = (o) => o.gcTime", L + "l.f({ cacheTime })", L + "l.f({ gcTime: cacheTime })"),
    (DOC + "exports.shout = () => 1", DOC + "exports.yell = () => 2\nexports.other = () => 3", L + "l.shout()", L + "l.yell()"),
    ("exports.isList = function (a) { return Array.isArray(a) }", F, "const l = require('lib')\nuse(l.isList(a), l.isList(b))", "use(Array.isArray(a), Array.isArray(b))"),
    ("exports.a = exports.b = (x) => Array.isArray(x)\n" + F, F, "import { a, f, b } from 'lib'\nf(a(1), b(2))", "import { f } from 'lib'\nf(Array.isArray(1), Array.isArray(2))"),
    ("exports.goBack = () => 1", "exports.back = () => 2", L + "l.goBack()", L + "l.back()"),
    ("exports.utils = { trim(s) {}, pad(s) {} }", "exports.trim = (s) => {}\nexports.pad = (s) => {}", L + "l.utils.trim(l.utils.pad(a))", L + "l.trim(l.pad(a))"),
    ("exports.box = { create() {} }", "exports.createBox = () => {}", L + "l.box.create()", L + "l.createBox()"),
    (LOAD + "\nexports.old = function (a, b) { return this.load(a, 'old', b) }", LOAD, L + "l.old(x(), 2); l.old(1)", L + "l.load(x(), 'old', 2); l.load(1, 'old')"),
    ("exports.isList = function (a) { return Array.isArray(a) }", F, "import { isList } from 'lib'\nuse(isList(a))", "use(Array.isArray(a))"),
    ("/** @deprecated Use `typeof value === 'string'` instead. */\nexports.isText = (a) => {}", F, L + "l.f(!l.isText(a + b), l.isText(a) && b)", L + "l.f(!(typeof (a + b) === 'string'), typeof a === 'string' && b)"),
    ("exports.f = (text, size) => text + size", "exports.f = ({ text, size }) => text + size", L + "l.f(text, 2)", L + "l.f({ text, size: 2 })"),
    ("exports.f = (text, options) => text + options.a", "exports.f = (options) => options.text + options.a", L + "l.f('a', { a: 1 })", L + "l.f({ text: 'a', a: 1 })"),
    ("exports.f = (a, { size = 1 } = {}) => size", "exports.f = (a, { size = 2 } = {}) => size", L + "l.f(a)", L + "l.f(a, { size: 1 })"),
    ("exports.f = (a, cb) => cb()", PROMISING, L + "l.f(1, done)", L + "l.f(1).then((result) => done(null, result), done)"),
    ("exports.f = (a, cb) => cb()", PROMISING, L + "l.f(1, (err, b) => {})", L + "l.f(1).then((result) => [null, result], (error) => [error]).then(([err, b]) => {})"),
    ("exports.f = (a, cb) => cb()", PROMISING, L + "const g = promisify(l.f); g(1)", L + "const g = l.f; g(1)"),
    ("exports.f = () => 'a'", "exports.f = async () => 'a'\nexports.fSync = () => 'a'", L + "use(l.f())", L + "use(l.fSync())"),
    ("module.exports = class Box { clear() {} }\nmodule.exports.prototype.reset = module.exports.prototype.clear", "exports.Box = class { clear() {} }", "const B = require('lib'); new B().reset()", "const B = require('lib').Box; new B().clear()"),
    ("exports.f = (o) => { if (o.wait) warn('wait is deprecated, use `retry.delay` instead') }", "exports.f = (o) => o.retry.delay", L + "l.f({ wait: 1 })", L + "l.f({ retry: { delay: 1 } })"),
    ({"index.js": "", "lib/x.js": "module.exports = function run(a) {}"}, {"index.js": "", "x.js": "exports.run = function (a) {}"}, "const go = require('lib/lib/x'); go(1)", "const go = require('lib/x.js').run; go(1)"),
    ("module.exports = function hash(a) { return 'a' }", "exports.hash = async (a) => 'a'\nexports.hashSync = (a) => 'a'", L + "use(l(1))", "const l = require('lib').hashSync; use(l(1))"),
    (f"{F}\n/** @deprecated Use `loud` instead. */\nexports.old = (a) => a", SPLIT, "import { f, old } from 'lib'; old(1)", "import { f } from 'lib';\nimport { loud as old } from 'lib/text'; old(1)"),
]  # fmt: skip
TURNED = "exports.f = (name, size) => name.slice(size)", "exports.f = (size, name) => name.slice(size)"
LIKELY += [
    *((TWINS, LOAD, L + one, L + one.replace(".old", ".load")) for one in (
        "(x ? l : other).old(1)", "function g(o) { o.old(1) } g(l); g(other)", "let o = l; o = other; o.old(1)", "const o = given || l; o.old(1)",
        "function g() { if (x) return other; return l } g().old(1)", "class A { a() { this.o = l; this.o.old(1) } b() { this.o = other } }")),
    (*TURNED, L + "l.f(s[i++], i)", L + "l.f(i, s[i++])"),
    (*TURNED, L + "l.f(next(), size)", L + "l.f(size, next())"),
    ("exports.f = function (a, size) { if (a > 1) { size = size || 5 } }", "exports.f = function (a, size) { if (size === undefined) throw new Error('size') }", L + "l.f(0)", L + "l.f(0, 5)"),
]  # fmt: skip
PROVEN += [
    (TWINS, LOAD, L + "let o = null; o = l; function g(p) { p.old(1) } g(o)", L + "let o = null; o = l; function g(p) { p.load(1) } g(o)"),
    (TWINS, LOAD, L + "let old; ({ old } = l); old(1)", L + "let old; ({ load: old } = l); old(1)"),
    (TWINS, LOAD, L + "const { old } = l; eval('old(1)')", L + "const { load: old } = l; eval('old(1)')"),
]  # fmt: skip
NOT_EDITED = [
    ("exports.f = () => ({ a: 1 })", "exports.f = async () => ({ a: 1 })", L + "async function g() { use(l?.f().a) }"),
    ("exports.f = () => ({ a: 1 })", "exports.f = async () => ({ a: 1 })", L + "async function g() { go()\nl.f().a = 1 }"),
    (SCALES + "exports.old = function (a, n = 5) { return exports.load(a, n) }", SCALES, L + "l.old(1)"),
    (SCALES + "exports.old = function (a) { return exports.load(a) }", SCALES, L + "x = all.map(l.old)"),
    (f"function load(a) {{ return -a }}\n{LOAD}\nexports.old = function (a) {{ return load(a) }}", LOAD, L + "l.old(1)"),
    ("exports.a = s => encode(String(s).trim().toLowerCase())", "exports.b = s => decode(String(s).trim().toLowerCase())", L + "l.a(1)"),
    ("exports.a = function (s) { return encode(s, 'some', 'more') }", "exports.b = function* (s) { return encode(s, 'some', 'more') }", L + "f(l.a(1))"),
    ("exports.load = 60\n" + ADVISES + "1", "exports.load = 60", L + "f(l.old)"),
    ("exports.f = (e, t) => e + t", "exports.f = (t, e) => { if (typeof t === 'string') throw new Error('no') }", L + "l.f('a', 1)"),
    ("exports.f = () => ({})", PROMISING, L + "async () => class { static { x = l.f().a } }"),
    ("exports.f = function (a, kind) { return (kind = 5) => kind }", "exports.f = (a, kind) => { if (!kind) throw new Error('kind') }", L + "l.f(1)"),
    ("exports.Box = function () {}", "exports.Box = class {}", L + "use(l.Box?.(1))"),
    ("exports.f = () => ({ a: 1 })", "exports.f = async () => ({ a: 1 })", L + "async function g(a = l.f().a) {}"),
    ("exports.g = (a) => a\nexports.old = function (a) { a = { ...a, warnings: false }; return exports.g(a) }", "exports.g = (a) => a", L + "l.old({})"),
    ("exports.old = () => 1", "exports.other = () => 2", L + "l.old()"),
    (LOAD + "\n/** @deprecated Use `missing` instead. */\nexports.old = () => 1", LOAD, L + "l.old()"),
    (TWINS, LOAD, L + "if (l.old) l.old()"),
    (F, NAMED, "import a from 'lib'; a.f = g"),
    (F, NAMED, "import a from 'lib'; a.f(); use(a)"),
    ("module.exports = function run(cb) { cb() }", "exports.run = async () => {}", "require('lib')(() => {})"),
    (DEEP, {"index.js": "", "dist/x.js": "exports.x = 1"}, "require('lib/lib/x')()"),
    ("exports.f = () => 'a'", "exports.f = async () => 'a'", L + "use(l.f())"),
    ("exports.f = ({ verify = false } = {}) => verify", "exports.f = ({ verify = true } = {}) => verify", L + "l.f({})"),
    ("exports.Fill = () => 1", "exports.fill = () => 2", "import { Fill } from 'lib'; <Fill />"),
    ("exports.load = () => 1", "exports.unsafeLoad = () => 2", L + "l.load()"),
    (LOAD + "\n" + F + "\n/** @deprecated Use `load` or `f` instead. */\nexports.old = () => 1", LOAD + "\n" + F, L + "l.old()"),
    ("/** @deprecated Use `load` instead. */\nexports.old = (a, b) => a + b", LOAD, L + "l.old(1, 2)"),
    ("module.exports = () => {}", "exports.Lib = class {}", "const lib = require('lib'); use(lib())"),
    ("exports.old = function (a) { return hidden(a, 1) }\nfunction hidden() {}", F, L + "l.old(1)"),
    ("/** @deprecated Use `value === undefined || value === null` instead. */\nexports.isNil = (a) => {}", F, L + "use(l.isNil(next()))"),
    ("exports.isList = function (a) { return Array.isArray(a) }", F, L + "const Array = 1; l.isList(a)"),
    ("exports.f = (a, cb) => cb(true)", PROMISING, L + "l.f(1, (exists) => {})"),
    ("exports.f = (o) => { if (o.noCache) warn('noCache is deprecated, use `cache` instead') }", "exports.f = (o) => o.cache", L + "l.f({ noCache: true })"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("old", "new", "client", "fixed", "grade"),
    [*((*row, "proven") for row in PROVEN), *((*row, "likely") for row in LIKELY), *((*row, row[2], "none") for row in NOT_EDITED)],
)  # fmt: skip
def test_edits(fix, old, new, client, fixed, grade):
    assert fix(old, new, client) == (fixed, grade)


@pytest.mark.parametrize(
    ("old", "new", "client", "fixed", "grade"),
    [(FUNCTION, DEFAULT, "import a = require('lib'); a()", "import a from 'lib'; a()", "proven"),
     (CLASS % "module.exports", CLASS % "exports.Box", "import * as Box from 'lib'; new Box()", "import { Box } from 'lib'; new Box()", "proven"),
     (typed("export type A = B\nexport interface B {}"), typed("export interface B {}"), "import type { A } from 'lib'", "import type { B } from 'lib'", "proven"),
     (typed("export function f(o: {\n/** @deprecated Use `gcTime`. */\ncacheTime?: 1, gcTime?: 1 }): void"), typed("export function f(o: { gcTime?: 1 }): void"),
      "import { f } from 'lib'; f({ cacheTime: 1 })", "import { f } from 'lib'; f({ gcTime: 1 })", "likely"),
     (typed("export function f(o: { a?: 1, cacheTime?: number }): void"), typed("export function f(o: { a?: 1, gcTime?: number }): void"),
      "import { f } from 'lib'; f({ 'cacheTime': 1 })", "import { f } from 'lib'; f({ 'gcTime': 1 })", "likely"),
     (typed("export function f(key: string, size: number): void"), typed("export function f(size: number, key: string): void"),
      "import { f } from 'lib'; f('a', 1)", "import { f } from 'lib'; f(1, 'a')", "proven"),
     (typed("export function f(key: string): void"), typed("export function f(o: { key: string }): void"),
      "import { f } from 'lib'; f('a')", "import { f } from 'lib'; f({ key: 'a' })", "likely")],
)  # fmt: skip
def test_edits_of_typescript(fix, old, new, client, fixed, grade):
    assert fix(old, new, client, "a.ts") == (fixed, grade)


@pytest.mark.parametrize(
    ("old", "new", "path", "client", "fixed"),
    [(FUNCTION, DEFAULT, "a.mjs", "import 'b'\nconst a = require('lib');\na()", "import 'b'\nimport a from 'lib';\na()"),
     (F, NAMED, "a.mjs", "import 'b'\nconst { f: g } = require('lib')\ng()", "import 'b'\nimport { f as g } from 'lib'\ng()"),
     (FUNCTION, DEFAULT, "a.js", "async () => { const a = require('lib'); a() }", "async () => { const a = (await import('lib')).default; a() }"),
     (F, NAMED, "a.js", "async () => { const { f } = require('lib'); f() }", "async () => { const { f } = await import('lib'); f() }"),
     (FUNCTION, DEFAULT, "a.js", "const a = require('lib'); a()", "const a = require('lib'); a()")],
)  # fmt: skip
def test_require_becomes_import_where_the_file_allows(fix, old, new, path, client, fixed):
    assert fix(old, new, client, path, runtime="18")[0] == fixed


def test_a_similar_name_that_does_not_fit_is_not_advised(compare):
    old, new = "module.exports = async (from, to) => {}", "exports.copySync = (from, to) => {}"
    (found,) = compare(old, new, L + "l('a', 'b')").observations
    assert (found.fix, found.edits, found.likely_edits) == ("It exports `copySync`.", [], [])


def test_a_name_that_the_notes_give_is_likely_and_must_exist(fix):
    old, new = "exports.lookup = () => 1", "exports.getType = () => 2"
    assert fix(old, new, L + "l.lookup()", replacements={"lookup()": "getType()"}) == (
        L + "l.getType()",
        "likely",
    )
    assert fix(old, new, L + "l.lookup()", replacements={"lookup()": "find()"})[1] == "none"


def test_one_replacement_in_a_note_on_several_names_goes_to_the_most_alike(fix):
    old, new = "exports.eval = () => 1\nexports.typeof = () => 1", "exports.typeOf = () => 2"
    notes = dict.fromkeys(["eval", "typeof"], "typeOf")
    assert fix(old, new, L + "l.eval(); l.typeof()", replacements=notes)[0] == L + "l.eval(); l.typeOf()"


def test_a_version_on_the_way_may_name_the_replacement(fix):
    between = {("lib", "1.9.0"): LOAD + "\nexports.old = () => warn('old is deprecated, use `load` instead')"}
    others = {("other", "1.0.0"): "", **between}
    assert fix("exports.old = (a) => a", LOAD, L + "l.old(1)", others=others) == (L + "l.load(1)", "proven")


@pytest.mark.parametrize(
    ("others", "fixed"),
    [({("core", "1.0.0"): LOAD}, "import { f } from 'lib'\nimport { load } from 'core'"), ({("core", "0.9.0"): F}, None), ({}, None)],
)  # fmt: skip
def test_a_name_moves_to_a_package_that_the_project_has(fix, others, fixed):
    old, client = f"{F}\n/** @deprecated Import it from `core`. */\n{LOAD}", "import { load, f } from 'lib'"
    assert fix(old, F, client, others=others)[0] == (fixed or client)


def test_a_break_behind_a_fix_is_listed(compare):
    old, new = "module.exports = class Box { dump() {} }", "exports.Box = class {}"
    found = compare(old, new, "const B = require('lib')\nconst b = new B()\nb.dump()").observations
    assert [(one.kind, one.sites[-1].line) for one in found] == [("name-removed", 2), ("member-removed", 3)]


def test_a_line_that_would_join_the_one_before_is_not_edited(fix):
    client = "async function g() { go()\nrequire('lib').f() }"
    assert fix(F, NAMED, client, runtime="18") == (client, "none")


@pytest.mark.parametrize(("beside", "grades"), [("", [(True, False)]), ("export const other = 1", [(False, True)]), ("export const load = 1", [(False, False)]), ("export function old() {}", [])])  # fmt: skip
def test_names_beside_an_export_star_hide_the_packages(compare, beside, grades):
    client = {"a.mjs": f"export * from 'lib'\n{beside}", "b.mjs": "import { old } from './a.mjs'\nold(1)"}
    found = compare(TWINS, LOAD, client).observations
    assert [(bool(one.edits), bool(one.likely_edits)) for one in found] == grades


def test_edits_of_one_token_are_joined(fix):
    old, new = "exports.Box = exports.Old = function () {}", "exports.Box = class {}"
    assert (
        fix(old, new, "import { Old } from 'lib'; use(Old())")[0]
        == "import { Box } from 'lib'; use(new Box())"
    )


def test_a_config_key_and_a_command_are_reworded(fix):
    tool = {"package.json": {"bin": {"lib": "cli.js"}}}
    old, new = (
        tool | {"cli.js": "read('.librc').useTabs"},
        tool | {"cli.js": "read('.librc').indentStyle; fail('useTabs was renamed to `indentStyle`')"},
    )
    assert fix(old, new, '{"useTabs": true}', ".librc") == ('{"indentStyle": true}', "likely")
    renamed = {"package.json": {"bin": {"check": "cli.js"}}}
    assert fix(tool, renamed, '{"scripts": {\n"lib": "lib src"}}', "package.json") == (
        '{"scripts": {\n"lib": "check src"}}',
        "likely",
    )


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_edited_code_runs_on_the_new_version(fix, tmp_path):
    old = "module.exports = function size(n) { return n * 2 }\nmodule.exports.old = module.exports.unit = () => 'kB'"
    new = "exports.size = function (n) { return n * 2 }\nexports.unit = () => 'kB'"
    fixed, grade = fix(old, new, L + "console.log(l(2), l.unit())")
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/lib.js").write_text(new)
    run = subprocess.run(["node", "-e", fixed], cwd=tmp_path, capture_output=True, text=True)
    assert (grade, run.stdout) == ("proven", "4 kB\n")


DIGEST = "function (data) { return hash('%s', data) }\n"
SIZED = "const UNIT = %s\nexports.%s = function (count) { return Math.round(count / %s) }"
VOID = ADVISES + "function (a) { exports.load(a) }\n" + LOAD


@pytest.mark.parametrize(("old", "new", "client", "grade"), [
    (ADVISES + DIGEST % "md5", "exports.load = " + DIGEST % "sha256", L + "l.old(1)", "likely"),
    (ADVISES + DIGEST % "md5", "exports.load = " + DIGEST % "md5", L + "l.old(1)", "proven"),
    (SIZED % (1000, "old", "UNIT"), SIZED % (1024, "load", "UNIT"), L + "l.old(1)", "likely"),
    (SIZED % ("{ k: 1000 }", "old", "UNIT.k"), SIZED % ("{ k: 1024 }", "load", "UNIT.k"), L + "l.old(1)", "likely"),
    (SIZED % (1000, "old", "UNIT"), SIZED % (1000, "load", "UNIT"), L + "l.old(1)", "proven"),
    (VOID, LOAD, L + "if (l.old(1)) go()", "likely"),
    (VOID, LOAD, L + "l.old(1)", "proven"),
    (TWINS, LOAD, "const { old, ...rest } = require('lib'); old(rest)", "likely"),
])  # fmt: skip
def test_an_edit_that_may_change_what_the_line_does_is_only_likely(fix, old, new, client, grade):
    assert fix(old, new, client) == (client.replace("old", "load"), grade)


@pytest.mark.parametrize(("mock", "is_proven"), [
    ("jest.mock('lib', () => ({ old: jest.fn() }))", False),
    (L + "sinon.stub(l, 'old')", False),
    ("jest.mock('lib')", True),
])  # fmt: skip
def test_a_rename_is_only_likely_where_a_test_mocks_the_old_name(compare, mock, is_proven):
    found = compare(TWINS, LOAD, {"a.js": L + "l.old(1)", "a.test.js": mock}).observations
    [edited] = [one for one in found if one.edits or one.likely_edits]
    assert bool(edited.edits) == is_proven
