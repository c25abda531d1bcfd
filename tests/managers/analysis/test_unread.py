"""The net for files that an analyser did not understand."""

import re

from depbump.managers.analysis.unread import UnreadFiles

from depbump.system.repo import Repo


def test_only_code_that_imports_the_package_and_was_not_understood_is_a_gap(tmp_path):
    for name in "app.py", "broken.py", "bin/tool", "README", "docs/use.md", "web.js", "elsewhere/run.sh":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n\nimport yaml\n")
    (tmp_path / "Makefile").write_text("# import yaml\n")
    (tmp_path / "other.sh").write_text("import toml\n")
    unread = UnreadFiles(Repo(tmp_path), "python", "import")
    gaps = unread.gaps(re.compile(r"\bimport yaml\b"), {"app.py"}, lambda path: "elsewhere" not in path)
    assert [gap.text.split()[0] for gap in gaps] == ["bin/tool:3", "broken.py:3"]
