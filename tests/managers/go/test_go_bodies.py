"""Which changes to a module leave the code behind a use identical, and which must not."""

from tests.managers.go.proxy import go_mod, publish

CALL = "var _ = lib.F()"
TYPE = "type T struct{}\nfunc F() T { return T{} }\n"


def varied(code, old="1", new="2", client=CALL, **others):
    """`code` is lib.go, with `@@` where the versions differ. In other files' names, `__` is a slash."""
    files = {"lib.go": f"package lib\n{code}\n"}
    files |= {".".join(name.replace("__", "/").rsplit("_", 1)): text for name, text in others.items()}
    return *({name: text.replace("@@", one) for name, text in files.items()} for one in (old, new)), client


SAME = {
    "layout": varied("@@", "func F() int { return g(1, 2) }\nfunc g(a, b int) int { return a }",
        "// F does.\nfunc F() int {\n\treturn g(\n1,\n2,\n)\n}\nfunc g(a, b int) int { return a }"),
    "locals": varied("func F() int { @@ := 1; return @@ }", "n", "total"),
    "alias": varied('import @@ "strings"\nfunc F() string { return @@.ToUpper("a") }', "strings", "s"),
    "other": varied("func F() int { return 1 }\nfunc G() int { return @@ }"),
    "unnamed": varied(TYPE + "func (T) other() int { return @@ }"),
    "sentinel": varied('import "errors"\nvar ErrOther = errors.New("@@")\nfunc F() int { return 1 }'),
    "exotic": varied("func F() int { return g() }", g_linux_go="package lib\nfunc g() int { return 1 }",
        g_plan9_go="package lib\nfunc g() int { return @@ }"),
    "respelled": varied("func F() int { return g() }", "// +build linux,!x darwin,!x",
        "//go:build (linux || darwin || zos) && !x", g_go="@@\n\npackage lib\nfunc g() int { return 1 }"),
}  # fmt: skip
CHANGED = {
    "deep": varied('import "x.io/deep/sub"\nfunc F() int { return sub.G() }',
        sub__a_go="package sub\nconst n = @@\nfunc G() int { return n }"),
    "swapped": varied("func F() int { return g(1, 2) }\nfunc g(@@ int) int { return a - b }", "a, b", "b, a"),
    "comma": varied("func F() []int { return []int{1@@ -2} }", ",", ""),
    "dynamic": varied("type i interface{ do() int }\ntype t struct{}\nfunc (t) do() int { return @@ }\n"
        "func F() int { return i(t{}).do() }"),
    "stringer": varied(TYPE + "@@", "", 'func (T) String() string { return "" }'),
    "handed": varied(TYPE + "func (T) RoundTrip() int { return @@ }",
        client='import "net/http"\nvar _ = http.Client{Transport: lib.F()}'),
    "untyped": varied(TYPE + "func (T) Got() int { return @@ }",
        client="var _ = any(lib.F()).(interface{ Got() int }).Got()"),
    "asked": varied("type T struct{}\n@@\nfunc F() bool { _, ok := any(T{}).(interface{ Z() }); return ok }",
        "", "func (T) Z() {}"),
    "askedhere": varied(TYPE + "@@", "", "func (T) Z() {}",
        client="var _, ok = any(lib.F()).(interface{ Z() })"),
    "closure": varied("func F() (f func() int) { for i := range 2 { f = func() int { return i } }; return }",
        "1.20", "1.22", go_mod="go @@"),
    "sliced": varied("func F() (s []int) { for _, a := range [][1]int{{1}} { s = a[:] }; return }",
        "1.20", "1.22", go_mod="go @@"),
    "init": varied("var n int\nfunc init() { n = @@ }\nfunc F() int { return 1 }"),
    "registered": varied("var _ = set(@@)\nfunc set(int) int { return 0 }\nfunc F() int { return 1 }"),
    "iota": varied("const (\n@@\n)\nfunc F() int { return b }", "a = iota\nb", "a = iota\nc\nb"),
    "windows": varied("func F() int { return g() }", g_linux_go="package lib\nfunc g() int { return 1 }",
        g_windows_go="package lib\nfunc g() int { return @@ }"),
    "tagged": varied(
        "func F() int { return 1 }", a_go="//go:build debug\n\npackage lib\nfunc init() { print(@@) }"
    ),
    "import": varied('import "@@/rand"\nfunc F() any { return rand.Read }', "crypto", "math"),
    "embedded": varied(
        'import _ "embed"\n//go:embed a.txt\nvar s string\nfunc F() string { return s }', a_txt="@@"
    ),
    "assembly": varied("func F() int", f_amd64_s="MOVQ $@@, AX"),
    "registering": varied("@@func F() int { return 1 }", "", 'import "expvar"\nvar _ expvar.Var\n'),
    "shipped": varied("func F() int { return g() }", g_linux_go="package lib\nfunc g() int { return 1 }",
        g_netbsd_go="package lib\nfunc g() int { return @@ }"),
    "fresh": varied("func @@() int { return 1 }", "Old", "F"),
    "cgo": varied('// int f() { return @@; }\nimport "C"\nfunc F() int { return int(C.f()) }'),
}  # fmt: skip


def test_the_code_is_identical_only_if_it_does_the_same(depbump, repo, registry):
    rows = SAME | CHANGED
    for name, (old, new, client) in rows.items():
        publish(registry, f"x.io/{name}", "v0.1.0", old, mod=old.get("go.mod", ""))
        publish(registry, f"x.io/{name}", "v0.2.0", new, mod=new.get("go.mod", ""))
        repo.write({f"{name}/a.go": f'package app\nimport lib "x.io/{name}"\n{client}\n'})
    repo.write({"Makefile": "dist:\n\tGOOS=netbsd go build\n"})
    repo.write({"go.mod": go_mod(*(f"x.io/{name} v0.1.0" for name in rows))})
    plan = {name.removeprefix("x.io/"): row for name, row in depbump.upgrades().items()}
    outcomes = {name: row.get("basis") or row.get("cause") for name, row in plan.items()}
    assert outcomes == dict.fromkeys(SAME, "unchanged") | dict.fromkeys(CHANGED, "no-notes")
