"""The rules that need no server."""

import os
import random

import pytest

from depbump.ai import edit_guard
from depbump.ai.errors import RejectedClaim
from depbump.ai.file_tools import PAGE, FileTools, as_data, find_quote
from depbump.ai.package_files import unified
from depbump.ai.privacy import Tracked
from depbump.ai.rate_limit import RateLimiter
from depbump.apply.edits import differences, edited
from depbump.system.repo import Repo
from depbump.verify.redaction import redact

SECRET = "hunter2"


@pytest.mark.parametrize(
    ("text", "is_config"),
    [
        ('API_KEY = "hunter2"', False),
        ('password: str = "hunter2"', False),
        ("SECRET_KEY = (\n    'hunter2'\n)", False),
        ('os.environ.get("DB_PASSWORD", "hunter2")', False),
        ('config["clientSecret"] = `hunter2`', False),
        ('token := "a\\"hunter2"', False),
        ('auth=("me", "hunter2")', False),
        ('url = "postgres://me:hunter2@db/x"', False),
        ('url = "https://example.com/hook?key=hunter2&a=b"', False),
        ('headers = ["Bearer hunter2hunter2"]', False),
        ('x = "ghp_hunter2hunter2hunter2hunter2"', False),
        ('x = "hunter2a1b2c3d4e5f6a7b8c9d0e1f2a3b4"', False),
        ('k = """-----BEGIN RSA PRIVATE KEY-----\nhunter2\nhunter2\n-----END RSA PRIVATE KEY-----"""', False),
        ('{"_authToken": "hunter2"}', True),
        ("\n\ndb_pass: hunter2\n\n", True),
        ("  - POSTGRES_PASSWORD=hunter2", True),
        ("signing-key: |\n  hunter2\n  hunter2\nnext: 1", True),
        ("- name: API_TOKEN\n  value: hunter2", True),
        ("ENV DB_PASSWORD hunter2", True),
        ("tool --api-key hunter2 --fast", True),
    ],
)
def test_secrets_are_hidden_and_lines_stay(text, is_config):
    shown = redact(text, is_config=is_config)
    assert SECRET not in shown and shown.count("\n") == text.count("\n")


def test_ordinary_code_is_not_hidden():
    code = (
        'token = client.login(password=password, algorithms=["HS256"])\nsorted(rows, key=len)\nbypass = "on"'
    )
    assert redact(code) == code


@pytest.mark.parametrize("text", ['password = "1234.5678"', "db_pass: 1234.5678", "TOKEN==1234.5678"])
def test_a_secret_that_looks_like_a_version_is_hidden(text):
    assert "1234" not in redact(text, is_config=True)


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_the_assessor_reads_only_tracked_source_and_config(repo, tmp_path):
    shown = ["app/password_reset.py", "pyproject.toml", "web/.eslintrc"]
    withheld = (
        ".env .env.json prod.env.yml .npmrc key.pem app/secrets.py gcp-credentials.json .aws/a.ini rows.csv"
    )
    repo.write(dict.fromkeys(shown, "x = 1\n") | dict.fromkeys(withheld.split(), SECRET))
    repo.write({"deploy.yaml": f"kind: Secret\ndata:\n  a: {SECRET}\n"})
    (tmp_path / "outside.py").write_text(SECRET)
    (repo.path / "out.py").symlink_to(tmp_path / "outside.py")
    (repo.path / "in.py").symlink_to(".env")
    repo.commit()
    repo.write({"untracked.py": SECRET})
    tools = FileTools({"": Tracked(Repo(repo.path))})
    assert tools.search(SECRET) == "Nothing was found."
    assert all("1|x = 1" in tools.read(name) for name in shown)
    others = "deploy.yaml out.py in.py untracked.py ../outside.py app/../.env .git/config"
    for name in *withheld.split(), *others.split(), str(tmp_path / "outside.py"):
        with pytest.raises(RejectedClaim):
            tools.read(name)


def test_a_large_result_is_read_in_pages(repo):
    repo.write({"a.py": "".join(f"needle_{number} = {'1 + ' * 20}1\n" for number in range(300))})
    tools = FileTools({"": Tracked(Repo(repo.path))})
    first = tools.search("NEEDLE")
    assert len(first) < PAGE + 100 and "The rest is in `@result-0`" in first and "needle_299" not in first
    assert "needle_299" in tools.read("@result-0", 290)


def test_no_text_can_leave_its_element():
    chance = random.Random(1)
    for _ in range(500):
        text = "".join(chance.choices(["<", "/", " ", "data", "DATA", ">", "\n", "</data>"], k=12))
        squeezed = "".join(as_data(text).lower().split())
        assert squeezed.count("<data>") == squeezed.count("</data>") == 1


def test_quotes():
    text = "Title\n\n- **`fetch`** no longer\n  retries at all.\n"
    assert find_quote("fetch no longer retries", text) == 3
    assert not any(find_quote(quote, text) for quote in ("fetch no longer works", "fetch", "", "`" * 20))


def test_the_limit_halves_once_for_a_burst_and_then_grows():
    limiter = RateLimiter(16)
    limiter.answered()
    for _ in range(5):
        limiter.back_off(60)
    assert limiter.limit == 8
    limiter.answered()
    assert limiter.limit == 9


TEST = "def test_it():\n    assert lib.old(1) == expected\n"
RUST = "fn a() { old(1) }\n#[cfg(test)]\nmod tests { fn b() { check(2); } }\n"


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "is_allowed"),
    [
        ("app.py", "x = lib.old(1)\n", "old(1)", "new(1, strict=False)", True),
        ("tests/a.py", TEST, "lib.old", "lib.tools.new", True),
        ("src/lib.rs", RUST, "old(1)", "new(1, 2)", True),
        ("tests/a.py", TEST, "expected", "lib.old", False),
        ("tests/a.py", TEST, "(1)", "(2)", False),
        ("test_a.py", TEST, "    assert", "    return\n    assert", False),
        ("a.spec.ts", "it('works', run)\n", "it(", "it.skip(", False),
        ("app.py", "assert lib.old(1)\n", "assert lib.old(1)", "pass", False),
        ("app.py", '"""\n>>> f()\n3\n"""\n', "3", "4", False),
        ("src/lib.rs", RUST, "check(2);", "", False),
        ("conftest.py", "a = 1\n", "1", "2", False),
        ("jest.config.js", "a = 1\n", "1", "2", False),
        ("pyproject.toml", "a = 1\n", "1", "2", False),
        ("app.py", "a = 1\n", "1", "os.system('true')", False),
        ("app.js", "a = 1\n", "1", "process.exit(0)", False),
        ("app.py", "a = 1 + 1\n", "1", "2", False),
    ],
)
def test_what_the_fixer_may_edit(path, text, old, new, is_allowed):
    if is_allowed:
        edit_guard.check(path, text, old, new, {"lib", "old"})
    else:
        with pytest.raises(RejectedClaim):
            edit_guard.check(path, text, old, new, {"lib", "old"})


def test_a_draft_becomes_edits_that_give_it_back():
    chance = random.Random(2)
    for _ in range(1000):
        before, after = ("".join(chance.choices(["a", "b", "é", "\n"], k=chance.randrange(12))) for _ in "12")
        before = f"first\n{before}"
        saved = before.replace("\n", "\r\n").encode("utf-8-sig")
        assert edited(saved, differences("f", before, after)) == after.replace("\n", "\r\n").encode(
            "utf-8-sig"
        )


@pytest.mark.parametrize(
    ("old", "new", "differs"), [("f('a')", 'f("a")', False), ('f("\'")', "f('\"')", True)]
)
def test_a_quote_is_style_unless_it_is_in_a_string(old, new, differs):
    assert bool(unified([(1, old)], [(1, new)], "a.py")) == differs
