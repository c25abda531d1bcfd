"""Which files count as the repo's own."""

import pytest

from depbump.system import git
from depbump.system.files import decode
from depbump.system.repo import Repo

OWN = [
    "shop/vendor/views.py",
    "apps/vendor/LICENSE",
    "apps/vendor/package.json",
    "apps/vendor/src/license.js",
    "third_party/stripe_client.py",
    "third_party/six/LICENSE.txt",
    "third_party/six/setup.py",
    "pkg/_vendor/vendor.txt",
    "pkg/_vendor/idna/core.py",
    "build/webpack.config.js",
    "src/node_modules/store/index.js",
    "backend/pyvenv.cfg",
    "backend/app.py",
    "lambda/handler.py",
]
FOREIGN = [
    "node_modules/left-pad/index.js",
    "src/node_modules/@acme/kit/package.json",
    "src/node_modules/@acme/kit/index.js",
    "go/vendor/modules.txt",
    "go/vendor/example.com/log/log.go",
    "crates/libc/.cargo-checksum.json",
    "crates/libc/Cargo.toml",
    "tools/pyvenv.cfg",
    "tools/bin/activate_this.py",
    "backend/lib/python3.12/site-packages/six.py",
    "target/CACHEDIR.TAG",
    "target/debug/out.rs",
    "lambda/six.py",
]
RECORD = "lambda/six-1.0.dist-info/RECORD"


def commit_all(repo):
    repo.commit()
    repo.git("add", "--all", "--force")
    repo.git("commit", "--allow-empty", "-m", "Track ignored files")


def test_folders_are_judged_by_what_they_hold(repo):
    repo.write(dict.fromkeys(OWN + FOREIGN, "") | {RECORD: f"six.py,sha256=x,1\n{RECORD[7:]},,\n"})
    assert sorted(Repo(repo.path).names) == sorted(OWN)
    commit_all(repo)
    files = Repo(repo.path)
    assert sorted(files.names) == sorted(git.Commit(files, "HEAD").names) == sorted(OWN)


@pytest.mark.parametrize("folder", ["", "src"])
def test_a_tracked_file_is_listed_though_ignored(repo, folder):
    tracked = ["src/lib/util.py", "src/requirements.txt"]
    repo.write({".gitignore": "lib/\n*.txt\n", "src/gone.txt": ""} | dict.fromkeys(tracked, ""))
    commit_all(repo)
    repo.write({"src/lib/scratch.py": "", "src/new.py": ""})
    (repo.path / "src/gone.txt").unlink()
    names = {f"{folder}/{name}".lstrip("/") for name in Repo(repo.path / folder).names}
    assert names - {".gitignore"} == {*tracked, "src/new.py"}


def test_nothing_is_ignored_where_git_cannot_say_what_it_tracks(repo, monkeypatch):
    repo.write({".gitignore": "lib/\n", "lib/util.py": ""})
    commit_all(repo)
    monkeypatch.setenv("PATH", "")
    assert "lib/util.py" in Repo(repo.path).names


def test_listing_runs_no_program_that_the_checkout_names(repo):
    repo.write({"app.py": ""})
    repo.commit()
    repo.git("config", "core.fsmonitor", f"touch {repo.path.as_posix()}/ran; false")
    assert list(Repo(repo.path).names) == ["app.py"]
    assert not (repo.path / "ran").exists()


def test_every_kind_of_line_end_is_one_line():
    assert decode(b"a\rb\r\nc\n") == decode("a\rb\r\nc\n".encode("utf-16")) == "a\nb\nc\n"


@pytest.mark.parametrize("mark", ["third_party/foo/LICENSE", "third_party/vendor.txt"])
def test_a_vendored_copy_is_no_project_but_its_code_can_break(registry, repo, depbump, mark):
    registry.pypi("demo", "1.0", {"demo.py": "def kept(): pass\ndef gone(): pass"})
    registry.pypi("demo", "2.0", {"demo.py": "def kept(): pass"})
    repo.write({"requirements.txt": "demo==1.0", "app.py": "import demo\ndemo.kept()", mark: ""})
    repo.write(
        {"third_party/foo/requirements.txt": "demo==1.0", "third_party/foo/a.py": "from demo import gone"}
    )
    [upgrade] = depbump.json("plan")["upgrades"]
    assert (upgrade["manifest"], upgrade["verdict"]) == ("requirements.txt", "breaks")
