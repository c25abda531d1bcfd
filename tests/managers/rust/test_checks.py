"""`depbump verify` on a crate, with Cargo against a loopback index."""

import sys

import pytest

from tests.managers.rust.test_editing import cargo, needs_cargo  # noqa: F401

CODE = """
    pub fn small() -> u32 {
        sizes::size(1)
    }
    pub fn large() -> u32 {
        sizes::size(2)
    }
    #[test]
    fn works() { assert_eq!(small(), 1000) }
"""


@needs_cargo
@pytest.mark.slow
def test_compiling_settles_types_and_only_a_run_settles_behaviour(index, repo, package, cargo, depbump):  # noqa: F811
    index.publish("sizes", "1.0.0", "pub fn size(n: u32) -> u32 { n * 1000 }")
    package('sizes = "1"', CODE)
    cargo("generate-lockfile")
    repo.commit()
    index.publish("sizes", "2.0.0", "pub fn size(n: u32) -> u32 { 1000 * n }")
    index.publish("sizes", "3.0.0", "pub fn size(n: u32) -> u64 { n.into() }")
    index.publish("sizes", "4.0.0", "pub fn size(n: u32) -> u32 { n }")

    [sizes] = depbump.json("verify", "--only", "sizes@2.0.0")["upgrades"]
    check = sizes["check"]
    assert [site["line"] for site in check["type_checked"]] == [2, 5]
    is_recorded = sys.platform == "linux" or not any("llvm-tools" in one for one in check["caveats"])
    assert [site["line"] for site in check["not_ran"]] == ([5] if is_recorded else [2, 5])
    assert sizes["verdict"] != "safe"
    depbump("verify", "--only", "sizes@4.0.0", "--check", "cargo test 2>&1 | cat", status=1)
    said = depbump("verify", "--only", "sizes@3.0.0", status=1).stdout
    assert "error[E0308]: mismatched types\n    at src/lib.rs:2, src/lib.rs:5" in said


@needs_cargo
@pytest.mark.slow
def test_what_rustc_suggests_is_shown_unless_it_adds_a_panic(index, repo, package, cargo, depbump):  # noqa: F811
    index.publish("sizes", "1.0.0", "pub fn size(n: u32) -> u32 { n }")
    package('sizes = "1"', "pub fn é(n: u32) { let _é = sizes::size(n); }")
    cargo("generate-lockfile")
    repo.commit()
    for version, kind in ("2.0.0", "u64"), ("3.0.0", "u8"):
        index.publish("sizes", version, f"pub fn size(n: {kind}) -> u32 {{ n as u32 }}")

    def edits(version):
        [sizes] = depbump.json("verify", "--only", f"sizes@{version}", status=1)["upgrades"]
        return [(edit["column"], edit["new"]) for one in sizes["findings"] for edit in one["likely_edits"]]

    assert edits("2.0.0") == [(41, ".into()")]
    assert edits("3.0.0") == []


BRANCHES = """
    fn main() {
        let never = std::env::args().count() > 9;
        sizes::size(1);
        let _ = never && sizes::size(2) > 0;
        let _ = None::<u32>.map(|n| sizes::size(n));
        for n in 0..3 {
            if n > 5 {
                sizes::size(3);
            } else {
                sizes::size(4);
            }
        }
    }
    #[test]
    #[should_panic]
    fn fails() {
        None::<u32>.unwrap();
        sizes::size(5);
    }
"""


@needs_cargo
@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads ELF")
def test_a_line_counts_if_each_call_on_it_ran(index, repo, package, cargo, depbump):  # noqa: F811
    """Also in a program that a test starts."""
    index.publish("sizes", "1.0.0", "pub fn size(n: u32) -> u32 { n * 1000 }")
    test = '#[test] fn runs() { std::process::Command::new(env!("CARGO_BIN_EXE_app")).status().unwrap(); }'
    package('sizes = "1"').write({"src/main.rs": BRANCHES, "tests/cli.rs": test})
    cargo("generate-lockfile")
    repo.commit()
    index.publish("sizes", "2.0.0", "pub fn size(n: u32) -> u32 { 1000 * n }")
    [sizes] = depbump.json("verify")["upgrades"]
    assert [site["line"] for site in sizes["check"]["not_ran"]] == [4, 5, 8, 18]
