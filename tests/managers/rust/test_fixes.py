"""Each row is an old crate, a new one, the repo's code, the grade of the edit, and the edited code."""

import shutil
import subprocess

import msgspec
import pytest

from tests.support.edits import with_edits

NEW = "pub fn new(a: u8, b: u8) -> u8 { a - b }"
IMPL = "pub struct C; impl C { pub fn fetch(&self, a: u8) { loop {} } %s }"
ROWS = {
    "a deprecation's advice": (
        IMPL % '#[deprecated(note = "use `fetch`")] pub fn get(&self, a: u8) { loop {} }', IMPL % "",
        "fn é(c: dep::C) { c.get(1) }", "edits", "fn é(c: dep::C) { c.fetch(1) }",
    ),
    "advice for another function": (
        IMPL % '#[deprecated(note = "use `fetch`")] pub fn get(&self, a: u8) { md5(a) }', IMPL % "",
        "fn a(c: dep::C) { c.get(1) }", "likely_edits", "fn a(c: dep::C) { c.fetch(1) }",
    ),
    "advice from a function that converts": (
        NEW + '#[deprecated(note = "use `new`")] pub fn old(a: u8, b: u8) -> u8 { new(a * 2, b) }', NEW,
        "fn a() { dep::old(2, 1); }", "likely_edits", "fn a() { dep::new(2, 1); }",
    ),
    "advice from a constant of another value": (
        'pub const S: u8 = 60; #[deprecated(note = "use `S`")] pub const M: u8 = 1;', "pub const S: u8 = 60;",
        "fn a() -> u8 { dep::M }", "likely_edits", "fn a() -> u8 { dep::S }",
    ),
    "a twin whose helper changed": (
        "pub fn old() -> u8 { g() } fn g() -> u8 { 1 }", "pub fn new() -> u8 { g() } fn g() -> u8 { 2 }",
        "fn a() { dep::old(); }", "likely_edits", "fn a() { dep::new(); }",
    ),
    "an alias of a constant that changed": (
        "pub const N: u8 = 1; pub const OLD: u8 = N;", "pub const N: u8 = 2;",
        "fn a() -> u8 { dep::OLD }", "likely_edits", "fn a() -> u8 { dep::N }",
    ),
    "an alias of a constant": (
        "pub const N: u8 = 1; pub const OLD: u8 = N;", "pub const N: u8 = 1;",
        "fn a() -> u8 { dep::OLD }", "edits", "fn a() -> u8 { dep::N }",
    ),
    "a move of another body": (
        "pub fn f() -> u8 { 1 }", "pub mod m { pub fn f() -> u8 { 2 } }",
        "use dep::f;", "likely_edits", "use dep::m::f;",
    ),
    "advice that does not fit": (
        NEW + '#[deprecated(note = "use `new`")] pub fn old() {}', NEW, "fn a() { dep::old() }", "", "",
    ),
    "an alias": (
        IMPL % "" + "pub type Old = C;", IMPL % "",
        "use dep::Old;\nfn a(_: Old) {}", "edits", "use dep::C;\nfn a(_: C) {}",
    ),
    "a renamed re-export, imported under another name": (
        NEW + "pub use new as old;", NEW,
        "use dep::old as f;\nfn a() { f(2, 1); }", "edits", "use dep::new as f;\nfn a() { f(2, 1); }",
    ),
    "the same body": (
        NEW.replace("new", "old"), NEW, "fn a() { dep::old(2, 1); }", "edits", "fn a() { dep::new(2, 1); }",
    ),
    "a forwarding method": (
        IMPL % "pub fn get(&self, a: u8) { self.fetch(a) }", IMPL % "",
        'fn a(c: dep::C) { println!("{:?}", c.get(1)) }', "edits",
        'fn a(c: dep::C) { println!("{:?}", c.fetch(1)) }',
    ),
    "a wrapper": (
        NEW + "pub fn old(a: u8) -> u8 { new(a, 1) }", NEW,
        "fn a() -> u8 { dep::old(a()) }", "edits", "fn a() -> u8 { dep::new(a(), 1) }",
    ),
    "a move": (
        "pub fn f() {} pub fn g() {}", "pub mod m { pub fn f() {} } pub fn g() {}",
        "use dep::{f, g};\nfn a() { dep::f(); f() }", "edits",
        "use dep::{m::f, g};\nfn a() { dep::m::f(); f() }",
    ),
    "a move out of a list": (
        "pub mod a { pub struct X; pub struct Y; }",
        "pub mod a { pub struct Y; } pub mod b { pub struct X; }",
        "pub use dep::a::{X, Y};", "edits", "pub use dep::a::{Y};\npub use dep::b::X;",
    ),
    "a move with another signature": (
        "pub fn f() {}", "pub mod m { pub fn f(a: u8) {} }", "use dep::f;", "", "",
    ),
    "a method that moved to a trait": (
        IMPL % "", "pub struct C; pub trait G { fn fetch(&self, a: u8) {} } impl G for C {}",
        "use dep::C;\nfn a(c: C) { c.fetch(1) }", "edits",
        "use dep::C;\nuse dep::G;\nfn a(c: C) { c.fetch(1) }",
    ),
    "a trait with the same methods": (
        "pub trait A { fn go_on(&self) {} } impl A for str {}",
        "pub trait ToA { fn go_on(&self) { let _ = 1; } } impl ToA for str {}",
        'use dep::A;\nfn a() { "".go_on() }', "likely_edits", 'use dep::ToA;\nfn a() { "".go_on() }',
    ),
    "a variant in another case": (
        "pub enum E { IO, B }", "pub enum E { Io, B }",
        "fn a() { dep::E::IO; }", "likely_edits", "fn a() { dep::E::Io; }",
    ),
    "arguments in another order": (
        "pub fn f(a: u8, b: bool) {}", "pub fn f(b: bool, a: u8) {}",
        "fn a() { dep::f(1, true) }", "edits", "fn a() { dep::f(true, 1) }",
    ),
    "an argument that is borrowed": (
        "pub fn f(a: String) {}", "pub fn f(a: &String) {}",
        "fn a(s: String) { dep::f(s) }", "likely_edits", "fn a(s: String) { dep::f(&s) }",
    ),
    "now async": (
        "pub fn f() {}", "pub async fn f() {}",
        "async fn a() { dep::f() }", "edits", "async fn a() { dep::f().await }",
    ),
    "a new deprecation": (
        NEW + "pub fn old(a: u8, b: u8) -> u8 { 0 }",
        NEW + "#[deprecated] pub fn old(a: u8, b: u8) -> u8 { new(a, b) }",
        "use dep::old;\nfn a() { old(2, 1); }", "edits", "use dep::new;\nfn a() { new(2, 1); }",
    ),
}  # fmt: skip


@pytest.mark.parametrize("row", ROWS)
def test_each_edit_is_made_at_its_grade(row, index, package, compare):
    old, new, code, grade, mended = ROWS[row]
    index.publish("dep", "1.0.0", old)
    index.publish("dep", "2.0.0", new)
    package('dep = "1"', code)
    found = msgspec.to_builtins(compare().observations)
    assert found
    for one in "edits", "likely_edits":
        assert with_edits(code, "src/lib.rs", found, one) == (mended if one == grade else code)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
@pytest.mark.parametrize("row", [name for name, row in ROWS.items() if row[3]])
def test_the_edited_code_compiles(row, tmp_path):
    argv = ["rustc", "-", "--edition=2021", "--crate-type=lib", "--emit=metadata", "--crate-name"]
    for source, *rest in (ROWS[row][1], "dep"), (ROWS[row][4], "app", "--extern", "dep=libdep.rmeta"):
        subprocess.run([*argv, *rest], input=source, text=True, cwd=tmp_path, check=True)


def test_a_deprecation_in_a_release_between_is_followed(index, package, compare):
    old = "pub fn get(&self, a: u8) { loop {} }"
    index.publish("dep", "1.0.0", f"pub struct C; impl C {{ {old} }}")
    index.publish("dep", "2.0.0", IMPL % f'#[deprecated(note = "Renamed to `fetch`")] {old}')
    index.publish("dep", "3.0.0", IMPL % "")
    package('dep = "1"', code := "fn a(c: dep::C) { c.get(1) }")
    found = msgspec.to_builtins(compare("3.0.0").observations)
    assert with_edits(code, "src/lib.rs", found, "edits") == code.replace("get", "fetch")


def test_a_name_that_the_notes_give_is_written_with_its_path(index, package, depbump):
    code = "pub fn %s() -> u8 { %s } pub mod prelude { %s }"
    index.publish("dep", "1.0.0", code % ("thread_rng", 1, "pub use crate::thread_rng;"))
    notes = "# 2.0.0\n- Rename fn `dep::thread_rng()` to `dep::rng()`\n"
    index.publish("dep", "2.0.0", {"src/lib.rs": code % ("rng", 2, ""), "CHANGELOG.md": notes})
    package('dep = "1"', code := "use dep::prelude::*;\nfn a() { thread_rng(); }", {"dep 1.0.0": []})
    findings = depbump.upgrades()["dep"]["findings"]
    assert with_edits(code, "src/lib.rs", findings, "likely_edits") == code.replace("thread_rng", "dep::rng")
