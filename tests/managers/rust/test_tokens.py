import pytest
from depbump.managers.rust.code.model.tokens import tokens_of, with_locals_numbered


@pytest.mark.parametrize(
    ("attribute", "counts"),
    [
        ("#[inline]", False),
        ("#![allow(x)]", False),
        ('#[cfg_attr(all(a, b), doc(cfg(feature = "c")), inline)]', False),
        ('#[cfg_attr(unix, serde(rename = "a"), allow(x))]', True),
        ("#[repr(C)]", True),
    ],
)
def test_an_attribute_is_dropped_only_if_all_of_it_is_inert(attribute, counts):
    assert (tokens_of(f"{attribute} struct A;") != tokens_of("struct A;")) == counts


@pytest.mark.parametrize("string", ['"{a}"', 'r#"{a}"#'])
def test_a_name_that_a_string_captures_is_kept(string):
    one, other = (
        with_locals_numbered(tokens_of(f"fn f({names}) {{ format!({string}) }}"), ())
        for names in ("a: u8, b: u8", "b: u8, a: u8")
    )
    assert one != other
