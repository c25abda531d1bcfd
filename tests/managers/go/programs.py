"""Tiny upgrades: a name, the old package, the new package, and code that uses it.

A line that ends in `// breaks` no longer compiles. `// edit` marks a declaration to change for it.
"""


def row(name, old, new, client, shared=""):
    return name, f"{shared}\n{old}", f"{shared}\n{new}", client


ROWS = [
    row("function_removed", "func A() {}\nfunc B() {}", "func B() {}", """
        func f() {
            lib.A() // breaks
            lib.B()
        }"""),
    row("shadowed_import", "func A() {}", "", """
        var _ = lib.B
        func f(lib struct{ A func() }) { lib.A() }""", "func B() {}"),
    row("parameter_added", "func A(a int) {}", "func A(a, b int) {}", """
        func f() { lib.A(1) } // breaks"""),
    row("options_added", "func A(a int) {}", "func A(a int, more ...string) {}", """
        func f() { lib.A(1) }
        var g func(int) = lib.A // breaks
        var h = lib.A"""),
    row("variadic_to_slice", "func A(a ...int) {}", "func A(a []int) {}", """
        func f(a []int) { lib.A(a...) } // breaks"""),
    row("parameter_widened", "func A(a string) {}", "func A(a any) {}", """
        import "strings"
        func f() { lib.A(strings.ToUpper("a")) }"""),
    row("parameter_to_interface", 'import "os"\nfunc A(*os.File) {}', 'import "io"\nfunc A(io.Writer) {}', """
        import "os"
        func f() { lib.A(os.Stdout) }"""),
    row("narrower_number", "func A(int) {}", "func A(uint8) {}", """
        const big = 1 << 8
        func f() {
            lib.A(big - 1)
            lib.A(big) // breaks
            lib.A(-1) // breaks
        }"""),
    row("larger_constant", "const Max = 100\nconst (A = 1 << iota; B)",
        "const Max = 0x100\nconst (A = 128 << iota; B)", """
        var _ uint8 = lib.Max // breaks
        var _ = uint8(lib.B) // breaks
        var _ uint8 = lib.A
        func f(n int8) bool { return n == lib.Max } // breaks"""),
    row("number_type", "func A(int) {}", "func A(int64) {}", """
        const two = 2
        func f(n int) {
            lib.A(1)
            lib.A(two * 3)
            lib.A(n) // breaks
            lib.A(len("ab") + n) // breaks
        }"""),
    row("result_added", "func A() int { return 0 }", "func A() (int, error) { return 0, nil }", """
        func f() int {
            lib.A()
            _ = lib.A() // breaks
            return lib.A() // breaks
        }"""),
    row("result_changed", 'func A() string { return "" }', "func A() []byte { return nil }", """
        import "fmt"
        func f() string {
            a := lib.A()
            fmt.Println(a, len(a), string(a))
            return a // breaks
        }"""),
    row("method_through_field", "func (*C) Get() {}", "", """
        type app struct{ clients map[string][]*lib.C }
        func open() *app { return nil }
        func f() {
            for _, one := range open().clients["a"] {
                one.Get() // breaks
            }
        }""", "type C struct{}"),
    row("method_of_same_name", "func (C) Get() {}", "", """
        type own struct{ c lib.C }
        func (own) Get() {}
        func f(o own) { o.Get() }""", "type C struct{}"),
    row("method_promoted", "type C struct{}\nfunc (C) Get() {}",
        "type C struct{ *base }\ntype base struct{}\nfunc (*base) Get() {}", """
        func f(c lib.C) { c.Get() }"""),
    row("embedded_by_the_repo", "func (C) Get() {}", "", """
        type own struct{ *lib.C }
        func f(o own) { o.Get() } // breaks""", "type C struct{}"),
    row("receiver_became_pointer", "func (C) Get() {}", "func (*C) Get() {}", """
        func f(c lib.C) {
            c.Get()
            lib.New().Get() // breaks
            var _ interface{ Get() } = c // breaks
            var _ interface{ Get() } = &c
        }""", "type C struct{}\nfunc New() C { return C{} }"),
    row("fields", "type O struct{ A, B int; C string }", "type O struct{ A int; C []string; D, E int }", """
        var _ = []*lib.O{{
            A: 1,
            B: 2, // breaks
            C: "c", // breaks
        }}
        var _ = lib.O{A: 1}
        var _ = lib.O{1, 2, ""} // breaks"""),
    row("field_promoted", "type O struct{ A int }", "type O struct{ Base }\ntype Base struct{ A int }", """
        var o = lib.O{A: 1} // breaks
        var _ = o.A"""),
    row("field_became_method", "type O struct{ A int }", "type O struct{}\nfunc (O) A() int { return 0 }", """
        func f(o lib.O) bool { return o.A > 1 } // breaks"""),
    row("interface_grew", "type H interface{ A() }", "type H interface{ A(); B() }", """
        type own struct{} // edit
        func (own) A() {}
        type wrapper struct{ lib.H }
        func f(h lib.H) {
            lib.Use(own{}) // breaks
            lib.Use(wrapper{})
            lib.Use(h)
            lib.Use(nil)
        }""", "func Use(H) {}"),
    row("interface_method_changed", "type H interface{ A(int) }", "type H interface{ A(string) }", """
        type own struct{}
        func (*own) A(int) {} // edit
        func f() lib.H { return &own{} } // breaks"""),
    row("interface_shrank", "type H interface{ A(); B() }", "type H interface{ A() }", """
        type own struct{}
        func (own) A() {}
        func (own) B() {}
        var _ lib.H = own{}"""),
    row("lost_standard_method", "func (C) Write([]byte) (int, error) { return 0, nil }", "", """
        import "fmt"
        func f() { fmt.Fprintln(lib.C{}, 1) } // breaks""", "type C struct{}"),
    row("callback", "type F func(int)", "type F func(int) error", """
        func f() { lib.On(func(int) {}) } // breaks""", "func On(F) {}"),
    row("became_alias", "type A struct{ X int }", "type A = B\ntype B struct{ X int }", """
        func f(a *lib.A) int { return lib.A{X: a.X}.X }"""),
    row("constant_became_variable", "const A = 1", "var A = 1", """
        const a = lib.A // breaks
        var b = lib.A
        var c int64 = lib.A // breaks"""),
    row("variable_became_constant", "var A = 1", "const A = 1", """
        func f() { lib.A = 2 } // breaks
        var _ = &lib.A // breaks"""),
    row("enumeration_became_struct", "type K int\nconst (\nA K = iota\nB\n)",
        "type K struct{ n int }\nvar A, B K", """
        func f(k lib.K) bool {
            switch k {
            case lib.A, lib.B:
            }
            _ = lib.K(1) // breaks
            return k < lib.B // breaks
        }"""),
    row("became_generic", "type C struct{}\nfunc New(int) *C { return nil }",
        "type C[K comparable] struct{}\nfunc New[K comparable](int) *C[K] { return nil }", """
        var _ *lib.C // breaks
        var _ = lib.New(1) // breaks"""),
    row("nil_infers_nothing", "func New(func(any)) {}", "func New[K any](func(K)) {}", """
        func f() {
            lib.New(func(any) {})
            lib.New(nil) // breaks
        }"""),
    row("test_helper", "type T interface{ Fatalf(string, ...any) }",
        "type T interface{ Fatalf(string, ...any); Helper() }", """
        import "testing"
        func f(t *testing.T) lib.T { return t }"""),
    row("generic_inferred", "func Max(a, b int) int { return a }",
        "func Max[T ~int | ~string](a, b T) T { return a }", """
        func f(n int) int { return lib.Max(1, n) + lib.Max(1, 2) }"""),
    row("constraint_tightened", "func Has[T any](T) {}", "func Has[T comparable](T) {}", """
        func f() {
            lib.Has(1)
            lib.Has([]int{}) // breaks
            lib.Has[func()](nil) // breaks
        }"""),
    row("through_a_generic", "func (C) Get() {}", "", """
        type box[T any] struct{ items []T }
        func (b box[V]) first() V { return b.items[0] }
        func must[T any](v T, _ error) T { return v }
        func f(b box[lib.C]) {
            b.first().Get() // breaks
            must(lib.Open()).Get() // breaks
        }""", "type C struct{}\nfunc Open() (C, error) { return C{}, nil }"),
    row("type_switch", "type A struct{ X int }", "type A struct{}", """
        func f(v any) int {
            switch v := v.(type) {
            case struct{ X int }:
                return v.X
            case *lib.A:
                return v.X // breaks
            }
            a, _ := v.(lib.A)
            return a.X // breaks
        }"""),
    row("channel", "type E struct{ X int }", "type E struct{}", """
        func f() int {
            select {
            case e, ok := <-lib.Events:
                _ = ok
                return e.X // breaks
            }
        }""", "var Events = make(chan E)"),
    row("slice_became_iterator", "func All() []string { return nil }",
        "func All() func(func(string) bool) { return nil }", """
        func f() {
            for range lib.All() {
            }
            for _, one := range lib.All() { // breaks
                _ = one
            }
            _ = len(lib.All()) // breaks
        }"""),
    row("no_longer_comparable", "type V struct{ A int }", "type V struct{ A int; b []int }", """
        func f(a, b lib.V) bool { return a == b } // breaks
        func g(a, b *lib.V) bool { return a == b }
        var _ map[lib.V]int // breaks"""),
    row("condition", "func Ok() bool { return true }", "func Ok() error { return nil }", """
        func f() {
            if lib.Ok() { // breaks
            }
            for !lib.Ok() { // breaks
            }
        }"""),
    row("error_became_function", 'import "errors"\nvar Err = errors.New("")',
        "func Err() error { return nil }", """
        import "errors"
        func f(err error) bool { return errors.Is(err, lib.Err) } // breaks"""),
    row("context_added", "func Do(string) {}", 'import "context"\nfunc Do(context.Context, string) {}', """
        func f() { defer lib.Do("") } // breaks"""),
    row("duration", "type O struct{ Wait int }", 'import "time"\ntype O struct{ Wait time.Duration }', """
        func f(o *lib.O, n int) {
            o.Wait = 5
            o.Wait += n // breaks
        }"""),
    row("pointer_result", "func New() C { return C{} }", "func New() *C { return nil }", """
        func f() lib.C {
            c := lib.New()
            c.X++
            return c // breaks
        }""", "type C struct{ X int }"),
    row("method_value", "func (C) Get(int) {}", "func (C) Get(string) {}", """
        func f(c lib.C) {
            get := c.Get
            get(1) // breaks
            lib.C.Get(c, 1) // breaks
        }""", "type C struct{}"),
    row("constrained_parameter", "type H interface{ A() }", "type H interface{ B() }", """
        func f[T lib.H](h T) { h.A() } // breaks"""),
    row("local_type", "type H interface{}", "type H interface{ A() }", """
        func f() {
            type local struct{}
            var _ lib.H = local{} // breaks
        }"""),
    row("array_length", "type ID [4]byte\nfunc Sum() [4]byte { return ID{} }",
        "type ID [8]byte\nfunc Sum() [8]byte { return ID{} }", """
        var _ [4]byte = lib.Sum() // breaks
        var _ lib.ID = lib.Sum()"""),
    row("interface_and_type_grow_together", "type H interface{ http.Handler }",
        "type H interface{ http.Handler; A() }\nfunc (*M) A() {}", """
        func f(h lib.H) { _ = h.(*lib.M) }""",
        'import "net/http"\ntype M struct{}\nfunc (*M) ServeHTTP(http.ResponseWriter, *http.Request) {}'),
    row("sealed_interface", "type H interface{ A() }", "type H interface{ A(); sealed() }", """
        type own func() // edit
        func (own) A() {}
        var _ = map[string]lib.H{"a": own(nil)} // breaks"""),
]  # fmt: skip
