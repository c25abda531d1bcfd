"""Each row reaches `F` or `Do` in another way. A minor in which they lose their parameter is never safe."""

# ruff: noqa: E501

import os
import shutil
import subprocess

import pytest

from tests.managers.go.proxy import go_mod, publish

LIBRARY = """package lib
type T struct{}
type I interface { Do(%s) int }
type Options struct { On func(%s) int; Inner *T }
func Keep() {}
func New() *T { return nil }
func Any() I { return nil }
func Each(f func(*T)) {}
func All() func(func(*T) bool) { return nil }
func Of[A any](a A) A { return a }
func (*T) Do(%s) int { return 1 }
func F(%s) int { return 1 }
"""


def using(package, code):
    return f'import "{package}"\n{code}'


ROWS = {
    "deferred": "func f() { defer lib.F(1) }",
    "started": "func f() { go lib.New().Do(1) }",
    "selected": "func f(c chan int) { select { case c <- lib.F(1): } }",
    "labelled": "func f() { a: for { lib.F(1); break a } }",
    "post": "func f() { for i := 0; i < 1; i += lib.F(1) {} }",
    "dead": "const on = false\nfunc f() { if on { lib.F(1) } }",
    "key": "var _ = map[int]int{lib.F(1): 1}",
    "bound": "var _ = []int{}[:lib.F(1)]",
    "switchinit": "func f() { switch t := lib.New(); { default: t.Do(1) } }",
    "variable": "var g = lib.F\nfunc f() { g(1) }",
    "methodvalue": "func f() { g := lib.New().Do; g(1) }",
    "methodexpression": "func f() { (*lib.T).Do(nil, 1) }",
    "table": 'var m = map[string]func(int) int{"a": lib.F}',
    "argument": "func g(func(int) int) {}\nfunc f() { g(lib.F) }",
    "callback": "func f() { lib.Each(func(t *lib.T) { t.Do(1) }) }",
    "ranged": "func f() { for t := range lib.All() { t.Do(1) } }",
    "generic": "func id[A any](a A) A { return a }\nfunc f() { id(lib.New()).Do(1) }",
    "theirgeneric": "func f() { lib.Of(lib.New()).Do(1) }",
    "box": "type B[A any] struct{ v A }\nfunc f(b B[*lib.T]) { b.v.Do(1) }",
    "constraint": "func f[A lib.I](a A) { a.Do(1) }",
    "coreslice": "func f[S ~[]*lib.T](s S) { s[0].Do(1) }",
    "owninterface": "type D interface{ Do(int) int }\nvar _ D = lib.New()",
    "embedded": "type S struct{ *lib.T }\nfunc f(s S) { s.Do(1) }",
    "embeddedinterface": "type D interface{ lib.I }\nfunc f(d D) { d.Do(1) }",
    "implemented": "type S struct{}\nfunc (S) Do(int) int { return 0 }\nvar _ lib.I = S{}",
    "field": "var _ = lib.Options{On: func(int) int { return 0 }}",
    "elided": "var _ = []*lib.Options{{On: func(int) int { return 0 }}}",
    "defined": "type O lib.Options\nfunc f(o O) { o.Inner.Do(1) }",
    "channel": "func f(c chan *lib.T) { (<-c).Do(1) }",
    "typeswitch": "func f(v any) { switch t := v.(type) { case *lib.T: t.Do(1) } }",
    "once": using("sync", "var get = sync.OnceValue(lib.New)\nfunc f() { get().Do(1) }"),
    "oncefunc": using("sync", "func f() { sync.OnceValue(func() func(int) int { return lib.F })()(1) }"),
    "atomic": using("sync/atomic", "var p atomic.Pointer[lib.T]\nfunc f() { p.Load().Do(1) }"),
    "cloned": using("slices", "func f(s []*lib.T) { slices.Clone(s)[0].Do(1) }"),
    "clonedfunc": using("slices", "func f() { for _, g := range slices.Repeat([]*lib.Options{}, 1) { g.On(1) } }"),
    "ordered": using("cmp", "func f() { cmp.Or(lib.New(), nil).Do(1) }"),
    "twopackages": {
        "b/b.go": 'package b\nimport lib "x.io/@@"\nfunc Get() *lib.T { return nil }',
        "c/c.go": 'package c\nimport "example.com/app/@@/b"\nfunc f() { b.Get().Do(1) }'},
    "reexported": {
        "b/b.go": 'package b\nimport lib "x.io/@@"\nvar G = lib.F',
        "c/c.go": 'package c\nimport "example.com/app/@@/b"\nfunc f() { b.G(1) }'},
    "twohops": {
        "b.go": 'package app\nimport lib "x.io/@@"\nvar g = lib.F', "c.go": "package app\nvar h = g",
        "d.go": "package app\nfunc f() { h(1) }"},
    "inferred": {
        "b.go": 'package app\nimport lib "x.io/@@"\nvar t = lib.New()',
        "c.go": "package app\ntype D interface{ Do(int) int }", "d.go": "package app\nvar _ D = t"},
    "farinterface": {
        "b.go": 'package app\nimport lib "x.io/@@"\nfunc get() *lib.T { return nil }',
        "c.go": "package app\ntype D interface{ Do(int) int }\nfunc use(D) {}\nvar mid = get",
        "d.go": "package app\nfunc f() { use(mid()) }"},
    "farimplementer": {
        "b.go": 'package app\nimport lib "x.io/@@"\ntype H struct{ I lib.I }',
        "c.go": "package app\ntype S struct{}\nfunc (S) Do(int) int { return 0 }\nvar h H",
        "d.go": "package app\nfunc f() { h.I = S{} }"},
    "externaltest": {"b_test.go": 'package app_test\nimport lib "x.io/@@"\nvar _ = lib.F(1)'},
    "tagged": {"b.go": '//go:build !never\n\npackage app\nimport lib "x.io/@@"\nvar _ = lib.F(1)'},
    "rawimport": {"b.go": "package app\nimport other `x.io/@@`\nvar _ = other.F(1)"},
    "semicolons": {"b.go": 'package app; import ("fmt"; lib "x.io/@@"); var _ = fmt.Sprint(lib.F(1))'},
}  # fmt: skip
AT_RUN_TIME = {
    "asserted": "func f() { any(lib.New()).(interface{ Do(int) int }).Do(1) }",
    "assertedfunc": "func f() { any(lib.F).(func(int) int)(1) }",
    "byname": using("reflect", 'func f() { reflect.ValueOf(lib.New()).MethodByName("Do").Call(nil) }'),
    "reflected": using("reflect", "func f() { reflect.ValueOf(lib.F).Call(nil) }"),
    "template": using("text/template", 'var _ = template.FuncMap{"f": lib.F}'),
}


@pytest.fixture
def clients(repo, registry):
    for name, client in (ROWS | AT_RUN_TIME).items():
        for version, parameter in ("v1.0.0", "a int"), ("v1.1.0", ""):
            publish(registry, f"x.io/{name}", version, {"a.go": LIBRARY.replace("%s", parameter)})
        files = {"a.go": 'package app\nimport lib "x.io/@@"\n\nvar _ = lib.Keep\n'}
        files |= (
            client if isinstance(client, dict) else {"a.go": files["a.go"].replace("\n\n", f"\n{client}\n")}
        )
        repo.write({f"{name}/{file}": text.replace("@@", name) for file, text in files.items()})

    def require(version):
        repo.write({"go.mod": go_mod(*(f"x.io/{name} {version}" for name in ROWS | AT_RUN_TIME))})

    return require


@pytest.mark.slow
def test_none_is_safe(depbump, clients):
    clients("v1.0.0")
    assert " ".join(name for name, row in depbump.upgrades().items() if row["verdict"] == "safe") == ""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_the_compiler_agrees(repo, env, clients):
    env |= {"GOSUMDB": "off", "GOFLAGS": "-mod=mod -modcacherw", "GOCACHE": os.environ.get("GOCACHE", "")}

    def failing(version):
        clients(version)
        argv = [
            "go",
            "list",
            "-e",
            "-export",
            "-test",
            "-f",
            "{{if not .Export}}{{.ImportPath}}{{end}}",
            "./...",
        ]
        done = subprocess.run(argv, cwd=repo.path, env=env, capture_output=True, text=True, check=True)
        return {
            path.split("/")[2].removesuffix(".test") for path in done.stdout.split() if "_test" not in path
        }

    assert failing("v1.0.0") == set()
    assert {name.removesuffix(".test]") for name in failing("v1.1.0")} == set(ROWS)
