"""Each row changes what a program does, by one feature of Go. None may be called unchanged."""

# ruff: noqa: E501

import pytest

from tests.managers.go.proxy import go_mod, publish
from tests.managers.go.test_go_bodies import TYPE, varied

ONE = "func F() int { return 1 }\n"
GET = "func F() int { return n }\n"


def method(heading, client, result="@@"):
    """The repo never names the method that changes."""
    return varied(TYPE + f"func (T) {heading} {{ return {result} }}", client=client)


def using(package, code):
    return f'import "{package}"\n{code}'


ROWS = {
    # Methods that code which was not read calls.
    "throughany": method("LogValue() int", using("log/slog", 'func f() { var v any = lib.F(); slog.Info("", v) }')),
    "inslice": method("LogValue() int", using("log/slog", 'func f() { slog.Info("", []any{lib.F()}...) }')),
    "inownstruct": method("MarshalYAML() int",
        using("y.io/yaml", "type S struct{ A lib.T }\nvar _ = yaml.Marshal(S{})")),
    "embeddedhere": method("ServeHTTP() int",
        using("net/http", 'type S struct{ lib.T }\nfunc f() { http.Handle("/", S{}) }')),
    "returned": method("RoundTrip() int", "func Transport() any { return lib.F() }"),
    "typeargument": method("Decode() int", using("y.io/codec", "var _ = codec.Parse[lib.T]()")),
    "inchannel": method("Do() int", using("y.io/pool", "func f(c chan any) { c <- lib.F(); pool.Run(c) }")),
    "signal": method("Signal() int", using("os", "func f(p *os.Process) { p.Signal(lib.F()) }")),
    "copyfs": method("Open() int", using("os", 'var _ = os.CopyFS("", lib.F())')),
    "afterfunc": method("AfterFunc() int", using("context", "var _, _ = context.WithCancel(lib.F())")),
    "temporary": method("Temporary() bool", using("net/url", "var _ = url.Error{Err: lib.F()}"), "@@ > 1"),
    "reflected": method("Do() int", using("reflect", "var _ = reflect.ValueOf(lib.F()).Method(0).Call(nil)")),
    "counted": varied(TYPE + "@@", "", "func (T) Z() {}", using("reflect", "var _ = reflect.TypeOf(lib.F())")),
    "jsonto": method("MarshalJSONTo() int", using("encoding/json", "var _, _ = json.Marshal(lib.F())")),
    "sealed": varied("type I interface{ z() }\ntype T struct{}\n@@\nfunc F() any { return T{} }", "",
        "func (T) z() {}", "var _, ok = lib.F().(lib.I)"),
    "promoted": varied("type in struct{}\nfunc (in) String() string { return \"@@\" }\n"
        "type T struct{ in }\nfunc F() T { return T{} }"),
    "genericmethod": varied("type T[A any] struct{}\nfunc (*T[A]) do() int { return @@ }\n"
        "func F() int { return new(T[int]).do() }"),
    "aliasreceiver": varied('type T struct{}\ntype U = T\nfunc (U) String() string { return "@@" }\n'
        "func F() T { return T{} }"),
    "methodvalue": varied("type t struct{}\nfunc (t) do() int { return @@ }\nvar g = t.do\n"
        "func F() int { return g(t{}) }"),
    # What runs on import.
    "initorder": varied(GET + "var n int", "1", "2",
        a_go="package lib\nfunc init() { n = n*10 + @@ }", b_go="package lib\nfunc init() { n *= 3 }"),
    "varorder": varied("var n int\nfunc a() int { n = 1; return 0 }\nfunc b() int { n = 2; return 0 }\n@@\n" + GET,
        "var x = a()\nvar y = b()", "var y = b()\nvar x = a()"),
    "mustcompile": varied(using("regexp", 'var other = regexp.MustCompile("@@")\n' + ONE), "a", "(a"),
    "callback": varied(using("strings", "var n int\nfunc set(r rune) rune { n = @@; return r }\n"
        'var other = strings.Map(set, "a")\n' + GET)),
    "reflectset": varied(using("reflect", "var n int\n"
        "var other = reflect.Copy(reflect.ValueOf(s), reflect.ValueOf([]int{@@}))\nvar s = []int{0}\n"
        "func F() int { return s[0] }")),
    "builtincopy": varied("var s = []int{0}\nvar other = copy(s, []int{@@})\nfunc F() int { return s[0] }"),
    "builtinappend": varied("var s = []int{0}\nvar other = append(s[:0], @@)\nfunc F() int { return s[0] }"),
    "received": varied("var c = make(chan int)\n@@\n" + ONE, "", "var other = <-c"),
    "indexed": varied("var s = []int{0, 0}\nvar other = s[@@]\n" + ONE),
    "dotcall": varied('import . "flag"\nvar other = Bool("v@@", false, "")\n' + ONE),
    "flag": varied(using("flag", 'var other = flag.Bool("v@@", false, "")\n' + ONE)),
    "secondname": varied("var n int\nfunc set() int { n = @@; return 0 }\nvar a, _ = 1, set()\n" + GET),
    "subinit": varied('import "x.io/subinit/sub"\nvar _ sub.T\n' + ONE,
        sub__a_go="package sub\ntype T int\nfunc init() { print(@@) }"),
    "blankimport": varied("@@\n" + ONE, "", 'import _ "time/tzdata"'),
    "testing": varied("@@\n" + ONE, "", 'import "C"'),
    # Comments and files that the toolchain reads.
    "embedblank": varied('import _ "embed"\n//go:embed @@\n\nvar s string\nfunc F() string { return s }',
        "a.txt", "b.txt", a_txt="a", b_txt="b"),
    "embedgo": varied('import _ "embed"\n//go:embed t/a.go\nvar s string\nfunc F() string { return s }',
        t__a_go="package t // @@"),
    "cgoflags": varied(ONE, a_go='package lib\n// #cgo LDFLAGS: -lz@@\nimport "C"'),
    "constructor": varied(ONE, a_go='package lib\nimport "C"', b_c="__attribute__((constructor)) void f() { @@; }"),
    "headerabove": varied('import "x.io/headerabove/sub"\nfunc F() int { return sub.G() }', include__a_h="#define N @@",
        sub__a_go='package sub\n// #include "../include/a.h"\nimport "C"\nfunc G() int { return C.N }'),
    "inc": varied('// #include "a.inc"\nimport "C"\nfunc F() int { return C.N }', a_inc="#define N @@"),
    "syso": varied(ONE, a_syso="@@"),
    "exported": varied('// int call();\nimport "C"\nfunc F() int { return int(C.call()) }',
        a_go='package lib\nimport "C"\n//export back\nfunc back() int { return @@ }'),
    "fromassembly": varied("func F() int\nfunc back() int { return @@ }", f_amd64_s="CALL ·back(SB)"),
    "pushed": varied("func F() int { return g() }\nfunc g() int", a_s="",
        b_go='package lib\nimport _ "unsafe"\n//go:linkname h x.io/pushed.g\nfunc h() int { return @@ }'),
    "pulledvar": varied('import _ "unsafe"\n//go:linkname n runtime.@@\nvar n int\n' + GET, "a", "b"),
    "wasmimport": varied("//go:wasmimport env f@@\nfunc F() int"),
    "noescape": varied("@@\nfunc F() int { return 1 }", "", "//go:norace"),
    "arch": varied("func F() int { return g() }", g_arm64_go="package lib\nfunc g() int { return @@ }"),
    "gotag": varied("func F() int { return g() }", "go1.20", "go1.30",
        a_go="//go:build @@\n\npackage lib\nfunc g() int { return 1 }"),
    "underscore": varied('import "x.io/underscore/_in"\nfunc F() int { return in.G() }',
        _in__a_go="package in\nfunc G() int { return @@ }"),
    # Text that reading could drop or confuse.
    "tag": varied('type T struct{ A int `json:"a@@"` }\nfunc F() T { return T{} }'),
    "fieldorder": varied("type T struct{ @@ int }\nfunc F() T { return T{1, 2} }", "A, B", "B, A"),
    "slashes": varied('func F() string { return "http://a/@@" }'),
    "rawstring": varied("func F() string {\n\treturn `\n}\n// @@\n`\n}"),
    "rawblank": varied("const s = `a\n@@\nb`\nfunc F() string { return s }", "", "\n"),
    "quoterune": varied("func F() string { _ = '\"'; return \"//@@\" }"),
    "newline": varied("func g() int { return 1 }\nfunc F() (n int) {\n\treturn@@g()\n}", " ", "\n"),
    "shadowed": varied("var n = 1\nfunc F() int { n @@ 2; return n }", "=", ":="),
    "localtype": varied('import "fmt"\nfunc F() string { type @@ int; return fmt.Sprintf("%T", @@(1)) }', "a", "b"),
    "builtinshadow": varied('func F() int { return len("a") }\n@@', "", "func len(string) int { return 5 }"),
    "importname": varied('import "x.io/importname/sub"\nfunc F() int { return inner.G() }',
        sub__a_go="package inner\nfunc G() int { return @@ }"),
    "repeated": varied("const (\n\ta = @@\n\tb\n)\nfunc F() int { return b }"),
    "packagename": varied('import "x.io/packagename/sub"\nfunc F() any { return s.T{} }'.replace('import "', 'import s "'),
        "a", "b", sub__a_go="package @@\ntype T struct{}"),
    "buildinfo": varied(using("runtime/debug", "func F() any { info, _ := debug.ReadBuildInfo(); return info.Deps }")),
    # Methods, start-up and text again.
    "unexportedembed": varied("type i interface{ do() int }\ntype in struct{}\nfunc (in) do() int { return @@ }\n"
        "type T struct{ *in }\nfunc F() int { return i(T{&in{}}).do() }"),
    "chainedalias": varied('type T struct{}\ntype U = T\ntype V = U\nfunc (V) String() string { return "@@" }\n'
        "func F() T { return T{} }"),
    "parenreceiver": varied('type T struct{}\nfunc (t (*T)) String() string { return "@@" }\nfunc F() *T { return nil }'),
    "shadowsmethod": varied("type in struct{}\nfunc (in) do() int { return 1 }\ntype t struct{ in }\n@@\n"
        "func F() int { return t{}.do() }", "", "func (t) do() int { return 2 }"),
    "pointerreceiver": varied('type T struct{}\nfunc (@@T) String() string { return "" }\nfunc F() T { return T{} }', "", "*"),
    "dereferenced": varied("var p *int\n@@\n" + ONE, "", "var other = *p"),
    "asserted": varied("var p any\n@@\n" + ONE, "", "var other = p.(int)"),
    "methodinit": varied("var n int\ntype t int\nfunc (t) set() int { n = @@; return 0 }\nvar other = t(0).set()\n" + GET),
    "nilcall": varied("var n int\nfunc set(any) int { n = @@; return 0 }\nvar other = set(nil)\n" + GET),
    "errorf": varied('import "fmt"\nvar n int\ntype t int\nfunc (t) String() string { n = @@; return "" }\n'
        'var other = fmt.Errorf("%v", t(0))\n' + GET),
    "aliased": varied("var n = 1\nvar P = &n\nfunc Set() { *P = @@ }\n" + GET, client="func f() { lib.Set(); lib.F() }"),
    "groupedvar": varied("var n int\nfunc set(v int) int { n = v; return 0 }\nvar (\n\ta int\n\t_ = set(@@)\n)\n" + GET),
    "groupedembed": varied('import _ "embed"\nvar (\n\t//go:embed a.txt\n\ts string\n)\nfunc F() string { return s }', a_txt="@@"),
    "embedfolder": varied('import "embed"\n//go:embed all:t\nvar s embed.FS\nfunc F() any { return s }', t__u__a_txt="@@"),
    "sameline": varied("const a, b = 1, @@\nfunc F() int { return b }"),
    "iotaline": varied("const ( @@a = iota; b )\nfunc F() int { return b }", "", "z = iota; "),
    "blockcomment": varied("func F() int { return 1 /* a */ + @@ /* b */ }"),
    "commentedbrace": varied("func F() int {\n\ts := `\n}\n`\n\treturn len(s) + @@\n}"),
    "label": varied("func F() (n int) { a: for n < 3 { b: for { n++; break @@ } }; return }", "a", "b"),
    "mapkey": varied("const k1, k2 = 1, 2\nfunc F() any { return map[int]int{k@@: 1} }"),
    "typeparam": varied('import "fmt"\ntype G[A any] struct{}\ntype a int\ntype b int\n'
        'func F() string { return fmt.Sprintf("%T", G[@@]{}) }', "a", "b"),
    "dotimport": varied('import . "x.io/dotimport/sub"\nfunc F() int { return G() }',
        sub__a_go="package sub\nfunc G() int { return @@ }"),
    "cgotag": varied("func F() int { return g() }", g_go="//go:build !cgo\n\npackage lib\nfunc g() int { return @@ }"),
}  # fmt: skip


@pytest.mark.slow
def test_none_is_unchanged(depbump, repo, registry):
    for name, (old, new, client) in ROWS.items():
        publish(registry, f"x.io/{name}", "v0.1.0", old)
        publish(registry, f"x.io/{name}", "v0.2.0", new)
        repo.write({f"{name}/a.go": f'package app\nimport lib "x.io/{name}"\n{client}\n'})
    repo.write({"go.mod": go_mod(*(f"x.io/{name} v0.1.0" for name in ROWS))})
    plan = depbump.upgrades()
    assert len(plan) == len(ROWS)
    assert " ".join(name for name, row in plan.items() if row["verdict"] == "safe") == ""
