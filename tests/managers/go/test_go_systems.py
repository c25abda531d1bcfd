import pytest
from depbump.managers.go.systems import name_tags


@pytest.mark.parametrize(
    ("path", "tags"),
    [
        ("a_js_helper.go", []),
        ("a_js.go", ["js"]),
        ("a_linux_arm64_test.go", ["linux", "arm64"]),
        ("a_windows_linux.go", ["linux"]),
        ("linux.go", []),
    ],
)
def test_only_the_end_of_a_name_limits_a_file(path, tags):
    assert name_tags(path) == tags
