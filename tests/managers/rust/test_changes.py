"""Each row is an old crate, a new one, and code that uses it, with the lines to be flagged marked."""

import re
import shutil
import subprocess

import pytest

CLIENT = "pub struct C; impl C { pub fn new() -> C { C } %s } pub fn open() -> Result<C, ()> { Ok(C) }"
GET, GONE = CLIENT % "pub fn get(&self, a: u8) -> u8 { a }", CLIENT % ""
HANDLER = "pub trait H { fn a(&self); %s }"
EXT = "pub trait %s { fn twice_over(&self) -> u8 { 2 } } impl<T> %s for Vec<T> {}"
MAKE = "macro_rules! make { ($n:ident) => { pub fn $n() {} } }"
LOOP = "type IntoIter = std::slice::Iter<'a, %s>; fn into_iter(self) -> Self::IntoIter { self.0.iter() } }"
ITEMS = "pub struct I; impl Iterator for I { type Item = %s; fn next(&mut self) -> Option<%s> { None } }"
CONSTANTS = "macro_rules! all { ($n:ident) => { pub const $n: %s = 1; fn own() { %s } } } all!(A);"

ROWS = {
    "a standard alias of the same result": (
        "use std::{fmt,io}; pub fn f() -> Result<u8, io::Error> { Ok(0) }"
        " pub fn g() -> fmt::Result { Ok(()) }",
        "use std::fmt::Error; pub fn f() -> std::io::Result<u8> { Ok(0) } pub fn g() -> Result<(), Error>"
        " { Ok(()) }",
        "fn a() { let _both = (dep::f(), dep::g()); }",
    ),
    "a macro declares the same function, with another body": (
        "#[macro_export] macro_rules! m { ($n:ident) => { fn $n() {} } }",
        '#[macro_export] macro_rules! m { ($n:ident) => { #[doc = "Runs."] fn $n() { let _ = 1; } } }',
        "dep::m!(a);",
    ),
    "a macro changes, but not what it declares": (
        CONSTANTS % ("u8", ""),
        CONSTANTS % ("u8", "} fn more() {"),
        "fn a() -> u8 { dep::A }",
    ),
    "a macro declares another type": (
        CONSTANTS % ("u8", ""),
        CONSTANTS % ("u16", ""),
        "fn a() { let _ = dep::A; } // changed",
    ),
    "a panic that was documented": (
        "/// # Panics\n#[inline] pub fn f(n: usize) { [0][n]; }",
        "pub fn f(n: usize) { assert!(n == 0) }",
        "fn a() { dep::f(0) }",
    ),
    "a number where a duration is wanted": (
        "pub fn f(n: u64) {}",
        "pub fn f(n: std::time::Duration) {}",
        "fn a() { dep::f(100) } // breaks type-changed",
    ),
    "a loop is handed the same type by a generic impl": (
        "pub struct M<K>(Vec<K>); impl<'a> IntoIterator for &'a M<u8> { type Item = &'a u8;" + LOOP % "u8",
        "pub struct M<K>(Vec<K>); impl<'a, K> IntoIterator for &'a M<K> { type Item = &'a K;" + LOOP % "K",
        "fn a(m: dep::M<u8>) { for n in &m {} }",
    ),
    "a loop is handed another type": (
        ITEMS % ("u8", "u8") + " pub fn all() -> (u8, I) { (0, I) }",
        ITEMS % ("char", "char") + " pub fn all() -> (u8, I) { (0, I) }",
        "fn a() { for n in dep::all().1 { // review type-changed\nlet _: u8 = n; } }",
    ),
    "a word among tokens that is also a macro's name": (
        "#[macro_export] macro_rules! map { () => {} }",
        "",
        "#[macro_use] extern crate dep; macro_rules! m { ($($t:tt)*) => {} } m! { unit map seq }",
    ),
    "a default that names another type parameter": (
        "pub enum E<A> { X(A), Y(A) }",
        "pub enum E<A, B = A> { X(A), Y(B) }",
        "fn a() -> dep::E<u8> { dep::E::Y(1) }",
    ),
    "a type that became generic, as it was used": (
        "pub struct M<K>(K); pub struct E; impl E { pub fn get(&self) -> u8 { 0 } }"
        " impl M<u8> { pub fn put(&self, k: u8) -> E { E } }",
        "pub struct M<K, A: Copy = ()>(K, A); pub struct E<K>(K); impl<K: Copy> E<K> { pub fn get(&self) -> K"
        " { self.0 } } impl<K: Ord, A: Copy> M<K, A> { pub fn put(&self, k: K) -> E<K> { E(k) } }",
        "fn a(m: dep::M<u8>) -> u8 { m.put(1).get() }",
    ),
    "a new type parameter whose default is another type": (
        "pub struct S; impl S { pub fn get(&self) -> u8 { 0 } }",
        "pub struct S<T = u16>(T); impl<T: Copy> S<T> { pub fn get(&self) -> T { self.0 } }",
        "fn a(s: dep::S) -> u8 { s.get() } // review return-changed",
    ),
    "the owner's type parameter loses one bound and gains another": (
        "pub struct M<K>(K); impl<K: Copy> M<K> { pub fn pop(self) -> K { self.0 }"
        " pub fn put(&self, k: K) {} }",
        "pub struct M<K>(K); impl<K> M<K> { pub fn pop(self) -> K { self.0 } }"
        " impl<K: Ord> M<K> { pub fn put(&self, k: K) {} }",
        "fn a(m: dep::M<f32>) -> f32 { m.pop() }\n"
        "fn b(m: dep::M<f32>) { m.put(1.) } // review signature-changed",
    ),
    "`to_string` now comes from `Display`": (
        "pub struct S; impl S { pub fn to_string(&self) -> String { String::new() } }",
        "use std::fmt::*; pub struct S;"
        " impl Display for S { fn fmt(&self, f: &mut Formatter) -> Result { Ok(()) } }",
        "fn a(s: dep::S) -> String { s.to_string() }",
    ),
    "`Sync` is no longer spelt out": (
        "pub struct S; unsafe impl Sync for S {}",
        "pub struct S;",
        "// Sync\nfn a(s: dep::S) {}",
    ),
    "a comment in a macro's input": (
        MAKE + " make!(f);",
        MAKE + " make!(/* now explained */ f);",
        "fn a() { dep::f() }",
    ),
    "function removed": ("pub fn f() {}", "", "fn a() { dep::f() } // breaks name-removed"),
    "made private": ("pub fn f() {}", "pub(crate) fn f() {}", "use dep::f; // breaks name-removed"),
    "module removed": ("pub mod m { pub fn f() {} }", "", "use dep::m::*; // breaks module-removed"),
    "kept by a macro that takes no input": (
        "pub struct S; impl S { pub fn f() {} pub fn g() {} }",
        "mod a { pub struct S; impl S { pub fn f() {} } }"
        " #[macro_use] mod root { macro_rules! root { () => { pub use $crate::a::S; } } } root!();",
        "fn a() { dep::S::f() }\nfn b() { dep::S::g() } // breaks member-removed",
    ),
    "a number that a macro makes fit": (
        "pub fn f(n: usize) {} pub fn g(n: i8) {}",
        "pub trait N {} macro_rules! all { ($($t:ty)*) => {$(impl N for $t {})*} } all! { u8 usize }"
        " pub fn f(n: impl N) {} pub fn g(n: impl N) {}",
        "fn a(n: usize) { dep::f(n) }\nfn b(n: i8) { dep::g(n) } // review type-changed",
    ),
    "a number where a slice is wanted": (
        "pub fn f(n: u8) {}",
        "pub fn f(n: &[u8]) {}",
        "fn a(n: &u8) { dep::f(*n) } // breaks type-changed",
    ),
    "a method moved to a trait that a macro implements": (
        "pub struct S; impl S { pub fn wait(&self) {} } impl Drop for S { fn drop(&mut self) {} }",
        "pub struct S; pub trait W { fn wait(&self); }"
        " macro_rules! give { ($t:ty) => { impl W for $t { fn wait(&self) {} } } } give!(S);",
        "fn a(s: dep::S) { // Drop\ns.wait() } // review member-removed",
    ),
    "a member of an associated type": (
        "pub trait D { type E: Default; }",
        "pub trait D { type E: Default; } pub fn f() {}",
        "fn a<T: dep::D>() { T::E::default(); }",
    ),
    "a standard type replaced by a namesake": (
        "use std::time::Duration; pub fn f() -> Duration { loop {} }",
        "pub struct Duration; pub fn f() -> Duration { loop {} }",
        "fn a() -> std::time::Duration { dep::f() } // review return-changed",
    ),
    "an own type replaced by the standard one": (
        "pub struct Duration; pub fn f() -> Duration { loop {} }",
        "pub use std::time::Duration; pub fn f() -> Duration { loop {} }",
        "fn a() { let _d = dep::f(); }",
    ),
    "kept by a re-export": (
        "pub fn f() {}",
        "mod a { pub mod b { pub fn g() {} } pub use self::b::g as f; } pub use a::*;",
        "use dep::f; fn a() { f() }",
    ),
    "moved, so only the import is cited": (
        "pub struct A;",
        "pub mod m { pub struct A; }",
        "use dep::{A as B}; // breaks name-removed\nfn a(_: B) {}",
    ),
    "lost from a prelude": (
        "pub mod prelude { pub fn f() {} }",
        "pub mod prelude {}",
        "use dep::prelude::*;\nfn a() { f() } // breaks name-removed",
    ),
    "a local name shadows a glob": (
        "pub fn f() {} pub fn g() {}",
        "",
        "use dep::*; fn f() {} fn a(g: fn()) { f(); g() }",
    ),
    "inside a macro call": (
        "pub fn f() -> u8 { 1 }",
        "",
        'fn a() { println!("{}",\ndep::f()) } // breaks name-removed',
    ),
    "in a comment or a string": ("pub fn f() {}", "", '/* dep::f() */ const A: &str = "dep::f()";'),
    "arity": (
        "pub fn f(a: u8) {}",
        "pub fn f(a: u8, b: u8) {}",
        "fn a() { dep::f(1) } // breaks parameter-required",
    ),
    "a literal of another type": (
        "pub fn f(a: u8) {}",
        "pub fn f(a: bool) {}",
        "fn a() { dep::f(1) } // breaks type-changed",
    ),
    "a wider integer takes a literal": ("pub fn f(a: u8) {}", "pub fn f(a: u64) {}", "fn a() { dep::f(1) }"),
    "a widened parameter": (
        "pub fn f(a: &str, b: &Vec<u8>) {}",
        "pub fn f<T: AsRef<str>>(name: T, b: &[u8]) {}",
        "fn a(s: &str, v: &Vec<u8>) { dep::f(s, v) }",
    ),
    "widened to the crate's own trait": (
        "pub fn f(a: &str) {}",
        "pub trait Name {} impl Name for &str {} pub fn f(a: impl Name) {}",
        "fn a(s: &str) { dep::f(s) }",
    ),
    "a new bound": (
        "pub fn f<T>(a: T) {}",
        "pub fn f<T>(a: T) where T: Copy {}",
        "fn a(s: String) { dep::f(s) } // review type-changed",
    ),
    "a bound on a type of its own that was renamed": (
        "pub trait D<T> {} pub struct A; impl D<u8> for A {} pub fn f<T>() where A: D<T> {}",
        "pub trait D<T> {} pub struct B; impl D<u8> for B {} pub fn f<T>() where B: D<T> {}",
        "fn a() { dep::f::<u8>() }",
    ),
    "now unsafe": (
        "pub fn f() {}",
        "pub unsafe fn f() {}",
        "fn a() { dep::f() } // breaks signature-changed\nfn b() { unsafe { dep::f() } }",
    ),
    "now async": ("pub fn f() {}", "pub async fn f() {}", "fn a() { dep::f() } // breaks now-async"),
    "now fallible": (
        GET,
        GET.replace("-> C { C }", "-> Option<C> { None }"),
        "fn a() { dep::C::new().get(1); } // breaks return-changed\nfn b() { dep::C::new(); }",
    ),
    "method, through ? and a binding": (
        GET,
        GONE,
        "fn a() -> Result<u8, ()> { let c = dep::open()?;\nOk(c.get(1)) } // breaks member-removed",
    ),
    "method, through a field and a closure": (
        GET,
        GONE,
        "struct S { all: Vec<Box<dep::C>> } impl S { fn a(&self) -> u8 { self.all.iter()\n"
        ".map(|c| c.get(1)).sum() } } // breaks member-removed",
    ),
    "another type's method": (GET, GONE, "fn a(c: dep::C, v: Vec<u8>) { v.get(1); }"),
    "a value whose type is lost": (
        GET,
        GONE,
        "fn a() { let mut v = Vec::new(); v.push(dep::C::new());\nv[0].get(1); } // changed",
    ),
    "method kept through Deref": (
        GET,
        GONE + "pub struct I; impl I { pub fn get(&self, a: u8) -> u8 { a } }"
        " impl std::ops::Deref for C { type Target = I; fn deref(&self) -> &I { &I } }",
        "fn a(c: dep::C) { c.get(1); }",
    ),
    "method moved to a trait": (
        GET,
        GONE + "pub trait G { fn get(&self, a: u8) -> u8 { a } } impl G for C {}",
        "fn a(c: dep::C) { c.get(1); } // breaks member-removed\n"
        "mod b { use dep::*; fn a(c: C) { c.get(1); } }",
    ),
    "extension trait split": (
        EXT % ("A", "A"),
        "pub trait A {}" + EXT % ("B", "B"),
        "use dep::A as _;\nfn a(v: Vec<u8>) { v.twice_over(); } // breaks member-removed",
    ),
    "variant removed": (
        "pub enum E { A, B }",
        "pub enum E { A }",
        "fn a() { dep::E::B; } // breaks member-removed",
    ),
    "variant added": (
        "pub enum E { A, B }",
        "pub enum E { A, B, C }",
        "use dep::E::{self, *};\nfn a(e: E) { match e { A | B => {} } } // breaks signature-changed\n"
        "fn b(e: E) { match e { A => {} B => {} _ => {} } }\n"
        "fn c(e: Option<E>) { match e { Some(A) | Some(B) => {} Some(_) => {} None => {} } }\n"
        "fn d(e: Option<E>) { match e { Some(A) | Some(B) | None => {} } } // breaks signature-changed",
    ),
    "variant grew": (
        "pub enum E { A(u8), B }",
        "pub enum E { A(u8, u8), B }",
        "fn a(e: dep::E) { if let dep::E::A(_) = e {} } // breaks parameter-required\n"
        "fn b(e: dep::E) { if let dep::E::A(..) = e {} }",
    ),
    "field added": (
        "#[derive(Default)] pub struct S { pub a: u8 }",
        "#[derive(Default)] pub struct S { pub a: u8, pub b: u8 }",
        "fn a() { dep::S { a: 1 }; } // breaks parameter-required\n"
        "fn b() { dep::S { a: 1, ..Default::default() }; }",
    ),
    "field made private": (
        "pub struct S { pub a: u8 }",
        "pub struct S { a: u8 }",
        "fn a(s: &dep::S) -> u8 { s.a } // breaks member-removed",
    ),
    "required trait item": (
        HANDLER % "",
        HANDLER % "fn b(&self);",
        "struct S;\nimpl dep::H for S { // breaks override-changed\nfn a(&self) {} }",
    ),
    "provided trait item": (
        HANDLER % "",
        HANDLER % "fn b(&self) {}",
        "struct S; impl dep::H for S { fn a(&self) {} }",
    ),
    "overridden item changed": (
        HANDLER % "fn b(&self, a: u8) {}",
        HANDLER % "fn b(&mut self, a: u8) {}",
        "struct S; impl dep::H for S { fn a(&self) {}\nfn b(&self, a: u8) {} } // breaks override-changed",
    ),
    "trait lost": (
        "#[derive(Clone, Hash)] pub struct S;",
        "pub struct S;",
        "#[derive(Clone)] struct W(dep::S); // changed",
    ),
    "derive for impl": (
        "pub struct S; impl Default for S { fn default() -> S { S } }",
        "#[derive(Default)] pub struct S;",
        "fn a() { dep::S::default(); }",
    ),
    "type parameter added": (
        "pub struct S;",
        "pub struct S<T>(T);",
        "fn a(_: dep::S) {} // breaks signature-changed",
    ),
    "renamed behind an alias": (
        GET,
        re.sub(r"\bC\b", "D", GET) + "pub type C = D;",
        "fn a(c: dep::C) -> dep::C { c.get(1); dep::C::new() }",
    ),
    "behind a feature": (
        "pub fn f() {}",
        '#[cfg(feature = "x")] pub fn f() {}',
        "use dep::f; // breaks feature-removed",
    ),
    "deprecated": ("pub fn f() {}", "#[deprecated] pub fn f() {}", "fn a() { dep::f() } // info deprecated"),
    "new panic": (
        "pub fn f(a: u8) {}",
        "pub fn f(a: u8) { g() } fn g() { unimplemented!() }",
        "fn a() { dep::f(0) } // breaks feature-removed",
    ),
    "new value": (
        "pub const A: u8 = 1;",
        "pub const A: u8 = 2;",
        "const B: u8 = dep::A; // review default-changed",
    ),
    "macro removed": (
        "#[macro_export] macro_rules! m { () => {} }",
        "",
        "#[macro_use] extern crate dep;\nfn a() { m!(); } // breaks name-removed",
    ),
    "macro lost a keyword": (
        "#[macro_export] macro_rules! m { (go soon) => {}; (@ $($t:tt)*) => {} }",
        "#[macro_export] macro_rules! m { (go) => {}; (@ $($t:tt)*) => {} }",
        "dep::m!(go soon); // changed",
    ),
    "the code's own trait": (
        GET,
        GET,
        "trait Own { fn size_of(&self) {} } impl<T> Own for T {} fn a(c: dep::C) { c.size_of() }",
    ),
    "passed through a macro": (
        "pub fn f() {}",
        "macro_rules! all { ($($i:item)*) => { $($i)* } } all! { pub fn f() {} }",
        "fn a() { dep::f() }",
    ),
    "now generated": ("pub fn f() {}", MAKE + "make!(f);", "fn a() { dep::f() } // gap"),
    "generated alike": (MAKE + "make!(f);", MAKE + "make!(g); make!(f);", "fn a() { dep::f() }"),
    "no longer generated": (MAKE + "make!(f);", MAKE, "fn a() { dep::f() } // changed"),
}
EFFECTS = {"proven": "breaks", "likely": "review", "hint": "info"}
UNLOCATED = "a value whose type is lost", "trait lost", "macro lost a keyword", "no longer generated"
"""These break, and are only known to have changed."""
COMPILES_ANYWAY = "new panic", "new value"


def flagged(comparison):
    return {
        (at.path, at.line, EFFECTS[one.certainty], one.kind)
        for one in comparison.observations
        for at in one.sites
    }


def statuses(comparison):
    return {body.status for body in comparison.bodies}


def marked(files):
    return {
        (path, number, *mark.groups())
        for path, source in files.items()
        for number, line in enumerate(source.split("\n"), 1)
        if (mark := re.search(r"// (breaks|review|info) (\S+)", line))
    }


@pytest.mark.parametrize("row", ROWS)
def test_flags_the_marked_lines_and_no_others(row, index, package, compare):
    old, new, client = ROWS[row]
    index.publish("dep", "1.0.0", old)
    index.publish("dep", "2.0.0", new)
    package('dep = "1"', client)
    comparison = compare()
    assert flagged(comparison) == marked({"src/lib.rs": client})
    assert bool(comparison.gaps) == ("// gap" in client)
    assert "// changed" not in client or "changed" in statuses(comparison)
    itself = compare("1.0.0")
    assert (itself.observations, itself.gaps, statuses(itself)) == ([], [], {"identical"})


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
@pytest.mark.parametrize("row", ROWS)
def test_the_compiler_agrees_with_the_row(row, tmp_path):
    def compiles(name, source, *options):
        argv = ["rustc", "-", "--edition=2021", "--crate-type=lib", "--emit=metadata", "--crate-name", name]
        done = subprocess.run([*argv, *options], input=source, text=True, cwd=tmp_path, capture_output=True)
        return done.returncode == 0

    old, new, client = ROWS[row]
    outcomes = []
    for source in old, new:
        assert compiles("dep", source)
        outcomes.append(compiles("app", client, "--extern", "dep=libdep.rmeta"))
    assert outcomes == [
        True,
        row in COMPILES_ANYWAY or (not re.search("// (breaks|review)", client) and row not in UNLOCATED),
    ]


def test_follows_values_and_names_through_the_repos_own_modules(index, package, compare):
    index.publish("dep", "1.0.0", {"src/lib.rs": "mod a; pub use a::*;", "src/a.rs": GET})
    moved = {
        "src/lib.rs": '#[path = "x/y.rs"] mod a; pub use a::b::*;',
        "src/x/y.rs": '#[cfg_attr(all(docsrs, other), path = "docs.rs")] pub mod b;',
    }
    index.publish("dep", "2.0.0", moved | {"src/x/b/mod.rs": GONE})
    files = {
        "src/lib.rs": "pub mod net; mod far; mod plain;",
        "src/net.rs": "use other::C; mod inner; pub struct Pool { pub first: C }",
        "src/net/inner.rs": "use super::*; fn a() { C::new().get(1); } // breaks member-removed",
        "src/far.rs": "fn a(p: &crate::net::Pool) { p.first.get(1); } // breaks member-removed",
        "src/plain.rs": "struct C; impl C { fn get(&self, a: u8) {} } fn a() { C.get(1) }",
        "tests/it.rs": "fn a(p: app::net::Pool) { p.first.get(1); } // breaks member-removed",
        "src/unreached.rs": "fn a(c: other::C) { c.get(1); } // review member-removed",
        "user/Cargo.toml": '[package]\nname = "user"\n[dependencies]\napp = { path = ".." }',
        "user/src/main.rs": "fn a(p: app::net::Pool) { p.first.get(1); } // breaks member-removed",
    }
    package('other = { package = "dep", version = "1" }').write(files)
    assert flagged(compare()) == marked(files)


def test_follows_a_crate_that_only_passes_another_on(index, package, compare):
    for version, source in ("1.0.0", GET), ("2.0.0", GONE):
        index.publish("dep-core", version, source)
        index.publish("dep", version, "pub use dep_core::*;", needs={"dep-core": f"={version}"})
    client = "fn a() { dep::C::new()\n.get(1); } // breaks member-removed"
    package('dep = "1"', client)
    assert flagged(compare()) == marked({"src/lib.rs": client})


def test_names_each_feature_that_the_target_lacks(index, package, compare):
    index.publish(
        "dep", "1.0.0", features={"a": [], "b": [], "c": []}, needs={"x": {"version": "1", "optional": True}}
    )
    index.publish("dep", "2.0.0", features={"c": ["dep:x"]}, needs={"x": {"version": "1", "optional": True}})
    package('dep = { version = "1", features = [\n"a",\n"c",\n"x"] }\n[features]\nown = ["dep?/b"]')
    assert {(one.subject, one.sites[0].line) for one in compare().observations} == {
        ("dep/a", 8),
        ("dep/x", 10),
        ("dep/b", 12),
    }


def test_a_namesake_in_another_module_is_no_heir(index, package, compare):
    other = "pub mod b { pub struct S; impl S { pub fn send(self) {} } pub fn parse() {} }"
    gated = '#[cfg(feature = "a")] pub mod a { pub struct S; impl S { pub fn send(&self) {} }'
    gated += " pub fn open() -> S { S } %s }"
    for version, rest in ("1.0.0", "pub fn parse() {}"), ("2.0.0", ""):
        index.publish("dep", version, other + gated % rest, features={"a": []})
    package('dep = "1"', "fn a() { dep::a::open().send(); dep::a::parse() }")
    assert [one.summary for one in compare().observations] == ["`dep::a::parse` was removed"]


@pytest.mark.parametrize("client", ["fn a( { dep::f(", "fn a() { dep::f()" + ".b()" * 3000 + "}"])
def test_code_that_cannot_be_followed_is_a_named_gap(client, index, package, compare):
    for version in "1.0.0", "2.0.0":
        index.publish("dep", version, "pub fn f() {}")
    package('dep = "1"', client)
    comparison = compare()
    assert any(gap.text.startswith("src/lib.rs") for gap in comparison.gaps)


def test_circles_in_a_crate_end(index, package, compare):
    circles = {
        "src/lib.rs": '#[path = "lib.rs"] pub mod me; pub mod a { pub use crate::b::*; }'
        " pub mod b { pub use crate::a::*; pub use self::X as Y; pub use self::Y as X; } pub type T = T;"
        " macro_rules! again { () => { pub mod deeper { again!(); } again!(); } } again!();"
    }
    index.publish("dep", "1.0.0", "pub mod a { pub struct X; pub struct Z; } pub struct T;")
    index.publish("dep", "2.0.0", circles)
    package('dep = "1"', "use dep::a::{X, Z}; fn a(_: dep::T) {}")
    comparison = compare()
    assert "dep.a.Z" in {one.subject for one in comparison.observations}


def test_reads_included_files_but_not_what_a_build_script_writes(index, package, compare):
    root = 'pub mod built { include!(concat!(env!("OUT_DIR"), "/a.rs")); } include!("parts/all.rs");'
    for version, source in ("1.0.0", GET), ("2.0.0", GONE):
        index.publish(
            "dep", version, {"src/lib.rs": root, "src/parts/all.rs": "pub mod m;", "src/parts/m.rs": source}
        )
    client = "use dep::built::X;\nfn a(c: dep::m::C) { c.get(1); } // breaks member-removed"
    package('dep = "1"', client)
    comparison = compare()
    assert flagged(comparison) == marked({"src/lib.rs": client})
    assert {one.use: one.status for one in comparison.bodies}["dep.built.X"] == "unread"


def test_a_branch_is_judged_by_what_it_has_not_yet_mended(index, package, depbump, repo):
    old = "pub fn gone() {} pub fn f() {} pub fn g() -> u8 { 0 } pub struct S { pub a: u8 }"
    new = "pub fn come() {} pub fn f(a: u8) {} pub fn g() -> Option<u8> { None }"
    new += " pub struct S { pub a: u8, pub b: u8 }"
    index.publish("dep", "1.0.0", old + " pub enum E { A, C } pub trait T { fn t(&self, a: u8); }")
    index.publish("dep", "2.0.0", new + " pub enum E { A, B, C(u8) } pub trait T { fn t(&self, a: S); }")
    package('dep = "1"', "").commit()
    client = """fn a() { dep::gone() }
        fn b() -> Option<u8> { dep::come(); dep::f(1); dep::S { a: 1, b: dep::g()? }; None }
        fn c(e: dep::E) { match e { dep::E::A => (), dep::E::B => (), dep::E::C(_) => () } }
        struct X; impl dep::T for X { fn t(&self, a: dep::S) {} }"""
    package('dep = "2"', client)
    [reviewed] = depbump.json("review", "--base", "HEAD")["upgrades"]
    assert ([one["subject"] for one in reviewed["findings"]], reviewed["gaps"]) == (["dep.gone"], [])
