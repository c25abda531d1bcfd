"""What keeps a major from being `unchanged`, through the command line. Each case is a project of its own."""

# ruff: noqa: E501  (a row of a table reads best on one line)

CALL = "require('LIB').f()"
F = "exports.f = () => 1\n"
G = F + "exports.g = () => 1", F + "exports.g = () => 2"
WRITES = "exports.f = (o) => { o.a = 1 }"
BY_VERSION = "exports.f = () => require('./package.json').version < '2'"
FOUR = "module.exports = { a: {}, b: {}, c: {}, d: { run() { return %d } } }"
MAKES = "class A { run() { return %d } }\nexports.a = exports.b = exports.c = () => ({})\nexports.d = () => new A()"
BUILDS = {"package.json": {"main": "index.js", "module": "esm.js"}, "index.js": F}
TWO_BUILDS = tuple(BUILDS | {"esm.js": f"export const f = () => {each}"} for each in (1, 2))
IMPORT = {"src/a.ts": "import { f } from 'LIB'\nf()"}
ESM = {"compilerOptions": {"module": "esnext"}}
CASES = {
    # The package's name: the old version, the new one, the project's files, and the verdict with its basis.
    "control": (*G, CALL, "safe unchanged"),
    "strict": (WRITES, f"'use strict'\n{WRITES}", CALL, "unknown"),
    "compared": (*(f"const V = '{one}'\nexports.f = (wanted) => wanted === V" for one in ("1.0.0", "2.0.0")), CALL, "unknown"),
    "manifest": (BY_VERSION, BY_VERSION, CALL, "unknown"),
    "fourth": (MAKES % 1, MAKES % 2, "const l = require('LIB')\nconst go = (make) => make()[name]()\ngo(l.d); go(l.a); go(l.b); go(l.c)", "unknown"),
    "fourthgone": (FOUR % 1, (FOUR % 1).replace("run", "walk"), "const l = require('LIB')\nconst go = (one) => one.run()\ngo(l.d); go(l.a); go(l.b); go(l.c)", "breaks"),
    "computed": (*G, f"{CALL}\nrequire(process.env.DRIVER).g()", "unknown"),
    "computedfile": (*G, f"{CALL}\nrequire(path.join(__dirname, file))", "safe unchanged"),
    "ignored": (*G, f"{CALL}\nrequire('./generated/client')", "unknown"),
    "shaken": (f"patch()\n{F}", {"package.json": {"sideEffects": False}, "index.js": f"patch()\n{F}"}, CALL, "unknown"),
    "patched": (*G, {"app.js": CALL, "patches/patched+1.0.0.patch": ""}, "unknown"),
    "syntax": (F, F + "exports.g = (a) => { a.b ??= 1 }", CALL, "review"),
    "extendsarray": (*TWO_BUILDS, IMPORT | {"tsconfig.json": {"extends": ["./a", "./b.json"]}, "a.json": {"compilerOptions": {"module": "commonjs"}}, "b.json": ESM}, "unknown"),
    "extendspackage": (*TWO_BUILDS, IMPORT | {"tsconfig.json": {"extends": "preset"}}, "unknown"),
    "extendsnothing": (*TWO_BUILDS, IMPORT | {"tsconfig.json": {}}, "safe unchanged"),
}  # fmt: skip


def test_each_case_has_its_verdict(depbump, repo, registry):
    registry.npm("preset", "1.0.0", {"tsconfig.json": ESM})
    for name, (old, new, client, _) in CASES.items():
        for version, files in ("1.0.0", old), ("2.0.0", new):
            files = {"index.js": files} if isinstance(files, str) else dict(files)
            fields = files.pop("package.json", {})
            registry.npm(name, version, files, **fields)
        manifest = {"dependencies": {name: "1.0.0", "preset": "1.0.0"}, "engines": {"node": ">=14"}}
        files = {"app.js": client} if isinstance(client, str) else client
        for path, code in (files | {"package.json": manifest}).items():
            repo.write({f"{name}/{path}": code.replace("LIB", name) if isinstance(code, str) else code})
    rows = depbump.upgrades()
    verdicts = {name: f"{row['verdict']} {row.get('basis') or ''}".strip() for name, row in rows.items()}
    assert verdicts == {name: verdict for name, (*_, verdict) in CASES.items()}
