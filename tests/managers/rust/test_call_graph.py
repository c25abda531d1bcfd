"""Which changes to a crate leave the code behind a use identical, and which must not."""

import pytest

CALL = "fn a() { dep::f(); }"
METHOD = "fn a() { dep::S::new().get(); }"
TYPE = "pub struct S; impl S { pub fn new() -> S { S } pub fn get(&self) -> u8 { 1 } %s } %s"
BOTH = {"src/a.rs": "pub fn g() -> u8 { 1 }", "src/b.rs": "pub fn g() -> u8 { 2 }"}


def varied(code, old="1", new="2", client=CALL):
    """`code` is src/lib.rs, or files by name, with `@@` where the two releases differ."""
    files = code if isinstance(code, dict) else {"src/lib.rs": code}
    return *({name: text.replace("@@", one) for name, text in files.items()} for one in (old, new)), client


SAME = {
    "comments, lints and layout": varied(
        "@@", "pub fn f() { g(1, 2) } fn g(a: u8, b: u8) {}",
        "/// Doc.\n#[inline]\npub fn f() {\n g(1, 2,) // why\n}\n"
        "#[allow(unused)] pub(crate) fn g(a: u8, b: u8) {}",
    ),
    "local names": varied("pub fn f() -> u8 { let mut @@ = 1; @@ += 1; @@ }", "n", "total"),
    "another function": varied("pub fn f() {} pub fn other() -> u8 { @@ }"),
    "a method that nothing names": varied(TYPE % ("pub fn other() -> u8 { @@ }", ""), client=METHOD),
    "a namesake on a type that is not reached": varied(
        TYPE % ("", "pub struct T; impl T { pub fn get(&self) -> u8 { @@ } }"), client=METHOD
    ),
    "a type that nothing names": varied(
        'pub fn f() {} #[derive(Clone)] #[cfg_attr(docsrs, doc(cfg(unix)))] pub struct T(u@@);', "8", "16"
    ),
    "a helper that moved": (
        "pub fn f() { g() } fn g() {}",
        {"src/lib.rs": "mod m; use m::g; pub fn f() { g() }", "src/m.rs": "pub(crate) fn g() {}"},
        CALL,
    ),
    "tests": varied({
        "src/lib.rs": "pub fn f() { g() } fn g() {} #[cfg(test)] mod tests;", "src/tests.rs": "fn g() { @@; }"
    }),
}  # fmt: skip
CHANGED = {
    "a helper's helper": varied("pub fn f() { g(); } fn g() { m::h(); } mod m { pub fn h() -> u8 { @@ } }"),
    "a constant in a format string": varied('const N: u8 = @@; pub fn f() -> String { format!("{N}") }'),
    "swapped parameters": varied("pub fn f(@@) -> u8 { a - b }", "a: u8, b: u8", "b: u8, a: u8"),
    "swapped fields": varied(
        "struct P { a: u8, b: u8 } pub fn f(@@) { P { a, b }; }", "a: u8, b: u8", "b: u8, a: u8"
    ),
    "a method behind a trait object": varied(
        "trait T { fn go(&self) -> u8; } struct S; impl T for S { fn go(&self) -> u8 { @@ } }"
        " pub fn f() { let t: &dyn T = &S; t.go(); }"
    ),
    "a trait on a standard type": varied(
        "trait T { fn go(&self) -> u8; } impl T for str { fn go(&self) -> u8 { @@ } }"
        " pub fn f() { \"\".go(); }"
    ),
    "a trait's default": varied(
        "trait T { fn go(&self) -> u8 { @@ } } impl<A> T for A {} pub fn f() { 0.go(); }"
    ),
    "an operator": varied(
        "struct S; impl std::ops::Neg for S { type Output = u8; fn neg(self) -> u8 { @@ } }"
        " pub fn f() { -S; }"
    ),
    "a new destructor": varied(TYPE % ("", "@@"), "", "impl Drop for S { fn drop(&mut self) {} }", METHOD),
    "a method on a value whose type is lost": varied(
        "pub struct S; impl S { pub fn get(&self) -> u8 { @@ } } pub fn f() -> S { S }",
        client="fn a() { let mut v = Vec::new(); v.push(dep::f()); v[0].get(); }",
    ),
    "a field that is now private, on such a value": varied(
        "pub struct S { @@ n: u8 } pub fn f() -> S { S { n: 1 } }", "pub", "",
        "fn a() { let mut v = Vec::new(); v.push(dep::f()); v[0].n; }",
    ),
    "an open enum": varied("@@ pub enum E { A } pub fn f() -> E { E::A }", "", "#[non_exhaustive]"),
    "a second conversion": varied(
        TYPE % ("", "impl From<u8> for S { fn from(_: u8) -> S { S } } @@"),
        "", "impl From<u16> for S { fn from(_: u16) -> S { S } }", METHOD,
    ),
    "an operator on a standard type": varied(
        "pub fn f() {} pub struct T; @@",
        "", "impl PartialEq<T> for u8 { fn eq(&self, _: &T) -> bool { true } }"
    ),
    "a macro's body": varied("macro_rules! m { () => { @@ } } pub fn f() -> u8 { m!() }"),
    "a function that a macro writes": varied(
        "macro_rules! make { ($n:ident) => { fn $n() -> u8 { @@ } } } make!(g); pub fn f() { g(); }"
    ),
    "an impl that a macro writes": varied(
        "macro_rules! give { ($t:ty) => { impl Drop for $t { fn drop(&mut self) { @@; } } } }"
        " struct S; give!(S); pub fn f() { S; }"
    ),
    "another import": varied(
        "use std::collections::@@ as M; pub fn f() { M::new(); }", "HashMap", "BTreeMap"
    ),
    "a re-export": varied(
        BOTH | {"src/lib.rs": "mod a; mod b; mod c { pub use crate::@@::g; }"
        " pub fn f() { c::g(); }"}, "a", "b"
    ),
    "a glob": varied(
        BOTH | {"src/lib.rs": "mod a; mod b; mod c { pub use crate::@@::*; }"
        " pub fn f() { c::g(); }"}, "a", "b"
    ),
    "a module's file": varied(
        BOTH | {"src/lib.rs": '#[path = "@@.rs"] mod c; pub fn f() { c::g(); }'}, "a", "b"
    ),
    "another platform": varied("#[cfg(unix)] pub fn f() {} #[cfg(windows)] pub fn f() { @@; }"),
    "included data": varied({"src/lib.rs": 'pub fn f() { include_bytes!("a.bin"); }', "src/a.bin": "\0@@"}),
    "the build script": varied({"src/lib.rs": "pub fn f() {}", "build.rs": "fn main() { @@; }"}),
    "bundled C": varied(
        {"src/lib.rs": "pub fn f() {}", "build.rs": "fn main() {}", "src/a.c": "int a = @@;"}
    ),
    "a name that is only passed on": varied("pub fn f() -> u8 { @@ }", client="pub use dep::f;"),
    "an example in a doc comment": varied(
        "pub fn f() -> u8 { @@ }", client="/// ```\n/// dep::f();\n/// ```\nfn a() {}"
    ),
}  # fmt: skip


@pytest.mark.parametrize("row", SAME | CHANGED)
def test_the_code_is_identical_only_if_it_does_the_same(row, index, package, compare):
    old, new, client = (SAME | CHANGED)[row]
    index.publish("dep", "1.0.0", old)
    index.publish("dep", "2.0.0", new)
    package('dep = "1"', client)
    bodies = [body for body in compare().bodies if body.status != "identical"]
    assert {body.status for body in bodies} == (set() if row in SAME else {"changed"})


def test_features_and_the_crates_behind_it_count(index, package, compare):
    gated = 'pub fn f() -> bool { cfg!(feature = "x") } pub fn g() { other::h() } pub fn h() { same::h() }'
    for number, default in (1, []), (2, ["x"]):
        needs, features = {"other": str(number), "same": "1"}, {"x": [], "default": default}
        index.publish("dep", f"{number}.0.0", gated, needs=needs, features=features)
    package('dep = "1"', "fn a() { dep::f(); dep::g(); dep::h(); }")
    bodies = {body.use: (body.status, body.dependencies) for body in compare().bodies}
    assert [bodies[f"dep.{name}"] for name in "fgh"] == [
        ("changed", []),
        ("changed", ["other"]),
        ("identical", ["same"]),
    ]


def test_an_edition_and_the_features_of_a_shared_crate_count(index, package, compare):
    def status(version, use):
        return next(body.status for body in compare(version).bodies if body.use == use)

    index.publish("dep", "1.0.0", "pub fn f() {}", needs={"json": "1"})
    index.publish("dep", "2.0.0", "pub fn f() {}", needs={"json": "1"}, edition="2024")
    index.publish("dep", "3.0.0", "pub fn f() {}", needs={"json": {"version": "1", "features": ["order"]}})
    package('dep = "1"\njson = "1"', CALL)
    assert [status("2.0.0", "dep.f"), status("2.0.0", "(import)")] == ["changed", "identical"]
    assert [status("3.0.0", "dep.f"), status("3.0.0", "(import)")] == ["identical", "changed"]


@pytest.mark.parametrize(
    ("old", "new", "facts", "head", "rules"),
    [
        ("", "", {"edition": "2024"}, 'rust-version = "1.84"', ["newer-rust"]),
        ("", "", {"edition": "2024"}, 'rust-version = "1.85"', []),
        ("", "fn g() { let Some(a) = h() else { return }; }", {}, 'rust-version = "1.60"', ["newer-rust"]),
        ("", "fn g() { let a = if b { 1 } else { 2 }; }", {}, 'rust-version = "1.60"', []),
        ("", "#[deprecated]", {}, '[lints.rust]\nwarnings = "deny"', ["deprecation-denied"]),
        ("", "#[deprecated]", {}, "", ["deprecated"]),
        ("pub const CONVERSION: u8 = 1;", "pub const CONVERSION: u8 = 2;", {}, "", ["value-changed"]),
        ('pub const CONVERSION: &str = "v1.0.0";', 'pub const CONVERSION: &str = "v2.0.0";', {}, "", []),
    ],
)
def test_what_breaks_though_the_call_is_the_same(old, new, facts, head, rules, index, package, compare):
    index.publish("dep", "1.0.0", old + " pub fn f() {}")
    index.publish("dep", "2.0.0", new + " pub fn f() {}", **facts)
    package('dep = "1"', "fn a() { dep::f(); dep::CONVERSION; }" if old else CALL, head=head)
    assert [one.rule.removeprefix("rust.") for one in compare().observations] == rules


def test_code_that_is_not_in_the_repo_is_named(index, package, compare):
    index.publish("dep", "1.0.0", "pub fn f() {}")
    index.publish("dep", "2.0.0", "pub fn f() {}")
    code = 'mod a;\n#[path = "a.rs"]\nmod b;\npub mod generated;\n// include!(x);\ninclude!("a.rs");\n' + CALL
    package('dep = "1"', code).write(
        {"src/a.rs": "", "tests/t.rs": 'include!(concat!(env!("OUT_DIR"), "/a.rs"));'}
    )
    assert compare().absent == ["`mod generated` in src/lib.rs", "what tests/t.rs includes"]


def test_reads_the_repos_code_wherever_it_is(index, package, compare):
    index.publish("dep", "1.0.0", "pub fn f() {}")
    index.publish("dep", "2.0.0", "")
    library = """#![doc = include_str!("../README.md")]
        //! ```
        //! # fn main() {
        //! dep::f();
        //! # }
        //! ```
        //! ```text
        //! dep::f();
        //! ```
        use dep as other; include!("part.in");
        #[path = "../shared/a.rs"] mod a;"""
    package('dep = "1"', library).write({
        "README.md": "dep::f();\n```rust\ndep::f();\n```\n",
        "src/part.in": "fn b() { other::f() }",
        "shared/a.rs": "fn c() { dep::f() }",
        "examples/e/main.rs": "fn main() { dep::f() }",
        "build.rs": 'fn main() { println!("fn d() {{ dep::f() }}") }',
        "templates/page.html": "{{ dep::f() }}",
    })  # fmt: skip
    found = compare()
    broken = {
        f"{at.path}:{at.line}" for one in found.observations if one.certainty == "proven" for at in one.sites
    }
    assert broken == {"README.md:3", "src/lib.rs:4", "src/part.in:1", "shared/a.rs:1", "examples/e/main.rs:1"}
    assert sorted(gap.text.split()[0] for gap in found.gaps) == ["build.rs:1", "templates/page.html:1"]


@pytest.mark.parametrize(
    ("code", "is_gap"),
    [
        ("fn a(s: S) {\n let S {\n a,\n #[cfg(all(unix, test))]\n b,\n } = s;\n try!(dep::f());\n}", False),
        ("fn a() { dep::f( }", True),
        ("<<<<<<< ours\nfn a() { dep::f() }\n=======\nfn a() {\n>>>>>>> theirs", True),
    ],
)
def test_only_syntax_that_could_hide_a_use_is_a_gap(code, is_gap, index, package, compare):
    for version in "1.0.0", "2.0.0":
        index.publish("dep", version, "pub fn f() {}")
    package('dep = "1"', code)
    found = compare()
    assert bool(found.gaps) == is_gap
    assert is_gap or [use.name for use in found.uses] == ["dep.f"]
