from depbump.managers.common.diagnostics import errors


def test_an_error_may_start_with_a_name_like_a_remark():
    output = "a.go:1:2: info.Size undefined\na.go:3:4: note: declared here\n"
    assert [one.message for one in errors(output)] == ["info.Size undefined"]
