"""Each row reaches `f` or `go` in another way. A minor in which they lose their parameter is never safe."""

# ruff: noqa: E501

import shutil
import subprocess

import pytest

LIBRARY = """
    #[derive(Clone, Default)] pub struct T;
    pub struct Options { pub inner: T, pub on: fn(@@) }
    pub trait Ext { fn extend_it(&self, @@) {} }
    impl Ext for str {}
    impl T { pub fn go(&self, @@) {} pub fn make(@@) {} }
    pub fn keep() {}
    pub fn new() -> T { T }
    pub fn maybe() -> Result<T, ()> { Ok(T) }
    pub fn each(f: impl Fn(T)) {}
    pub fn f(@@) {}
"""
ROWS = {
    "in a macro's input": 'fn a() { assert!({ dep::f(1); true }, "a") }',
    "in a vec": "fn a() { vec![dep::f(1); 2]; }",
    "in its own macro": "macro_rules! m { () => { dep::f(1) } } fn a() { m!() }",
    "a method in its own macro": "macro_rules! m { ($t:expr) => { $t.go(1) } } fn a() { m!(dep::new()) }",
    "in a constant": "const A: fn(u8) = dep::f;",
    "in a match guard": "fn a() { match 1 { _ if dep::f(1) == () => (), _ => () } }",
    "in a let else": "fn a() { let Ok(t) = dep::maybe() else { return }; t.go(1) }",
    "in an async block": "fn a() { async { dep::new().go(1) }; }",
    "in a nested function": "fn a() { fn b() { dep::f(1) } }",
    "in a trait's default": "trait A { fn a() { dep::f(1) } }",
    "under a cfg": "#[cfg(not(windows))] fn a() { dep::f(1) }",
    "by an import in a block": "fn a() { use dep::f as g; g(1) }",
    "by a module's re-export": "mod m { pub use dep::*; } fn a() { m::f(1) }",
    "by a private glob of the parent": "use dep::f; mod m { use super::*; fn a() { f(1) } }",
    "by an alias of the crate": "extern crate dep as d; fn a() { ::d::f(1) }",
    "by an alias of the type": "type A = dep::T; fn a() { A::make(1) }",
    "by a qualified path": 'fn a() { <str as dep::Ext>::extend_it("", 1) }',
    "by an extension": 'use dep::Ext as _; fn a(s: String) { s.trim().extend_it(1) }',
    "by a bound": "fn a<A: dep::Ext>(a: A) { a.extend_it(1) }",
    "by a trait object": "fn a(a: Box<dyn dep::Ext>) { a.extend_it(1) }",
    "as an impl": "struct A; impl dep::Ext for A { fn extend_it(&self, a: u8) {} }",
    "as a value": "fn a() { Some(1).map(dep::f); }",
    "as a local": "fn a() { let g = dep::f; g(1) }",
    "as a field": "fn a(o: dep::Options) { (o.on)(1) }",
    "through a callback": "fn a() { dep::each(|t| t.go(1)) }",
    "through a closure": "fn a() { let g = || dep::new(); g().go(1) }",
    "through a generic": "fn id<A>(a: A) -> A { a } fn a() { id(dep::new()).go(1) }",
    "through a vec": "fn a() { let mut v = Vec::new(); v.push(dep::new()); v[0].go(1) }",
    "through a vec macro": "fn a() { vec![dep::new()][0].go(1) }",
    "through an array": "fn a() { for t in [dep::new()] { t.go(1) } }",
    "through an iterator": "fn a(v: Vec<dep::T>) { v.iter().zip(0..).for_each(|(t, _)| t.go(1)) }",
    "through a map": "fn a(m: std::collections::HashMap<u8, dep::T>) { for (_, t) in &m { t.go(1) } }",
    "through a lock": "fn a(m: std::sync::Arc<std::sync::Mutex<dep::T>>) { m.lock().unwrap().go(1) }",
    "through a channel": "fn a() { let (s, r) = std::sync::mpsc::channel(); s.send(dep::new()); r.recv().unwrap().go(1) }",
    "through a thread": "fn a() { std::thread::spawn(dep::new).join().unwrap().go(1) }",
    "through a static": "static A: std::sync::LazyLock<dep::T> = std::sync::LazyLock::new(dep::new); fn a() { A.go(1) }",
    "through a thread local": "thread_local! { static A: dep::T = dep::new(); } fn a() { A.with(|t| t.go(1)) }",
    "through Deref": "struct W(dep::T); impl std::ops::Deref for W { type Target = dep::T;"
        " fn deref(&self) -> &dep::T { &self.0 } } fn a(w: W) { w.go(1) }",
    "through a late binding": "fn a() { let t; t = dep::new(); t.go(1) }",
    "through a loop's value": "fn a() { let t = loop { break dep::new() }; t.go(1) }",
    "through two structs": "struct A { t: dep::T } struct B { a: A } fn a(b: B) { b.a.t.go(1) }",
    "through two functions": "fn g() -> dep::T { dep::T } fn h() -> Option<impl Fn() -> dep::T> { Some(g) }"
        " fn a() { h().unwrap()().go(1) }",
    "through an associated type": "trait A { type B; fn b() -> Self::B; } impl A for u8 { type B = dep::T;"
        " fn b() -> dep::T { dep::T } } fn a() { u8::b().go(1) }",
    "through a field of a lost value": "fn a(o: dep::Options) { [o][0].inner.go(1) }",
    "through another file": {
        "src/lib.rs": "mod b; mod c; fn a() { c::get().0.go(1) }", "src/b.rs": "pub struct W(pub dep::T);",
        "src/c.rs": "pub fn get() -> crate::b::W { todo!() }"},
}  # fmt: skip


def files_of(row):
    files = ROWS[row] if isinstance(ROWS[row], dict) else {"src/lib.rs": ROWS[row]}
    return files | {"src/lib.rs": files["src/lib.rs"] + "\nfn kept() { dep::keep() }"}


@pytest.mark.slow
@pytest.mark.parametrize("row", ROWS)
def test_none_is_safe(row, index, package, compare):
    index.publish("dep", "1.0.0", LIBRARY.replace("@@", "a: u8"))
    index.publish("dep", "1.1.0", LIBRARY.replace("@@", ""))
    package('dep = "1"').write(files_of(row))
    found = compare("1.1.0")
    assert found.gaps or any(one.certainty != "hint" for one in found.observations)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
def test_the_compiler_agrees(repo):
    def compiles(*arguments):
        argv = ["rustc", "--edition=2021", "--crate-type=lib", "--emit=metadata", *arguments]
        return not subprocess.run(argv, cwd=repo.path, capture_output=True).returncode

    for parameter in "a: u8", "":
        repo.write({"dep.rs": LIBRARY.replace("@@", parameter)})
        assert compiles("dep.rs")
        for row in ROWS:
            repo.write(files_of(row))
            assert compiles("src/lib.rs", "--extern", "dep=libdep.rmeta") == bool(parameter), row
