"""Each row is an old package, a new one, the repo's code, the grade of the edit, and the edited code."""

import os
import shutil
import subprocess

import pytest

from tests.managers.go.proxy import go_mod, publish
from tests.support.edits import with_edits

NEW = "func New(a, b int) int { return a - b }\n"
BOX = "type T struct{}\nfunc (T) Fetch(key string) int { return 1 }\n"
ROWS = {
    "advised": (
        NEW + "// Deprecated: Use [New] instead.\nfunc Old(a, b int) int { return a - b }", NEW,
        "var é = lib.Old(1, 2)", "edits", "var é = lib.New(1, 2)",
    ),
    "unlike": (
        NEW + "// Deprecated: Use New instead.\nfunc Old(a, b int) int { return a << 7 }", NEW,
        "var _ = lib.Old(1, 2)", "likely_edits", "var _ = lib.New(1, 2)",
    ),
    "negated": (
        NEW + "// Deprecated: Use New instead.\nfunc Old(a, b int) int { return -New(a, b) }", NEW,
        "var _ = lib.Old(1, 2)", "likely_edits", "var _ = lib.New(1, 2)",
    ),
    "scaled": (
        NEW + "func Old(a int) int { return New(a*1000, 0) }", NEW,
        "var _ = lib.Old(1 + 2)", "edits", "var _ = lib.New((1 + 2)*1000, 0)",
    ),
    "unit": (
        "const Secs = 60\n// Deprecated: Use Secs instead.\nconst Mins = 1", "const Secs = 60",
        "var _ = lib.Mins", "likely_edits", "var _ = lib.Secs",
    ),
    "helper": (
        "func Old() int { return g() }\nfunc g() int { return 1 }",
        "func New() int { return g() }\nfunc g() int { return 2 }",
        "var _ = lib.Old()", "likely_edits", "var _ = lib.New()",
    ),
    "revalued": (
        "const Max = 1\nconst Old = Max", "const Max = 2",
        "var _ = lib.Old", "likely_edits", "var _ = lib.Max",
    ),
    "default": (
        NEW + "const N = 1\nfunc Old(a int) int { return New(a, N) }", NEW + "const N = 2",
        "var _ = lib.Old(1)", "likely_edits", "var _ = lib.New(1, lib.N)",
    ),
    "rewritten": (
        "func One() int { return 1 }",
        {"lib.go": "package lib", "sum/a.go": "package sum\nfunc One() int { return 2 }"},
        "var _ = lib.One", "likely_edits", '-import "x.io/lib/rewritten/sum"\nvar _ = sum.One',
    ),
    "unfit": (NEW + "// Deprecated: Use New instead.\nfunc Old() {}", NEW, "var _ = lib.Old", "", ""),
    "absent": ("// Deprecated: Use New instead.\nfunc Old() {}", "", "var _ = lib.Old", "", ""),
    "alias": (BOX + "type Old = T", BOX, "var _ *lib.Old", "edits", "var _ *lib.T"),
    "twin": (NEW.replace("New", "Old"), NEW, "var _ = lib.Old", "edits", "var _ = lib.New"),
    "method": (
        BOX + "func (t T) Get(key string) int { return t.Fetch(key) }", BOX,
        'var _ = lib.T{}.Get("a")', "edits", 'var _ = lib.T{}.Fetch("a")',
    ),
    "wrapper": (
        NEW + "func Old(a int) int { return New(a, 10) }", NEW,
        "var _ = lib.Old(len(\n\t\"a\"))", "edits", "var _ = lib.New(len(\n\t\"a\"), 10)",
    ),
    "private": (
        NEW + "var n = 1\nfunc Old(a int) int { return New(a, n) }", NEW, "var _ = lib.Old(1)", "", ""
    ),
    "effects": (
        NEW + "func Old(a, b int) int { return New(b, a) }", NEW,
        "func f() int { return lib.Old(f(), f()) }", "", "",
    ),
    "standard": (
        'import "strings"\nfunc Up(s string) string { return strings.ToUpper(s) }', "",
        'var _ = lib.Up("a")', "edits", '-import "strings"\nvar _ = strings.ToUpper("a")',
    ),
    "moved": (
        "func Add() {}\n" + BOX, {"lib.go": "package lib\n" + BOX, "sum/a.go": "package sum\nfunc Add() {}"},
        "var _, _ = lib.Add, lib.T{}", "edits", 'import "x.io/lib/moved/sum"\nvar _, _ = sum.Add, lib.T{}',
    ),
    "reshaped": (
        "type Edge struct{ Top bool }",
        {"lib.go": "package lib", "e/a.go": "package e\ntype Edge struct{ Top int }"},
        "var _ = lib.Edge{Top: true}", "", "",
    ),
    "field": (
        "type T struct{ Url string }", "type T struct{ URL string }",
        'var _ = lib.T{Url: "a"}', "likely_edits", 'var _ = lib.T{URL: "a"}',
    ),
    "reordered": (
        "func F(a int, b string) {}", "func F(b string, a int) {}",
        'func f() { lib.F(1, "b") }', "edits", 'func f() { lib.F("b", 1) }',
    ),
    "context": (
        "func F(a int) {}", 'import "context"\nfunc F(ctx context.Context, a int) {}',
        'import "context"\nfunc f(c context.Context) { lib.F(1) }\nfunc g() { lib.F(2) }', "likely_edits",
        'import "context"\nfunc f(c context.Context) { lib.F(c, 1) }\nfunc g() { lib.F(context.TODO(), 2) }',
    ),
    "generic": (
        "type C struct{}\nfunc New() *C { return nil }",
        "type C[K comparable, V any] struct{}\nfunc New[K comparable, V any]() *C[K, V] { return nil }",
        "var _ *lib.C = (*lib.C)(lib.New())", "likely_edits",
        "var _ *lib.C[any, any] = (*lib.C[any, any])(lib.New[any, any]())",
    ),
    "deprecated": (
        NEW + "func Old(a, b int) int { return 0 }",
        NEW + "// Deprecated: gone soon.\nfunc Old(a, b int) int { return New(a, b) }",
        "var _ = lib.Old(1, 2)", "edits", "var _ = lib.New(1, 2)",
    ),
}  # fmt: skip


def user(name, code):
    """A leading `-` says that the file no longer imports the package."""
    return "package use\n" + (code[1:] if code[0] == "-" else f'import "x.io/lib/{name}"\n{code}') + "\n"


@pytest.fixture
def findings(depbump, repo, registry):
    for version, column in ("v1.0.0", 0), ("v1.1.0", 1):
        files = {}
        for name, row in ROWS.items():
            own = (
                row[column] if isinstance(row[column], dict) else {"lib.go": f"package lib\n{row[column]}\n"}
            )
            files |= {f"{name}/{file}": text for file, text in own.items()}
        publish(registry, "x.io/lib", version, files)
    repo.write({f"{name}/a.go": user(name, row[2]) for name, row in ROWS.items()})
    repo.write({"go.mod": go_mod("x.io/lib v1.0.0")})
    return depbump.upgrades()["x.io/lib"]["findings"]


def test_each_edit_is_made_at_its_grade(repo, findings):
    made, wanted = {}, {}
    for name, (_, _, code, grade, mended) in ROWS.items():
        for one in "edits", "likely_edits":
            made[name, one] = with_edits(user(name, code), f"{name}/a.go", findings, one)
            wanted[name, one] = user(name, mended if one == grade else code)
    assert {key: text for key, text in made.items() if text != wanted[key]} == {}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("go"), reason="needs go")
def test_the_edited_code_compiles(repo, env, findings):
    env |= {"GOSUMDB": "off", "GOFLAGS": "-mod=mod -modcacherw", "GOCACHE": os.environ.get("GOCACHE", "")}
    mended = {name: row[4] for name, row in ROWS.items() if row[3]}
    repo.write({f"{name}/a.go": user(name, code) for name, code in mended.items()})
    repo.write({"go.mod": go_mod("x.io/lib v1.1.0")})
    subprocess.run(["go", "vet", *(f"./{name}" for name in mended)], cwd=repo.path, env=env, check=True)


def test_a_deprecation_in_a_release_between_is_followed(depbump, repo, registry):
    old = "func Old(a, b int) int { return a - b }\n"
    for version, code in (
        ("v0.1.0", old),
        ("v0.2.0", f"{NEW}// Deprecated: Use New instead.\n{old}"),
        ("v0.3.0", NEW),
    ):
        publish(registry, "x.io/lib", version, {"between/a.go": f"package lib\n{code}"})
    repo.write({"go.mod": go_mod("x.io/lib v0.1.0"), "a.go": user("between", "var _ = lib.Old")})
    findings = depbump.upgrades()["x.io/lib"]["findings"]
    assert with_edits(repo.read("a.go"), "a.go", findings, "edits") == user("between", "var _ = lib.New")


def test_a_package_that_moved_in_a_new_major_is_followed(depbump, repo, registry):
    publish(registry, "x.io/lib", "v1.0.0", {"sub/a.go": "package sub\nfunc A() {}"})
    publish(registry, "x.io/lib/v2", "v2.0.0", {"pkg/sub/a.go": "package sub\nfunc A() {}"})
    repo.write(
        {"go.mod": go_mod("x.io/lib v1.0.0"), "a.go": 'package app\nimport "x.io/lib/sub"\nvar _ = sub.A'}
    )
    assert (
        '+import "x.io/lib/v2/pkg/sub"' in depbump("apply", "--only", "x.io/lib", "--fix", "--dry-run").stdout
    )


def test_a_method_that_the_notes_give_is_a_likely_edit(depbump, repo, registry):
    code = "package lib\ntype T struct{}\nfunc (T) %s() int { return %s }\n"
    publish(registry, "x.io/lib", "v0.1.0", {"noted/a.go": code % ("Old", 1)})
    notes = "# v0.2.0\n- Renamed `T.Old` to `T.Fresh`\n"
    publish(registry, "x.io/lib", "v0.2.0", {"noted/a.go": code % ("Fresh", 2), "CHANGELOG.md": notes})
    repo.write(
        {"go.mod": go_mod("x.io/lib v0.1.0"), "a.go": (client := user("noted", "var _ = lib.T{}.Old()"))}
    )
    findings = depbump.upgrades()["x.io/lib"]["findings"]
    assert with_edits(client, "a.go", findings, "likely_edits") == client.replace("Old", "Fresh")
