import base64
import random
import string
from urllib.parse import quote

import pytest

from depbump.api.checking import Diagnostic
from depbump.apply import masking
from depbump.apply.output import essence, readable
from depbump.verify.excerpts import excerpt

TOKEN = "Zk3q9XbT7mWp2LrV8yNc4HdJ6sAe"


@pytest.fixture(autouse=True)
def forget(monkeypatch):
    monkeypatch.setattr(masking, "_learned", set())


@pytest.mark.parametrize(
    ("value", "printed", "secret"),
    [
        ("hunter2", "KeyError: 'hunter2'", "hunter2"),
        ("correct horse battery", "got correct horse battery!", "horse"),
        (TOKEN, f"assert '{TOKEN[:11]}...{TOKEN[-9:]}' == ''", TOKEN[:8]),
        (TOKEN, f"{TOKEN[:14]}\n{TOKEN[14:]}", TOKEN[-8:]),
        ("p@ss/w0rd!", f"GET /?k={quote('p@ss/w0rd!', safe='')}", "w0rd"),
        ("postgres://app:s3same@db/shop", "password s3same was refused", "s3same"),
        ("https://me:opensesame@host.example/", base64.b64encode(b"me:opensesame").decode(), "bWU6b3Bl"),
        ("https://host.example/tokDUMMY123/simple", "404: https://host.example/tokDUMMY123/a/", "DUMMY"),
        ("https://host.example/simple?sig=abcdefgh", "https://host.example/a.whl?sig=abcdefgh", "abcdefgh"),
        ('{"user": "a", "password": "swordfish"}', "login with swordfish", "swordfish"),
        ("first line of a key\nsecond line of a key", "E   second line of a key", "second"),
    ],
)
def test_a_variable_is_masked_whatever_its_name_and_spelling(monkeypatch, value, printed, secret):
    assert secret in readable(printed)
    monkeypatch.setenv("WHATEVER", value)
    assert secret not in readable(printed)


@pytest.mark.parametrize("printed", [f"401 for Bearer {TOKEN}", "assert {'access_token': 'Zk3q9XbT'} == {}"])
def test_a_secret_that_a_check_fetched_is_hidden_by_its_shape(printed):
    for failures in [], [Diagnostic("a", printed)]:
        assert "[hidden]" in (shown := excerpt(failures, printed, readable)) and "Zk3q" not in shown


def test_ordinary_words_stay(monkeypatch, tmp_path):
    for name, value in {"A": "true", "B": "production", "C": str(tmp_path), "D": "impor"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("INDEX", "https://host.example/repository/simple/")
    text = f"true in production: import of {tmp_path}/simple failed in the repository"
    assert readable(text) == text


def test_values_of_settings_files_are_masked(tmp_path):
    dotenv, local = tmp_path / ".env.local", tmp_path / "local.json"
    dotenv.write_bytes(
        "export A=alpha-value # note\r\nB='two words'\r\nC=\"x-ray yankee\"\r\n".encode("utf-16")
    )
    local.write_text(f'{{\n"colour": "purple",\n"db_password": "letmein",\n"stripe": "{TOKEN}"\n}}')
    masking.hide_settings([dotenv, local], private=[local])
    assert (
        readable(f"alpha-value, two words, x-ray yankee, letmein, {TOKEN}, purple") == "***, " * 5 + "purple"
    )


def test_no_random_value_survives(monkeypatch):
    rng = random.Random(1)
    for _ in range(100):
        value = "v" + "".join(rng.choices(string.ascii_letters + string.punctuation, k=rng.randrange(12, 40)))
        monkeypatch.setenv("WHATEVER", value)
        assert readable(f"<{value}> {value!r}") in ("<***> '***'", '<***> "***"')


def test_output_is_cut_to_what_matters():
    error = "\x1b[31mTypeError: no at https://me:pw@host.example/\x1b[0m"
    kept = essence(readable("\n".join([*["noise"] * 200, error, *["noise"] * 200, "1 failed"]))).splitlines()
    assert (kept[0], kept[-1]) == ("TypeError: no at https://***@host.example/", "1 failed")
    assert len(kept) <= 12
