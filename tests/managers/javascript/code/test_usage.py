"""Each way in which a repo can get to a name. The lines that end in `// !` must be cited, and no others."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import random
from textwrap import dedent

import pytest
from depbump.managers.javascript.code.markup import code_of

from depbump.records.analysis import Gap

LIB = """
    class Client { keep() { return this } NAME() {} on(event, listener) { listener(new Client()) } }
    module.exports = { Client, create: () => new Client(), connect: async () => new Client(), keep() {}, NAME() {} }
"""
OLD, NEW = LIB.replace("NAME", "gone"), LIB.replace("NAME(", "other(x")
CLIENTS = {
    "inline": "require('lib').gone() // !",
    "destructured": "const { gone: g, keep } = require('lib') // !\nkeep()\ng() // !",
    "subscript": "const lib = require('lib')\nlib['gone']() // !",
    "assigned later": "let lib\nfunction f() { lib.gone() } // !\nlib = require('lib')",
    "shadowed": "const lib = require('lib')\nfunction f(lib) { lib.gone() }\n{ const lib = {}; lib.gone() }",
    "in a comment or a string": "const lib = require('lib')\n// lib.gone()\nlib.keep('lib.gone()')",
    "another package": "require('lib-extra').gone()\nrequire('./lib').gone()",
    "default import": "import lib from 'lib'\nlib.gone() // !",
    "namespace import": "import * as lib from 'lib'\nlib.gone() // !",
    "native named import": {"a.mjs": "import { gone as g } from 'lib' // !\ng() // !"},
    "dynamic import": "async function f() {\n const { default: lib } = await import('lib')\n lib.gone() // !\n}",
    "import then": "import('lib').then((lib) =>\n lib.gone()) // !",
    "interop": "var _l = _interopRequireDefault(require('lib'))\n;(0, _l.default.gone)() // !",
    "compiled star": "const l = tslib_1.__importStar(require('lib'))\nl.gone() // !",
    "import equals": {"a.ts": "import lib = require('lib')\n;(lib as any)!.gone() // !"},
    "instance": "const { Client } = require('lib')\nconst c = new Client()\nc.keep()\n .gone() // !",
    "awaited": "const lib = require('lib')\nasync function f() {\n (await lib.connect()).gone() // !\n}",
    "then": "require('lib').connect().then((c) =>\n c.gone()) // !",
    "reduced": "const c = list.reduce((all) => {\n all.gone() // !\n}, require('lib').create())\nc.gone() // !",
    "given by then": "start().then(() => require('lib').create())\n .then((c) => c.gone()) // !",
    "resolved": "Promise.resolve(require('lib').create())\n .then((c) => c.gone()) // !",
    "assigned to this": "function A() { Object.assign(this, { c: require('lib').create() }) }\nA.prototype.f = function () { this.c.gone() } // !",
    "a module handed to another file": {"a.js": "require('./b')(require('lib'))", "b.js": "module.exports = (l) => l.gone() // !"},
    "in a fluent object": "const self = { c: require('lib').create() }\n"
    + "".join(f"self.m{number} = () => self\n" for number in range(60))
    + "self.m1().c.gone() // !",
    "callback": "require('lib').create().on('x', (c) => {\n c.gone() // !\n})",
    "a method's argument": "class A { f() { this.g(require('lib').create()) }\n g(c) { c.gone() } } // !",
    "handed to another file": {
        "a.js": "require('./b')(require('lib').create())",
        "b.js": "module.exports = (c) => c.gone() // !",
    },
    "a bundle with its own copy": "[function(require,module,exports){ require('lib').gone() }]",
    "returned": "function make() { return require('lib').create() }\nmake().gone() // !",
    "argument": "function use(c) {\n c.gone() // !\n}\nuse(require('lib').create())",
    "in an object": "const all = { c: require('lib').create(), d: {} }\nall.d.gone()\nall.c.gone() // !",
    "this": """
        class A { constructor() { this.c = require('lib').create() }
          run() { this.c.gone() } } // !
        class B { run() { this.c.gone() } }
        new A().c.gone() // !
    """,
    "self": """
        function A() { this.c = require('lib').create() }
        A.prototype.run = function () { var self = this
          self.c.gone() } // !
    """,
    "subclass": "class A extends require('lib').Client {\n run() { this.gone() } // !\n}\nnew A().gone() // !",
    "override": "class A extends require('lib').Client {\n gone() {} // !\n run() { this.gone() }\n}",
    "annotation": {"a.ts": "import type { Client } from 'lib'\nfunction f(c: Client | null) {\n c.gone() // !\n}"},
    "parameter property": {
        "a.ts": "import * as lib from 'lib'\nclass A { constructor(private c: lib.Client) {}\n f() { this.c.gone() } } // !"
    },
    "JSX": {"a.tsx": "import * as Lib from 'lib'\nconst a = <div>\n<Lib.gone x={1} /></div> // !"},
    "Vue": {"a.vue": "<template>é</template>\n<script setup lang='ts'>\nimport l from 'lib'\nl.gone() // !\n</script>"},
    "Svelte": {"a.svelte": "<script>\nimport l from 'lib'\nl.gone() // !\n</script>\n<p>{l}</p>"},
    "a script with no ending": {"bin/run": "#!/usr/bin/env node\nrequire('lib').gone() // !"},
    "a script anywhere": {"tools/run": "#!/usr/bin/env -S npx tsx\nimport * as l from 'lib'\nconst a: number = l.gone() // !"},
    "Astro": {"a.astro": "---\nimport * as l from 'lib'\nconst a: 1 = l.gone() // !\n---\n<p>{l.gone()}</p> // !\n<script>\nl.gone() // !\n</script>"},
    "MDX": {"a.mdx": "# A\n\nimport * as l from 'lib'\n\n<l.gone /> // !\n\n```js\nl.gone()\n```\nSee `l.gone`."},
    "a sample in Markdown": {"README.md": "```js\nimport { gone } from 'lib'\n<script>require('lib').gone()</script>\n```"},
    "a script in Markdown": {"a.md": "# A\n<script setup>\nimport { gone } from 'lib' // !\n</script>"},
    "a Vue template": {"a.vue": "<template>\n<a @click='l.gone(1)'/> // !\n</template>\n<script setup>\nimport l from 'lib'\n</script>"},
    "a page": {"a.html": "<!-- <script>require('lib').gone()</script> -->\n<SCRIPT type=module>\nimport l from 'lib'\nl.gone() // !\n</SCRIPT>"},
    "a template": {"a.njk": "<script>\n{% if a %}\nrequire('lib').gone({{ a | dump }}) // !\n{% endif %}\n</script>"},
    "a build folder": {"src/a.js": "require('lib')", "build/webpack.js": "require('lib').gone() // !", "build/a.js": "require('lib').gone() // !", "dist/b.js": "require('lib').gone() // !"},
    "a minified file": {"a.min.js": "require('lib').gone() // !"},
    "import attributes": {"a.mjs": "import d from './d.json' assert { type: 'json' }\nimport defer * as l from 'lib'\nl.gone() // !"},
    "newer TypeScript": {"a.ts": "export type * from './b'\nimport l from 'lib'\nclass A<in out T> { accessor a = l.gone<{ a: 1 }>`b` } // !"},
    "Flow": {"a.js": "import l from 'lib'\nfunction f(a: number): void { l.gone() } // !"},
    "an ampersand in JSX": {"a.jsx": "import * as L from 'lib'\nconst a = <b>A & B\n<L.gone /></b> // !"},
    "a cast": {"a.ts": "import type { Client } from 'lib'\n;(value as Client).gone() // !"},
    "instanceof": "const l = require('lib')\nconst f = (a) => { if (a instanceof l.Client)\n a.gone() // !\n else a.gone() }",
    "a mock's original": {"a.js": "jest.mock('lib')\njest.requireActual('lib').gone() // !"},
    "CommonJS re-export": {
        "a.js": "exports.c = require('lib').create()",
        "b/c.js": "const { c } = require('../a')\nc.gone() // !",
    },
    "a chain of re-exports": {
        "tsconfig.json": '{"compilerOptions": {"paths": {"#/*": ["src/*"]}}} // with a comment',
        "src/a.ts": "import { create } from 'lib'\nexport const c = create()\nexport const d = {}",
        "src/all/index.ts": "export * from '../a.js'\nexport * from './index'",
        "src/b.ts": "import { c as mine, d } from '#/all'\nd.gone()\nmine.gone() // !",
    },
    "an exported factory": {
        "a.js": "import lib from 'lib'\nexport default function make() { return lib.create() }",
        "b.js": "import make from './a'\nmake().gone() // !",
    },
    "a loop": "let c = require('lib').create()\nwhile (more()) c = c.keep()\nc.gone() // !",
    "built output": {"src/a.js": "require('lib').gone() // !", "dist/a.js": "exports.__esModule = true\nrequire('lib').gone()"},
    "tested": "const l = require('lib')\nif (typeof l.gone === 'function') l.gone()\nl.gone?.()\nl.gone() // !",
    "either name": "const l = require('lib')\nconst f = l.other || l.gone\nif (l.other) l.other()\nelse l.gone()",
    "a version check": "const l = require('lib')\nif (l.version < '2') {\n l.gone()\n}",
    "a catch that uses the package is no guard": "const l = require('lib')\ntry { l.gone() } catch { l.other() } // !",
    "a catch is no guard": "const l = require('lib')\ntry { l.gone() } catch (e) { log(e) } // !",
}  # fmt: skip


@pytest.mark.parametrize("client", CLIENTS.values(), ids=CLIENTS)
def test_the_marked_lines_are_cited(compare, client):
    files = {"app.js": client} if isinstance(client, str) else client
    lines = {path: dedent(code).removeprefix("\n").split("\n") for path, code in files.items()}
    marked = {(path, at) for path in lines for at, line in enumerate(lines[path], 1) if line.endswith("// !")}
    result = compare(OLD, NEW, files)
    findings = result.observations
    assert not result.gaps
    assert {(site.path, site.line) for one in findings if not one.guarded for site in one.sites} == marked


def test_an_alias_is_what_the_code_imports(found):
    client = "require('lib').gone()\nrequire('mine').gone()"
    assert found(OLD, NEW, client, alias="mine") == "breaks name-removed 2"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(found, encoding):
    client = {"a.js": "const lib = require('lib')\r\nlib.gone()\r\n".encode(encoding)}
    assert found(OLD, NEW, client) == "breaks name-removed 2"


def test_a_file_that_does_not_parse_is_a_named_gap(compare):
    client = {"a.js": "const lib = require('lib')\n" + "%% )) ?? ]] @@ ## " * 10}
    assert compare(OLD, NEW, client).gaps == [
        Gap("file", "a.js was not wholly understood, so some of its uses may be missed")
    ]


@pytest.mark.parametrize(
    "files",
    [{"a.coffee": "lib = require 'lib'"}, {"a.js.jinja": "require('lib').gone()"}, {"a.html": "<script type='text/x'>import 'lib'</script><pre>import 'other'</pre>"}, {"a.marko": "import { gone } from 'lib/deep'"}, {"a.js": "define(['a', 'lib'], (a, lib) => lib.gone())"},
     {"package.json": {"scripts": {"a": 'node -e "require(\'lib\').gone()"'}}}, {"a.js": "const lib = require('lib')\nlet a = 1 lib ## 2"},
     {"a.js": "exports.c = require('lib').create()", "b.js": "const { c } = require('./a')\nlet a = 1 c ## 2"},
     {"a.js": "require('lib')\n" + "0\n" * (1 << 20)}],
    ids=["CoffeeScript", "a template of code", "another kind of script", "an unknown template", "AMD", "inline", "a fault at a use", "a fault in another file", "too large"],
)  # fmt: skip
def test_code_that_is_not_understood_is_a_gap(compare, files):
    assert [gap.code for gap in compare(OLD, NEW, files).gaps] == ["file"]
    assert compare(OLD, NEW, files, name="other").gaps == []


def test_words_about_importing_are_no_gap(compare):
    assert compare(OLD, NEW, {".lintrc.json": {"message": 'Do not import from "lib"'}}).gaps == []


@pytest.mark.parametrize(
    ("entry_points", "paths"), [(["host.run"], ["a.js"]), (["host", "host/cli.run"], ["a.js", "cli.js"]), (None, ["a.js", "cli.js"])]
)  # fmt: skip
def test_a_dependent_counts_only_as_far_as_the_repo_loads_it(compare, entry_points, paths):
    call = "require('lib').gone()"
    host = {"package.json": {"name": "host"}, "index.js": "require('./a')", "a.js": call, "cli.js": call}
    (found,) = compare(OLD, NEW, host, entry_points=entry_points, breaks_only=True).observations
    assert [site.path for site in found.sites] == paths


@pytest.mark.parametrize(("declared", "paths"), [("^1.0.0", ["b.js"]), ("workspace:*", ["b.js"]), (">=1", ["b.js", "own/src/a.js"])])  # fmt: skip
def test_an_indirect_move_leaves_alone_the_copy_that_a_folder_declares(compare, declared, paths):
    call = "require('lib').gone()"
    files = {"own/package.json": {"devDependencies": {"lib": declared}}, "own/src/a.js": call, "b.js": call}
    (found,) = compare(OLD, NEW, files, breaks_only=True).observations
    assert [site.path for site in found.sites] == paths


def test_a_lone_carriage_return_ends_a_line(found):
    assert found(OLD, NEW, "const lib = require('lib') // why\rlib.gone()\r") == "breaks name-removed 2"


@pytest.mark.parametrize(
    ("path", "line"),
    [("a.css", "@import 'lib/dist/theme.css';"), ("a.scss", '@use "~lib/dist/theme";'), ("a.less", "@import (less) '../node_modules/lib/dist/theme';"),
     ("a.vue", "<style>@import url(lib/dist/theme.css);</style>"), ("a.svelte", "<style>@import 'lib/dist/theme.css';</style>"), ("a.html", '<link href="node_modules/lib/dist/theme.css">'),
     ("angular.json", '{"styles": ["node_modules/lib/dist/theme.css"]}'), ("a.js", "import 'lib/dist/theme.css'"), ("a.js", "import(`lib/dist/${name}.css`)")],
)  # fmt: skip
def test_a_file_that_is_loaded_by_its_path(compare, found, path, line):
    old = {"index.js": "", "dist/theme.css": "a { top: 1px }"}
    assert found(old, {"index.js": ""}, {path: ";\n" + line}) == "breaks module-removed 2"
    bodies = compare(old, old | {"dist/theme.css": "a { top: 2px }"}, {path: line}).bodies
    assert "changed" in {body.status for body in bodies}


def test_what_is_done_with_plain_data_is_no_use(compare):
    code = "exports.load = (text) => JSON.parse(text)\nexports.name = () => 'a'"
    uses = compare(code, code, "const l = require('lib')\nl.load(a).books.length\nl.name().trim()").uses
    assert [use.name for use in uses] == ["lib", "lib.load", "lib.name"]


def test_an_import_that_is_handed_on_is_a_use_at_that_line(compare):
    uses = compare(OLD, OLD, "import { keep } from 'lib'\nhost.use(keep)").uses
    assert ("lib.keep", "read", 2) in [(use.name, use.kind, use.site.line) for use in uses]


def test_a_use_says_what_the_notes_need(compare):
    old = "class Client { get(url, options) { return helper(url) } }\nfunction helper(x) { return x + 1 }\n"
    old += "exports.create = () => new Client()"
    client = "const c = require('lib').create()\nc.get('/a', {\n retry: [{ on: 'x' }] })"
    _, create, get = compare(old, old, client).uses
    assert (create.name, get.name, get.aliases) == ("lib.create", "lib.Client.get", ["lib.create.get"])
    assert (get.keywords, get.literals, get.parameters) == (
        {"retry": 3, "on": 3},
        ["/a", "x"],
        ["url", "options"],
    )


@pytest.mark.parametrize(("length", "effects", "gaps"), [(90, ["proven"], 0), (120, [], 1), (50_000, [], 1)])
def test_a_long_chain_is_followed_or_named_as_a_gap(compare, length, effects, gaps):
    result = compare(OLD, NEW, {"a.ts": "require('lib').create()" + ".keep()" * length + ".gone()"})
    assert ([one.certainty for one in result.observations], len(result.gaps)) == (effects, gaps)


@pytest.mark.parametrize("ending", [".vue", ".astro", ".mdx", ".html"])
def test_the_code_of_any_markup_keeps_its_lines_and_columns(ending):
    pieces = "<script>|</script>|<style>|<!--|-->|---\n|```|`|\n|\n\n|import a from 'b'|a.b|é|{{|}}| |<script lang='ts'".split(
        "|"
    )
    chance = random.Random(1)
    for _ in range(300):
        content = "".join(chance.choices(pieces, k=25))
        code = code_of(f"a{ending}", content)
        assert all(
            kept == written or (kept in " ;_" and written != "\n")
            for kept, written in zip(code, content[: len(code)], strict=True)
        )


@pytest.mark.parametrize(
    "middle",
    [
        "export * from './a'",
        "export * /* all */ from './a'",
        "import * as all from './a'\nexport = all",
        "module.exports = require('./a')",
    ],
)
def test_an_export_is_followed_through_a_file_that_never_names_it(compare, middle):
    files = {
        "a.ts": "import lib from 'lib'\nexport const client = lib",
        "b.ts": middle,
        "c.ts": "import { client } from './b'\nclient.gone()",
    }
    (found,) = compare("exports.gone = () => 1", "exports.kept = 1", files).observations
    assert [site.path for site in found.sites] == ["c.ts"]


@pytest.mark.parametrize(
    ("code", "may_load"),
    [("require(name)", True), ("import(process.env.A)", True), ("require('li' + rest)", True), ("require(`${a}b`)", True),
     ("const name = x ? 'fs' : 'lib'\nrequire(name)", True), ("require(path.join(name, 'a.js'))", True), ("require.resolve(name)", True),
     ("require(path.resolve('node_modules', name))", True), ("const load = createRequire(url)\nload(name)", True),
     ("const require = createRequire(url)\nrequire(name)", True), ("createRequire(url)('li' + 'b')", True), ("import.meta.resolve(name)", True),
     ("let name = 'fs'\nname = other\nrequire(name)", True), ("require(['l', 'ib'].join(''))", True),
     ("require('./' + name)", False), ("require(`plugin-${name}`)", False), ("require(`${name}-loader`)", False), ("require(__dirname + name)", False),
     ("const root = path.resolve(a)\nrequire(path.join(root, name))", False), ("import(pathToFileURL(file).href)", False),
     ("const at = (one) => `./${one}`\nrequire(at(name))", False), ("const name = 'fs'\nrequire(name)", False), ("require(['fs'].join())", False),
     ("function f(require) { require(name) }", False), ("loader.import(name)", False), ("// require(name)", False)],
)  # fmt: skip
def test_a_computed_name_counts_for_the_packages_that_it_can_be(compare, code, may_load):
    assert bool(compare("", "", code).runs) == may_load


@pytest.mark.parametrize(
    ("code", "absent"),
    [("import './made/a.js'", ["src/made/a.js"]), ("import { a } from '@/made'\na()", ["src/made"]), ("require('../local.config')", ["local.config"]),
     ("import './b'; import './data'; import './a.css'; import './a.svg?url'; require('..')", []), ("import type { A } from './made'", []),
     ("import '../dist/a'; import '../compiled/a'; import '../js/a'", []), ("// import './made'\nconst a = `import './made'`", [])],
)  # fmt: skip
def test_own_modules_that_the_repo_lacks_are_listed(compare, code, absent):
    settings = {"package.json": {"main": "js/index.js"}, "tsconfig.json": {"compilerOptions": {"outDir": "compiled"}}}  # fmt: skip
    assert (
        compare("", "", {"src/a.ts": code, "src/b.ts": "", "src/data.json": "1"} | settings).absent == absent
    )


ALIAS = {"compilerOptions": {"paths": {"own/*": ["../src/*"]}}}


@pytest.mark.parametrize(
    "configs",
    [{"tsconfig.json": {"extends": ["./missing", "./conf/a"]}, "conf/a.json": ALIAS},
     {"tsconfig.json": {"extends": "@our/conf/a.json"}, "conf/a.json": ALIAS, "conf/package.json": {"name": "@our/conf"}},
     {"tsconfig.json": {"extends": "conf/web"}, "conf/a.json": ALIAS, "conf/package.json": {"name": "conf", "exports": {"./web": "./a.json"}}},
     {"tsconfig.json": {"extends": "./x/y/a"}, "x/y/a.json": {"extends": "./a", "compilerOptions": {"paths": {"own/*": ["${configDir}/src/*"]}}}},
     {"tsconfig.json": {"files": [], "references": [{"path": "./node.json"}, {"path": "./app.json"}]},
      "node.json": {"include": ["vite.config.ts"]}, "app.json": {"include": ["src/**/*"], "extends": "./conf/a"}, "conf/a.json": ALIAS}],
)  # fmt: skip
def test_a_config_takes_its_options_from_those_that_it_names(found, configs):
    client = {"src/b.ts": "export * from 'lib'", "src/a.ts": "import * as b from 'own/b'\nb.f()"}
    assert found("exports.f = () => 1", "exports.g = 1", client | configs).endswith(" 2")


@pytest.mark.parametrize(
    ("call", "passes_more"),
    [("F(a, { b: 1 })", False), ("<F b={c} />", False), ("F(a, given)", True), ("F(a, { ...given })", True), ("F(...all)", True), ("<F {...props} />", True)],
)  # fmt: skip
def test_a_call_says_if_it_passes_options_that_were_not_read(compare, call, passes_more):
    code = "exports.F = (text, options) => 1"
    uses = compare(code, code, {"a.jsx": f"import {{ F }} from 'lib'\nuse({call})"}).uses
    assert any(use.passes_more for use in uses) == passes_more
