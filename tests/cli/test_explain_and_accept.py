"""`depbump explain` and `depbump accept`, from a real plan."""

import codecs
import re
import shlex
import tomllib

import pytest

from depbump.api.settings import Accept
from depbump.apply.journal import Journal
from depbump.cli import config_file
from depbump.system.files import decode
from depbump.system.repo import Repo

NEWS = """\
## 1.1
### Breaking changes
- Requests are retried by default now.
- `other_thing()` returns a list.
### Added
- A turbo mode.
"""
APP = {"requirements.txt": "my-lib==1.0\nsame==1.0\n", "app.py": "import lib\n\nlib.go(1)\n"}


@pytest.fixture
def lib(registry):
    registry.pypi("my-lib", "1.0", {"lib/__init__.py": "def go(n):\n    return n\n"})
    registry.pypi(
        "my-lib", "1.1", {"lib/__init__.py": "def go(n):\n    return n + 0\n", "lib/CHANGELOG.md": NEWS}
    )
    registry.pypi("same", "1.0", {"same.py": ""})


def test_the_printed_command_settles_an_open_note(depbump, repo, lib):
    repo.write({f"my app/{name}": text for name, text in APP.items()})
    printed = depbump("my app", "--out", "out").stdout
    assert "1 upgrade: 1 to review" in printed
    command = shlex.split(re.search(r"\$ depbump (accept .*?)  #", printed)[1])
    assert "retried by default" in depbump(*command, "--reason", "We want retries").stdout
    assert "already accepts" in depbump(*command).stdout
    config = repo.read("my app/depbump.toml")
    assert "# Requests are retried by default now." in config
    assert tomllib.loads(config) == {
        "accept": [{"name": "my-lib", "finding": command[2], "reason": "We want retries"}]
    }
    printed = depbump("my app", "--out", "out").stdout
    assert "1 upgrade: 1 safe" in printed and "We want retries" in printed


def test_explain_tells_the_uses_the_checklist_and_the_notes(depbump, repo, lib):
    repo.write(APP)
    assert "`depbump plan` first" in depbump("explain", "my-lib", status=2).stderr
    depbump("plan")
    for format in "terminal", "markdown":
        text = depbump("explain", "My_Lib", "--format", format, "--all-notes").stdout
        for told in (
            "app.py:3",
            "lib.go(1)",
            "retried by default",
            "ruled out",
            "other_thing",
            "turbo",
            "accept my-lib",
        ):
            assert told in text
    [told] = depbump.json("explain", "my-lib")["upgrades"]
    assert "lib.go" in [use["name"] for use in told["evidence"]["analysis"]["uses"]]
    repo.write({"app.py": "", f".depbump/{told['upgrade']['evidence']}": "{"})
    done = depbump("explain", "my-lib")
    assert "Add --all-notes for 1 more entry" in done.stdout
    assert "Files have changed" in done.stderr
    for arguments, advice in {
        "explain same": "up to date",
        "explain my-lob": "Did you mean my-lib?",
        "accept my-lib nonsense": "`depbump explain my-lib` lists them",
        "accept my-lib open-note --until 2001-01-01": "has passed",
    }.items():
        assert advice in depbump(*arguments.split(), status=2).stderr
    assert not (repo.path / "depbump.toml").exists()


OLD = '{ name = "a", finding = "b", reason = "c" }'
CONFIGS = {
    "empty": ("depbump.toml", ""),
    "no last line end": ("depbump.toml", 'level = "minor"  # mine'),
    "tables": ("depbump.toml", '# mine\n[[accept]]\nname = "a"\nfinding = "b"\nreason = "c"\n\n[notes]\n'),
    "inline": ("depbump.toml", f"accept = [{OLD}]  # mine\n"),
    "inline, on several lines": ("depbump.toml", f"accept = [\n  {OLD},  # mine\n]\nlevel = 'minor'\n"),
    "pyproject": ("pyproject.toml", "[tool.depbump]\nlevel = 'minor'  # mine\n\n[tool.ruff]\nfix = true\n"),
    "pyproject, inline": ("pyproject.toml", "[tool.depbump]\naccept = []  # mine\n[project]\n[tool.ruff]\n"),
}
SAVED = {
    "plain": str.encode,
    "BOM and CRLF": lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("name", "text"), CONFIGS.values(), ids=CONFIGS)
def test_the_config_loses_nothing(tmp_path, monkeypatch, name, text, save):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / name).write_bytes(save(text))
    repo, new = Repo(tmp_path), {"name": "lib", "finding": 'lib.go("a", b)', "reason": "é \\ #"}
    assert config_file.add_accepts(repo, Journal(repo), [(Accept(**new), "The note.")]) == name
    written = (tmp_path / name).read_bytes()
    expected = tomllib.loads(text)
    (expected["tool"]["depbump"] if name == "pyproject.toml" else expected).setdefault("accept", []).append(
        new
    )
    assert tomllib.loads(decode(written)) == expected
    assert decode(written).count("# mine") == text.count("# mine")
    assert "\n" not in text or written == save(decode(written))
