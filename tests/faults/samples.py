"""A small, sound sample of each format that depbump reads."""

# ruff: noqa: E501

PYPROJECT = """
    [project]
    name = "app"
    requires-python = ">=3.10"
    dependencies = ["a[x]>=1,<2; python_version < '3.13'"]
    optional-dependencies.more = ["b~=1.0"]
    [dependency-groups]
    dev = ["c", { include-group = "lint" }]
    lint = ["d==1.0"]
    [tool.uv]
    workspace = { members = ["libs/*"] }
    sources = { c = { git = "https://host.test/c" }, b = { index = "own" } }
    index = [{ name = "own", url = "https://host.test/simple" }]
"""
PACKAGE = """
    {"name": "app", "packageManager": "%s", "workspaces": ["libs/*"], "engines": {"node": ">=18"},
     "dependencies": {"a": "^1.0.0"}, "devDependencies": {"b": "npm:@s/c@~1.0.0"}, "overrides": {"d": "1"}}
"""
PROJECTS = {
    "pip": {
        "requirements.in": "-c limits.txt\na[x]>=1 ; sys_platform == 'linux' # why\n-e ./lib\nb @ git+https://b.test/b",
        "limits.txt": "--index-url https://host.test/simple\na<4\n",
        "requirements.txt": "# pip-compile requirements.in\na==1.0 \\\n  --hash=sha256:00\n  # via -r requirements.in",
    },
    "setuptools": {
        "setup.py": 'A = ["a>=1"]\nsetup(name="app", install_requires=A + ["b"], extras_require={"x": ["c"]})',
        "setup.cfg": "[options]\npython_requires = >=3.9\ninstall_requires =\n  d==1.0\n[options.extras_require]\ny = e",
    },
    "uv": {
        "pyproject.toml": PYPROJECT,
        "uv.lock": """
            version = 1
            [[package]]
            name = "a"
            version = "1.0"
            source = { registry = "https://host.test/simple" }
            resolution-markers = ["python_full_version < '3.13'"]
            dependencies = [{ name = "b" }]
            [[package]]
            name = "app"
            source = { editable = "." }
            dependencies = [{ name = "a", version = "1.0" }]
        """,
    },
    "script": {"run.py": '# /// script\n# requires-python = ">=3.11"\n# dependencies = ["a==1.0"]\n# ///\n'},
    "poetry": {
        "pyproject.toml": """
            [tool.poetry]
            name = "app"
            source = [{ name = "own", url = "https://host.test/simple", priority = "explicit" }]
            dependencies = { python = "^3.10", a = "^1.0 || ~2.1", b = [{ version = "1.*", python = "<3.12" }] }
            group.dev.dependencies.c = { version = "1.0", extras = ["x"], source = "own" }
        """,
        "poetry.lock": '[[package]]\nname = "a"\nversion = "1.0"\ndependencies = { b = ">=1" }\n'
        '[metadata]\nlock-version = "2.1"',
    },
    "pipenv": {
        "Pipfile": '[packages]\na = "*"\nb = { version = "==1.0", extras = ["x"] }\n[requires]\npython_version = "3.11"',
        "Pipfile.lock": '{"_meta": {"pipfile-spec": 6}, "default": {"a": {"version": "==1.0"}}, "develop": {}}',
    },
    "npm": {
        "package.json": PACKAGE % "npm@10.0.0",
        "package-lock.json": """
            {"lockfileVersion": 3, "packages": {"": {"dependencies": {"a": "^1.0.0"}},
             "node_modules/a": {"version": "1.0.0", "peerDependencies": {"b": "1"}, "resolved": "https://a.test/a.tgz"},
             "node_modules/b": {"name": "@s/c", "version": "1.0.1"}, "node_modules/e": {"link": true}}}
        """,
    },
    "pnpm": {
        "package.json": PACKAGE.replace("^1.0.0", "catalog:") % "pnpm@10.0.0",
        "pnpm-workspace.yaml": 'packages: ["libs/*", "!libs/{a,b}"]\ncatalog:\n  a: "^1.0.0"\ncatalogs: {old: {a: "1"}}',
        "pnpm-lock.yaml": """
            lockfileVersion: "9.0"
            importers:
              .:
                dependencies:
                  a: {specifier: "catalog:", version: "1.0.0(b@1.0.0)"}
            packages:
              a@1.0.0: {peerDependencies: {b: "1"}}
            snapshots:
              a@1.0.0(b@1.0.0): {dependencies: {b: "1.0.0"}}
        """,
    },
    "yarn 1": {
        "package.json": PACKAGE % "yarn@1.22.0",
        "yarn.lock": '# yarn lockfile v1\n"a@^1.0.0", a@1:\n  version "1.0.0"\n  dependencies:\n    b "1"\n',
    },
    "yarn 4": {
        "package.json": PACKAGE % "yarn@4.0.0",
        "yarn.lock": '__metadata:\n  version: 8\n"a@npm:^1.0.0":\n  resolution: "a@npm:1.0.0"\n  dependencies: {b: "1"}',
    },
    "bun": {
        "package.json": PACKAGE % "bun@1.2.0",
        "bun.lock": '{"lockfileVersion": 1, "workspaces": {"": {"name": "app"}}, "packages": {"a": ["a@1.0.0", "", {}],}}',
    },
    "cargo": {
        "Cargo.toml": """
            [workspace]
            members = ["crates/*"]
            dependencies = { a = "1.0" }
            [package]
            name = "app"
            rust-version = "1.70"
            [dependencies]
            a.workspace = true
            b = { package = "c", version = ">=0.1, <0.3", features = ["x"], registry = "own" }
            [target.'cfg(unix)'.dev-dependencies]
            d = "=1.0.0"
            [patch.crates-io]
            e = { path = "e" }
        """,
        "Cargo.lock": 'version = 4\n[[package]]\nname = "app"\nversion = "0.1.0"\ndependencies = ["a 1.0.0"]\n'
        '[[package]]\nname = "a"\nversion = "1.0.0"\nsource = "registry+https://host.test/index"',
    },
    "go": {
        "go.mod": 'module x.io/app\ngo 1.22\nrequire (\n\t"x.io/a" v1.0.0\n\tx.io/b v0.1.0 // indirect\n)\n'
        "replace x.io/c v1.0.0 => ../c\nexclude x.io/a v1.1.0\ntool x.io/b/cmd\n",
        "go.work": "go 1.22\nuse (\n\t.\n)\nreplace x.io/d => x.io/e v1.0.0\n",
    },
}
WHEN = "2020-01-01T00:00:00Z"
WHEEL = {"filename": "demo-1.0-py3-none-any.whl", "url": "//host.test/a.whl", "hashes": {"sha256": "00"}}
RELEASE = {
    "engines": {"node": ">=18"},
    "dependencies": {"a": "1"},
    "peerDependencies": {"b": "^2"},
    "repository": {"url": "git+ssh://git@host.test:22/a/b.git", "directory": "c"},
    "homepage": "https://host.test/a/b/tree/main/c#readme",
    "bin": {"a": "a.js"},
    "dist": {"tarball": "https://host.test/a.tgz", "shasum": "00"},
}
NEED = {"name": "a", "req": "^1", "optional": False, "kind": "normal"}
ANSWERS = {
    "simple JSON": {"files": [WHEEL | {"upload-time": WHEN, "requires-python": ">=3", "yanked": "why"}]},
    "simple HTML": '<a href="//host.test/demo-1.0.tar.gz#sha256=00" data-requires-python="&gt;=3" data-yanked>a</a>',
    "core metadata": "Metadata-Version: 2.1\nProject-URL: Source, https://host.test/a/b\n"
    "Requires-Dist: a (>=1,<2) ; (python_version < '3.12' or extra == 'x')\n\nText",
    "packument": {"versions": {"1.0.0-rc.1": RELEASE}, "time": {"1.0.0-rc.1": WHEN}, "dist-tags": {}},
    "cargo index": {"name": "b", "vers": "1.0.0", "deps": [NEED], "cksum": "00", "pubtime": WHEN},
    "go list": "v1.0.0\nv1.1.0-rc.1\nv2.0.0+incompatible\nv0.0.0-20200101000000-abcdefabcdef\n",
    "go info": {"Version": "v1.0.0", "Time": WHEN, "Origin": {"URL": "https://host.test/a/b", "Subdir": "c"}},
    "go.mod": "// Deprecated: why\nmodule x.io/a\ngo 1.21\nrequire x.io/b v1.0.0\nretract [v1.0.0, v1.0.1] // why",
}
RANGES = {
    "pypi": ">=1.0,!=1.1.*,~=1.2 || ==3\n1!1.0a1.post2+x\n1.2.3",
    "npm": "^1.2.x || >=2.0.0-rc.1 <3 || 4 - 5\n1.0.0-a.1+b\n1.2.3",
    "cargo": ">=1.0, <2.0.0-a, ~1.2, 1.*\n1.0.0-a.1+b\n1.2.3",
    "golang": ">=v1.0.0\nv0.0.0-20200101000000-abcdefabcdef\nv1.2.3",
}
NOTES = {
    "CHANGELOG.md": "# Log\n## [2.0.0] - 2020-01-01\n### Breaking\n- Removed `a.b(c=1)`, see [it][1] (#3)\n"
    "  - **d:** more\n```js\nx\n```\n| a | b |\n|---|---|\n| `c` | d |\n\n## 1.0.0\n> old\n\n[1]: https://a.test",
    "CHANGES.rst": "2.0.0 (2020-01-01)\n==================\n\nRemoved\n-------\n\n* :func:`~a.b` and ``c``.\n\n"
    ".. note::\n   See `it <https://a.test>`_::\n\n     code\n\n1.0.0\n=====\n\n1. Old",
    "notes.html": '<!doctype html><main><h2 id="a">2.0.0<a href="#a">#</a></h2><ul><li>Removed <code>a</code>'
    "<pre>x</pre></li></ul><table><tr><td>b</td></tr></table><h2>1.0.0</h2><p>Old &amp; gone</p></main>",
}
CODE = {
    "pypi": (
        """
        from typing import overload
        __all__ = ["A", "f"] + ["g"]
        class A(dict):
            x: int = 1
            def __init__(self, a, *, b=None): self.c = a
            @property
            def p(self): return f"{self.c!r}"
        def f(a, /, b=(1, 2), *c, **d):
            "Text."
            if not a: raise ValueError(a)
            return A([x for x in c], b=lambda: d)
        g = f
        """,
        """
        import demo as d
        from demo import A, f
        class B(A):
            def m(self): return super().p
        try: d.g(1, b=2).c["k"]
        except ImportError: getattr(d, "f")(*[f], **{})
        """,
    ),
    "npm": (
        """
        class A extends Error { constructor({ a = 1, ...b } = {}) { super(`${a}`); this.c = b } get p() { return /a/g } }
        async function f(a, [b], ...c) { for (const x of c) if (!a?.b) throw new A(x); return { a, m() {} } }
        Object.defineProperty(exports, "g", { get: () => f })
        module.exports = Object.assign(exports, { A, f })
        """,
        """
        import d, { A as B } from "demo"
        const { f, ...rest } = require("demo")
        class C extends B { m() { return this.p } }
        try { (await d.g(1, [2])).m() } catch { new B({ a: f }).c["k"] }
        """,
    ),
    "cargo": (
        """
        pub mod m { #[derive(Clone)] pub struct A<T = u8> { pub c: T } pub enum E { X(u8), Y { z: i8 } } }
        pub use m::{A, E as F};
        pub trait T { type I; fn t(&self) -> Self::I; }
        impl<U: Clone> A<U> where U: Send { pub fn new(c: U) -> Self { A { c } } }
        #[cfg(any(unix, feature = "x"))] pub fn f<'a>(a: &'a str) -> Result<A, ()> { Err(()) }
        #[macro_export] macro_rules! g { ($a:expr) => { $a }; }
        """,
        """
        use demo::{m::*, F, T};
        struct B;
        impl T for B { type I = u8; fn t(&self) -> u8 { demo::g!(A::new(1).c) } }
        fn run(e: F) -> Option<u8> { let A { c } = demo::f("a").ok()?; match e { F::X(x) => Some(x), _ => None } }
        """,
    ),
    "golang": (
        """
        package demo
        import "io"
        type A[T any] struct { io.Reader; C map[string]T }
        type I interface { M(a ...int) (b error) }
        const ( X = iota; Y )
        func (a *A[T]) P() []T { return nil }
        func F(a string, o func(int) bool) (*A[int], error) { if a == "" { panic(a) }; return &A[int]{}, nil }
        """,
        """
        package app
        import d "x.io/demo"
        type B struct{ *d.A[int] }
        func (B) M(a ...int) error { return nil }
        var _ d.I = B{}
        func run() { if a, err := d.F("a", nil); err == nil { for _, v := range a.P() { _ = a.C["k"] + v + d.Y } } }
        """,
    ),
}
"""A package's code, and code that uses it."""
