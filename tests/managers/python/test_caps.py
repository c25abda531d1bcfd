import pytest
from depbump.managers.python.metadata import read_core
from depbump.managers.python.versions import admits


@pytest.mark.parametrize(
    ("lines", "admitted"),
    [
        (["a>=1", "a<2"], ["1"]),
        (["a<2", "a[z]; extra == 'e'"], ["0", "1"]),
        (["a<2", "a>=1; extra == 'e'"], ["1"]),
        (["a<1; sys_platform == 'win32'", "a>=2; sys_platform == 'linux'"], ["0", "2"]),
    ],
)
def test_requirements_that_hold_together_all_cap(lines, admitted):
    text = "Metadata-Version: 2.1\n" + "".join(f"Requires-Dist: {line}\n" for line in lines)
    cap = read_core("demo", text).on(">=3.11", ["e"]).caps["a"]
    assert [one for one in "012" if admits(cap, one)] == admitted
