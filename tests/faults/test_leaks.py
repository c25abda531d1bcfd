"""The output folder travels: the Action uploads it, and `--format json` prints its plan into a log."""

OLD = """
def connect(url, pool=1): return url, pool
def opened(pool, url): return connect(url, pool)
def ping(key): return key
"""
NEW = "def connect(url, pool=1): return url, pool\ndef ping(key): return key\n"
URL = "'db://me:hunter2@db/x'"


def test_no_login_and_no_literal_of_an_uncited_line_is_written_or_printed(depbump, repo, registry):
    for name in "stays", "moves":
        registry.pypi(name, "1.0", {f"{name}.py": OLD})
        registry.pypi(name, "2.0", {f"{name}.py": NEW})
    app = f"import moves, stays\nstays.opened(3,\n {URL})\nstays.ping('hunter2')\n"
    app += f"moves.opened('db://you:hunter2@db', {URL})\n"
    repo.write({"requirements.txt": "stays==1.0\nmoves==1.0\n", "app.py": app}).commit()
    printed = depbump("plan", "--format", "json").stdout
    printed += depbump("apply", "--fix", "--only", "stays", "--format", "json").stdout
    assert f"stays.connect({URL}, 3)" in repo.read("app.py")
    written = [path for path in (repo.path / ".depbump").rglob("*") if path.is_file()]
    assert [path.name for path in written if "me:hunter2" in path.read_text()] == []
    assert [path.name for path in written if path.suffix == ".json" and "hunter2" in path.read_text()] == []
    assert "hunter2" not in printed
