"""Each row changes what a program does, by one feature of Rust. None may be called unchanged."""

# ruff: noqa: E501

import pytest

from tests.managers.rust.test_call_graph import BOTH, CALL, varied

S = "pub struct S; pub fn f() -> S { S } "
GET = S + "impl S { pub fn get(&self) -> u8 { @@ } }"
SERDE = "pub fn serialize() -> u8 { @@ }"


def lib(code, **files):
    return {"src/lib.rs": code} | {f"src/{name}.rs": text for name, text in files.items()}


ROWS = {
    # Calls that the repo does not spell as calls.
    "a module that an attribute names": varied(
        f"pub mod ts {{ {SERDE} }}", client='struct A { #[serde(with = "dep::ts")] a: u8 }'),
    "the crate that an attribute names": varied(
        SERDE + " pub fn f() {}", client=CALL + 'struct A { #[serde(with = "dep")] a: u8 }'),
    "an imported module that an attribute names": varied(
        f"pub mod ts {{ {SERDE} }}", client='use dep::ts; struct A { #[serde(with = "ts")] a: u8 }'),
    "code in an attribute's string": varied(
        "pub fn f() {} pub fn g() -> u8 { @@ }", client=CALL + 'struct A { #[builder(default = "dep::g()")] a: u8 }'),
    "a method in a template": varied(GET, client={
        "src/lib.rs": '#[template(path = "a.html")] struct A { s: dep::S }', "templates/a.html": "{{ s.get() }}"}),
    "a method whose name is pasted": varied(GET, client="fn a() { paste::paste! { dep::f().[<g et>]() } }"),
    "a method that a macro is handed": varied(
        GET, client="macro_rules! m { ($v:expr, $n:ident) => { $v.$n() } } fn a() { m!(dep::f(), get); }"),
    "a method that is delegated": varied(
        GET, client="struct W(dep::S); impl W { delegate! { to self.0 { fn get(&self) -> u8; } } }"),
    "a raw method name": varied(
        S + "impl S { pub fn r#type(&self) -> u8 { @@ } }",
        client="fn a() { let mut v = Vec::new(); v.push(dep::f()); v[0].r#type(); }"),
    "a module that a macro is handed": varied(
        "pub mod m { pub fn g() -> u8 { @@ } }",
        client="macro_rules! m { ($($p:ident)::*) => { $($p)::*::g() } } fn a() { m!(dep::m); }"),
    "a module that is passed on": varied("pub mod m { pub fn g() -> u8 { @@ } }", client="pub use dep::m;"),
    "a glob that is passed on": varied("pub fn g() -> u8 { @@ }", client="pub use dep::*;"),
    "a type that is passed on": varied(GET, client="pub use dep::S;"),
    "a constant in the repo's format string": varied(
        "pub const N: u8 = @@; pub fn f() {}", client='use dep::*; fn a() { f(); println!("{N}"); }'),
    "a glob that now shadows the prelude": varied(
        "pub fn f() {} @@", "", "pub fn drop<T>(t: T) { std::mem::forget(t) }", "use dep::*; fn a() { f(); drop(1) }"),
    "a macro that now shadows the prelude's": varied(
        "pub fn f() {} @@", "", "#[macro_export] macro_rules! vec { () => { 1 } }",
        "#[macro_use] extern crate dep; fn a() { dep::f(); vec![]; }"),
    "a glob that now clashes": varied(
        "pub fn f() {} @@", "", "pub struct Error;", "use dep::*; use std::fmt::*; fn a(_: Error) { f() }"),
    "an extension that now takes a call": varied(
        "pub trait E { fn go(&self) {} @@ } impl<T> E for T {}", "", "fn len(&self) -> usize { 9 }",
        "use dep::E; fn a(v: Vec<u8>) { v.go(); v.len(); }"),
    "an inherent method that now takes a call": varied(
        S + "impl S { @@ }", "", "pub fn go(&self) {}",
        "trait E { fn go(&self) {} } impl<T> E for T {} fn a() { dep::f().go() }"),
    "a trait that the repo implements too": varied(
        S + "@@", "", "impl Iterator for S { type Item = u8; fn next(&mut self) -> Option<u8> { None } }",
        "trait E {} impl<T: Iterator> E for T {} impl E for dep::S {}"),
    "a gained Copy": varied(
        "@@ pub struct S(pub u8); pub fn f() -> S { S(1) }", "", "#[derive(Clone, Copy)]",
        "fn a() { let s = dep::f(); (&s).clone(); }"),
    "a default of a trait that the repo implements": varied(
        "pub trait T { fn go(&self) -> u8 { @@ } }", client="struct A; impl dep::T for A {} fn a() { other::run(A) }"),
    "a blanket impl of the crate's trait": varied(
        "pub trait T { fn go(&self) -> u8; } impl T for u8 { fn go(&self) -> u8 { @@ } }",
        client="fn a<A: dep::T>(a: A) { other::run(a) }"),
    # The crate's own code.
    "a function that an attribute names": varied(
        'pub struct S { #[serde(default = "one")] n: u8 } fn one() -> u8 { @@ } pub fn f() -> S { todo!() }'),
    "a method that an attribute names": varied(
        'pub struct S { #[serde(default = "S::one")] n: u8 } impl S { fn one() -> u8 { @@ } }'
        " pub fn f() -> S { todo!() }"),
    "a module that its own attribute names": varied(
        f'pub struct S {{ #[serde(with = "ts")] n: u8 }} mod ts {{ {SERDE} }} pub fn f() -> S {{ todo!() }}'),
    "a doc comment that a derive reads": varied(
        "#[derive(displaydoc::Display)]\npub enum E {\n/// failed @@\nA }\npub fn f() -> E { E::A }"),
    "a doc attribute that a derive reads": varied(
        '#[derive(clap::Parser)] #[doc = "help @@"] pub struct S; pub fn f() -> S { S }'),
    "a caller's place": varied(
        "@@ pub fn f() -> u32 { std::panic::Location::caller().line() }", "", "#[track_caller]"),
    "a local that is stringified": varied("pub fn f() -> &'static str { let @@ = 1; stringify!(@@) }", "a", "b"),
    "a local that a log records": varied("pub fn f() { let @@ = 1; tracing::info!(@@); }", "a", "b"),
    "a parameter that an attribute records": varied("#[instrument] pub fn f(@@: u8) {}", "a", "b"),
    "a guard that is dropped at once": varied("pub fn f() { let @@ = lock(); work() }", "_guard", "_"),
    "a type's module": varied(
        "mod @@ { pub struct S; } pub fn f() -> &'static str { std::any::type_name::<crate::S>() } use @@::S;", "a", "b"),
    "a module's path": (
        lib("mod a; pub use a::f;", a='pub fn f() { log::info!(""); module_path!(); }'),
        lib("mod b; pub use b::f;", b='pub fn f() { log::info!(""); module_path!(); }'), CALL),
    "a nested comment": varied("pub fn f() -> u8 { /* /* */ // */ @@\n }"),
    "a quote as a character": varied("pub fn f() -> &'static str { let _ = '\"'; \"//@@\" }"),
    "a tuple of one": varied("pub fn f() -> String { let t = match 1 { _ => return (1@@) }; }", "", ","),
    "a comma for a macro": varied(
        "macro_rules! m { (1) => { 1 }; (1,) => { 2 } } pub fn f() -> u8 { m!{1@@} }", "", ","),
    "a repr": varied("#[repr(@@)] pub struct S(u8, u32); pub fn f() -> S { todo!() }", "C", "packed"),
    "the order of variants": varied("pub enum E { @@ } pub fn f() -> u8 { E::A as u8 }", "A, B", "B, A"),
    "an impl inside another function": varied(
        S + "fn other() { impl Drop for S { fn drop(&mut self) { @@; } } }"),
    "an impl on an alias": varied(S + "type A = S; impl A { pub fn get(&self) -> u8 { @@ } }",
        client="fn a() { let mut v = Vec::new(); v.push(dep::f()); v[0].get(); }"),
    "an impl on a renamed import": varied(
        S + "mod m { use super::S as A; impl Drop for A { fn drop(&mut self) { @@; } } }"),
    "an associated constant": varied(
        "trait T { const N: u8; } impl T for u8 { const N: u8 = @@; } pub fn f() -> u8 { u8::N }"),
    "an associated type": varied(
        "pub trait T { type A; } impl T for u8 { type A = @@; } pub fn f<B: T<A = u8>>(b: B) {}", "u8", "u16"),
    "an impl that is gone": varied(
        "pub trait T {} impl T for u8 {} @@ pub fn f(t: impl T) {}", "impl T for u16 {}", ""),
    "a section that runs at start": varied(
        'pub fn f() {} #[link_section = ".init_array"] static I: fn() = g; fn g() { @@; }'),
    "a panic handler": varied("pub fn f() {} #[panic_handler] fn p(_: &I) -> ! { @@; loop {} }"),
    "an entry in a registry": varied(
        "pub fn f() { inventory::iter::<u8>(); } inventory::submit! { @@ }"),
    "a distributed slice": varied(
        "#[distributed_slice] static A: [u8]; #[distributed_slice(A)] static B: u8 = @@; pub fn f() { A; }"),
    "global assembly": varied(
        'core::arch::global_asm!("g: mov eax, @@"); extern "C" { fn g(); } pub fn f() { g() }'),
    "a linked library": varied('#[link(name = "z@@")] extern "C" { fn g(); } pub fn f() { g() }'),
    "an ABI": varied('extern "@@" { fn g(); } pub fn f() { g() }', "C", "stdcall"),
    "a compile error": varied("pub fn f() {} @@", "", '#[cfg(unix)] compile_error!("no");'),
    "a nightly feature": varied("@@ pub fn f() {}", "", "#![feature(never_type)]"),
    "the standard library": varied("@@ pub fn f() {}", "#![no_std]", ""),
    "a folder that a macro embeds": varied(
        {"src/lib.rs": '#[derive(Embed)] #[folder = "assets/"] struct A; pub fn f() { A; }', "assets/a.txt": "@@"}),
    "a grammar that a derive reads": varied(
        {"src/lib.rs": '#[derive(Parser)] #[grammar = "a.pest"] struct A; pub fn f() { A; }', "src/a.pest": "@@"}),
    "a file whose name is joined": varied(
        {"src/lib.rs": 'pub fn f() { include_str!(concat!("a", ".txt")); }', "src/a.txt": "@@"}),
    "a raw name of a file": varied({"src/lib.rs": 'pub fn f() { include_str!(r#"a.txt"#); }', "src/a.txt": "@@"}),
    "a module outside the library's folder": varied({
        "src/lib.rs": '#[path = "../examples/m.rs"] mod m; pub fn f() { m::g(); } fn g() {}',
        "examples/m.rs": "pub fn g() -> u8 { @@ }"}),
    "an included expression": varied(
        {"src/lib.rs": 'pub fn f() { include!("e.in"); } fn g() -> u8 { @@ }', "src/e.in": "g()"}),
    "a module of the build script": varied(
        {"src/lib.rs": "pub fn f() {}", "build.rs": '#[path = "src/b.rs"] mod b; fn main() { b::g() }',
         "src/b.rs": "pub fn g() { @@; }"}),
    "data for the build script": varied(
        {"src/lib.rs": "pub fn f() {}", "build.rs": 'fn main() { read("table.toml"); }', "table.toml": "a = @@"}),
    "the order of two macros": varied(
        "@@ pub fn f() -> u8 { m!() }", "macro_rules! m { () => { 1 } } macro_rules! m { () => { 2 } }",
        "macro_rules! m { () => { 2 } } macro_rules! m { () => { 1 } }"),
    "a private import of a namesake": varied(
        BOTH | {"src/lib.rs": "mod a; mod b; use @@ as m; pub fn f() { m::g(); }"}, "a", "b"),
    "a glob of a namesake": varied(
        BOTH | {"src/lib.rs": "mod a; mod b; use @@::*; pub fn f() { g(); }"}, "a", "b"),
    "a trait of two that is in scope": varied(
        "mod a { pub trait A { fn go(&self) -> u8 { 1 } } impl A for u8 {} }"
        " mod b { pub trait B { fn go(&self) -> u8 { 2 } } impl B for u8 {} }"
        " use @@; pub fn f() { 0u8.go(); }", "a::A", "b::B"),
    # Names, impls and files again.
    "a function that a pointer in a static holds": varied("static G: fn() -> u8 = g; fn g() -> u8 { @@ } pub fn f() { G(); }"),
    "a method of a type that is only inferred": varied(
        "struct S; fn make() -> S { S } impl S { fn get(&self) -> u8 { @@ } } pub fn f() { make().get(); }"),
    "an impl on a reference": varied(
        S + "impl<'a> IntoIterator for &'a S { type Item = u8; fn into_iter(self) -> I { @@ } }"),
    "a blanket impl of a standard trait": varied(
        "pub trait T {} impl std::fmt::Debug for dyn T { fn fmt(&self) { @@ } } pub fn f() -> Box<dyn T> { todo!() }"),
    "a conversion into a standard type": varied(
        S + "impl From<S> for u8 { fn from(_: S) -> u8 { @@ } }"),
    "an impl in an unnamed constant": varied(S + "const _: () = { impl Drop for S { fn drop(&mut self) { @@; } } };"),
    "an inherent impl inside a function": varied(
        S + "fn other() { impl S { pub fn get(&self) -> u8 { @@ } } }", client="fn a() { [dep::f()][0].get(); }"),
    "a union": varied("pub union U { a: u@@ } pub fn f() -> U { todo!() }", "8", "16"),
    "an exported symbol": varied('pub fn f() {} #[unsafe(no_mangle)] pub extern "C" fn malloc() -> u8 { @@ }'),
    "an allocator": varied("pub fn f() {} #[cfg_attr(unix, global_allocator)] static A: B@@ = B@@;"),
    "an attribute behind a condition": varied("pub fn f() {} #[cfg_attr(unix, ctor::ctor)] fn g() { @@; }"),
    "a type that an attribute registers": varied(
        "pub fn f() { registry() } #[register] struct A(u@@);", "8", "16"),
    "a derive that registers": varied("pub fn f() { registry() } #[derive(Register)] struct A(u@@);", "8", "16"),
    "the condition of a module": varied(
        lib("#[cfg(@@)] mod a; pub fn f() {}", a="#[ctor] fn g() {}"), "unix", "windows"),
    "a module that is no longer declared": varied(lib("@@ pub fn f() {}", a="#[ctor] fn g() {}"), "mod a;", ""),
    "a variant that a glob brings": varied(
        "enum E { @@, B } use E::*; pub fn f(e: E) -> u8 { match e { A => 1, _ => 2 } }", "A", "C"),
    "a constant that now takes a pattern": varied("@@ pub fn f(n: u8) -> u8 { match n { x => 1, _ => 2 } }", "", "const x: u8 = 1;"),
    "a macro that is exported under its own name": varied(
        "#[macro_export] macro_rules! m { () => { $crate::g() } } #[doc(hidden)] pub fn g() -> u8 { @@ }",
        client="fn a() { dep::m!(); }"),
    "a raw name": varied("pub fn f() { r#try(); } fn r#try() -> u8 { @@ }"),
    "a name that is no ASCII": varied("pub fn f() { größe(); } fn größe() -> u8 { @@ }"),
    "a lifetime that looks like a character": varied("pub fn f<'a>(a: &'a u8, b: &'a u8) -> char { '@@' }"),
    "a string that goes on": varied('pub fn f() -> &\'static str { "a\n// @@\n" }'),
    "a root file elsewhere": varied({"src/lib.rs": 'include!("../gen/all.txt"); pub fn f() { g(); }',
        "gen/all.txt": "fn g() -> u8 { h() } fn h() -> u8 { @@ }"}),
    "data at the root": varied(
        {"src/lib.rs": 'pub fn f() { embed!("**/*.json"); }', "a.json": "@@"}),
    "a readme that is returned": varied(
        {"src/lib.rs": 'pub fn f() -> &\'static str { include_str!(concat!("../READ", "ME.md")) }', "README.md": "@@"}),
    "a test's helper under a feature": varied(
        '#[cfg(any(test, not(feature = "x")))] fn g() -> u8 { @@ } pub fn f() { g(); }'),
    "code for the docs alone that a flag turns on": varied("#[cfg(debug_assertions)] fn g() -> u8 { @@ } pub fn f() { g(); }"),
    "a function that moved to other imports": (lib("mod a; use a::g; pub fn f() { g(); }", a="use std::cmp::min as h; pub fn g() { h(1,2); }"), lib("mod b; use b::g; pub fn f() { g(); }", b="use std::cmp::max as h; pub fn g() { h(1,2); }"), CALL),
    "another trait of the same name": varied("use std::@@::Write; pub fn f(s: &mut W) { s.flush(); }", "io", "fmt"),
    "a module that is now private": varied("@@ mod m { pub fn g() {} } pub fn f() {}", "pub", "", "macro_rules! c { ($m:ident) => { dep::$m::g() } } fn a() { dep::f(); c!(m) }"),
    "a method in an included README": varied(GET, client={"src/lib.rs": '#![doc = include_str!("../README.md")]\nfn a() { dep::f(); }', "README.md": "```rust\n[app::s()][0].get();\n```\n"}),
    "an alias of the crate in an attribute": varied(SERDE + " pub fn f() {}", client='use dep as d; fn a() { d::f() } struct A { #[serde(with = "d")] a: u8 }'),
    "an alias of a module in an attribute": varied(f"pub mod ts {{ {SERDE} }} pub fn f() {{}}", client='use dep::ts as t; fn a() { dep::f() } struct A { #[serde(with = "t")] a: u8 }'),
    "a module of globs in an attribute": varied(lib("mod inner; pub mod ts { pub use crate::inner::*; } pub fn f() {}", inner=SERDE), client='fn a() { dep::f() } struct A { #[serde(with = "dep::ts")] a: u8 }'),
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS)
def test_none_is_unchanged(row, index, package, compare):
    old, new, client = ROWS[row]
    index.publish("dep", "1.0.0", old)
    index.publish("dep", "2.0.0", new)
    package('dep = "1"').write(client if isinstance(client, dict) else {"src/lib.rs": client})
    found = compare()
    used = {"(import)", *(use.name for use in found.uses if use.kind != "import")}
    assert found.gaps or any(body.status != "identical" for body in found.bodies if body.use in used)
