"""Verdicts that turn on more than one line: other packages, other modules, other systems."""

import pytest

from tests.managers.go.proxy import go_mod, publish


def lines(upgrade, effect="breaks"):
    findings = [finding for finding in upgrade["findings"] if finding["effect"] == effect]
    return {f"{site['path']}:{site['line']}" for finding in findings for site in finding["sites"]}


def upgrade(registry, name, old, new, target="v0.2.0", **options):
    """Publishes v0.1.0 and `target`. Text stands for the module's one file."""
    for version, files, more in ("v0.1.0", old, {}), (target, new, options):
        files = {"lib.go": f"package {name}\n{files}\n"} if isinstance(files, str) else files
        publish(registry, f"x.io/{name}" + "/v2" * version.startswith("v2"), version, files, **more)
    return f"x.io/{name} v0.1.0"


def use(name, code, alias=""):
    return f'package app\nimport {alias} "x.io/{name}"\n{code}\n'


def test_packages_names_and_code(depbump, repo, registry):
    client = "type C struct{}\nfunc New() *C { return nil }\n"
    helper = "func A() int { return b() }\nfunc b() int { return %s }\nfunc Other() int { return %s }"
    unix = {"a_linux.go": "package system\nfunc A() {}", "a_darwin.go": "package system\nfunc A() {}"}
    requires = [
        upgrade(registry, "far", client + "func (*C) Get() {}", client),
        upgrade(registry, "gone", {"sub/a.go": "package sub"}, {"pkg/sub/a.go": "package sub"}),
        upgrade(registry, "renamed", "func A() {}", {"lib.go": "package other\nfunc A() {}"}),
        upgrade(registry, "dot", "func A() {}", "func B() {}"),
        upgrade(registry, "system", unix, unix | {"a_darwin.go": "package system\nfunc A(int) {}"}),
        upgrade(registry, "same", helper % (1, 1), helper % ("1 // one\n", 2), "v2.0.0"),
        upgrade(registry, "deep", helper % (1, 1), helper % (2, 1)),
        upgrade(registry, "limit", "const Max = 1\nfunc A() {}", "const Max = 2\nfunc A() { println() }"),
        upgrade(registry, "old", "func A() {}", "// Deprecated: use B.\nfunc A() {}"),
        upgrade(registry, "blind", client + "func (*C) Put() {}", client),
        upgrade(registry, "doubt", "func A(int) {}", "func A(int64) {}"),
        upgrade(registry, "garbled", "func A() {}", "func A() {}"),
        upgrade(registry, "merging", "func A() {}", ""),
        upgrade(registry, "template", "func A() {}", "func A() {}"),
        upgrade(registry, "hops", "type H interface{}", "type H interface{ A() }"),
        upgrade(registry, "fresh", "func A() int { return 1 }", ""),
    ]
    repo.write({
        "go.mod": go_mod(*requires),
        "store/store.go": 'package store\nimport "x.io/far"\ntype S struct{ Far *far.C }',
        "web/web.go": 'package web\nimport "example.com/app/store"\nfunc f(s store.S) { s.Far.Get() }',
        "_examples/x.go": use("far", "var _ = far.New().Get"),
        "template.go.tmpl": use("template", "var {{.Name}} = template.A"),
        "gone.go": use("gone/sub", "", "_"),
        "renamed.go": use("renamed", "var _ = renamed.A"),
        "dot.go": use("dot", "var _ = A", "."),
        "system_linux.go": use("system", "func s() { system.A() }"),
        "system_darwin.go": use("system", "func s() { system.A() }"),
        "same.go": use("same", "var _ = same.A()"),
        "deep.go": use("deep", "var _ = deep.A()"),
        "limit.go": use("limit", "var _ = limit.Max\nvar _ = limit.A"),
        "old.go": use("old", "var _ = old.A"),
        "blind.go": use("blind", 'import "sync/atomic"\nvar _ = new(atomic.Pointer[blind.C]).Load().Put'),
        "doubt.go": use("doubt", 'import "math"\nfunc d() { doubt.A(math.MaxInt8) }'),
        "garbled/a.go": use("garbled", "func g() { garbled.A( }"),
        "merging/a.go": "<<<<<<< ours\n" + use("merging", "var _ = merging.A") + "=======\n>>>>>>> theirs",
        "hops/a.go": use("hops", "type Alias = hops.H"),
        "hops/b.go": "package app\nfunc take(Alias) {}",
        "hops/c.go": "package app\nfunc give() { take(1) }",
        "fresh.go": use("fresh", "var _ = new(fresh.A())"),
    })  # fmt: skip
    plan = {name.removeprefix("x.io/"): row for name, row in depbump.upgrades().items()}
    assert {name: lines(row) for name, row in plan.items() if row["verdict"] == "breaks"} == {
        "far": {"web/web.go:3", "_examples/x.go:3"},
        "gone": {"gone.go:2"},
        "renamed": {"renamed.go:2"},
        "dot": {"dot.go:3"},
        "system": {"system_darwin.go:3"},
        "hops": {"hops/c.go:2"},
        "fresh": {"fresh.go:3"},
    }
    assert {name: row["verdict"] for name, row in plan.items() if row["verdict"] != "breaks"} == {
        **dict.fromkeys(["same", "old"], "safe"),
        **dict.fromkeys(["limit", "doubt"], "review"),
        **dict.fromkeys(["deep", "blind", "garbled", "merging", "template"], "unknown"),
    }
    assert plan["gone"]["findings"][0]["fix"] == "Import `x.io/gone/pkg/sub`."
    assert plan["dot"]["findings"][0]["fix"] == "Use `B`."
    assert lines(plan["limit"], "review") == {"limit.go:3"}
    assert lines(plan["old"], "info") == {"old.go:3"}


def test_other_modules_count(depbump, repo, registry):
    def depending(name, on, code):
        files = {"lib.go": f'package {name}\nimport "x.io/{on}"\n{code}'}
        publish(registry, f"x.io/{name}", "v1.0.0", files, mod=f"require x.io/{on} v0.1.0")
        return f"x.io/{name} v1.0.0"

    requires = [
        upgrade(registry, "raiser", "func A() {}", "func A() {}", mod="require x.io/raised v0.2.0"),
        upgrade(registry, "raised", "func A() {}", ""),
        upgrade(registry, "shared", "type T struct{}", "type T struct{}", "v2.0.0"),
        depending("taker", "shared", "func Take(shared.T) {}"),
        upgrade(registry, "needed", "func A() {}", ""),
        upgrade(registry, "lifter", "func A() {}", "func A() {}", mod="require x.io/lifted v0.2.0"),
        upgrade(registry, "lifted", "func A() {}", "") + " // indirect",
        depending("behind", "lifted", "var A = lifted.A") + " // indirect",
        depending("needer", "needed", "var A = needed.A"),
    ]
    repo.write({
        "go.mod": go_mod(*requires),
        "a.go": use("raiser", 'import (\n\t"x.io/raised"\n)\nvar _, _ = raiser.A, raised.A'),
        "b.go": use("shared", 'import "x.io/taker"\nfunc b() { taker.Take(shared.T{}) }'),
        "d.go": use("lifter", "var _ = lifter.A"),
        "c.go": use("needer", "var _ = needer.A"),
    })  # fmt: skip
    plan = depbump.upgrades()
    assert plan["x.io/raiser"]["safe_target"] is None
    assert plan["x.io/raiser"]["group"] == plan["x.io/raised"]["group"]
    assert lines(depbump.upgrades("--only", "x.io/raiser")["x.io/raiser"]) == {"a.go:6"}
    assert lines(plan["x.io/shared"]) == {"b.go:4"}
    assert "does not mix" in plan["x.io/shared"]["findings"][0]["summary"]
    assert plan["x.io/needed"]["verdict"] == "blocked"
    assert plan["x.io/lifter"]["verdict"] == "blocked"
    assert "takes x.io/lifted to v0.2.0, which breaks x.io/behind" in plan["x.io/lifter"]["reason"]


def test_a_branch_that_moved_to_a_new_major_is_reviewed(depbump, repo, registry):
    old = upgrade(registry, "lib", "func A() {}\nfunc B() {}", "func B() {}\nfunc C() {}", "v2.0.0")
    repo.write({"go.mod": go_mod(old), "a.go": use("lib", "var _ = lib.A\nvar _ = lib.B")}).commit()
    repo.write(
        {"go.mod": go_mod("x.io/lib/v2 v2.0.0"), "a.go": use("lib/v2", "var _ = lib.A\nvar _ = lib.C")}
    )
    [reviewed] = depbump.json("review", "--base", "HEAD")["upgrades"]
    assert (lines(reviewed), lines(reviewed, "info"), reviewed["gaps"]) == ({"a.go:3"}, set(), [])


def test_finds_where_a_program_is_run_and_configured(depbump, repo, registry):
    def program(name, imports=""):
        files = {f"cmd/{name}/main.go": f"package main\n{imports}\nfunc main() {{}}"}
        for version in "v1.0.0", "v1.1.0":
            publish(registry, f"x.io/{name}", version, files)
        return f"x.io/{name} v1.0.0"

    requires = program("vetter", 'import _ "go/ast"'), program("packer")
    repo.write({
        "go.mod": go_mod(*requires, go="1.24", rest="tool x.io/vetter/cmd/vetter\n"),
        "a.go": "package app\n//go:generate go run x.io/packer/cmd/packer -o out",
        "Makefile": "lint:\n\tgo tool vetter ./...\n",
    })  # fmt: skip
    plan = depbump.upgrades()
    assert (plan["x.io/vetter"]["verdict"], plan["x.io/vetter"]["cause"]) == ("unknown", "tool")
    assert plan["x.io/packer"]["basis"] == "compatible"


def outcomes(depbump):
    return {name[5:]: row.get("basis") or row["verdict"] for name, row in depbump.upgrades().items()}


def test_the_modules_of_one_build_are_its_users(depbump, repo, registry):
    gone = ["member", "indirect", "folder"]
    requires = [
        upgrade(registry, name, "func A() {}\nfunc B() {}", "func A() {}") for name in [*gone, "apart"]
    ]
    requires.append(upgrade(registry, "major", "func A() {}", "func A() {}", "v2.0.0"))
    repo.write({f"a/{name}.go": use(name, f"var _ = {name}.A") for name in [*gone, "apart", "major"]})
    repo.write({
        "go.work": "go 1.23\nuse ./a\nuse ./b\nreplace example.com/c => ./forks/c\n",
        "a/go.mod": go_mod(*requires, "example.com/c v0.0.0"),
        "b/go.mod": "module example.com/b\nrequire x.io/indirect v0.1.0 // indirect\n",
        "b/member.go": use("member", "var _ = member.B"),
        "b/indirect.go": use("indirect", "var _ = indirect.B"),
        "b/major.go": use("major", "var _ = major.A"),
        "forks/c/go.mod": "module example.com/c\n",
        "forks/c/a.go": use("folder", "var _ = folder.B"),
        "d/go.mod": "module example.com/d\n",
        "d/a.go": use("apart", "var _ = apart.B"),
        **dict.fromkeys(["a/go.sum", "b/go.sum", "forks/c/go.sum", "d/go.sum"], ""),
    })  # fmt: skip
    assert outcomes(depbump) == dict.fromkeys(gone, "breaks") | {"apart": "unchanged", "major": "unknown"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "outcome"),
    [
        ({".gitignore": "_testmain.go\n*.cgo1.go\n!keep.go\n"}, "unchanged"),
        ({".gitignore": "*.pb.go\n"}, "unknown"),
        ({"b.go": 'package app\nimport _ "example.com/app/generated"'}, "unknown"),
        ({"go.work": "use .\nuse ../beside\n"}, "unknown"),
    ],
)
def test_nothing_is_unchanged_beside_absent_code(files, outcome, depbump, repo, registry):
    required = upgrade(registry, "lib", "func A() {}\nfunc B() {}", "func A() {}")
    repo.write({"go.mod": go_mod(required), "a.go": use("lib", "var _ = lib.A"), **files})
    assert outcomes(depbump) == {"lib": outcome}


def test_what_counts_beside_the_reached_code(depbump, repo, registry):
    same, two = "func A() {}\n", "func A() {}\nfunc B() int { return %s }\nfunc C(%s) {}"
    slices = 'import "slices"\nfunc A() {}\nfunc B() { slices.Sort([]int{}) }'
    user = {
        "a.go": 'package user\nimport "x.io/used"\nvar B = used.B()',
        "b.go": 'package user\nimport "x.io/used"\nvar C = used.C\nvar D = other.Z',
    }
    publish(registry, "x.io/user", "v1.0.0", user, mod="require x.io/used v0.1.0")
    requires = {
        "used": upgrade(registry, "used", two % (1, "") + "\nfunc Z() {}", two % (2, "")),
        "newer": upgrade(registry, "newer", same, slices, mod="go 1.16"),
        "generic": upgrade(registry, "generic", same, same + "func B[T any](T) {}", mod="go 1.18"),
        "rate": upgrade(registry, "rate", "const ConversionRate = 1", "const ConversionRate = 2"),
        "wire": upgrade(registry, "wire", 'const Version = "1"', 'const Version = "2"'),
        "own": upgrade(registry, "own", 'const Version = "0.1.0"', 'const Version = "0.2.0"'),
        "stored": upgrade(registry, "stored", "type A struct{}", "type A struct{}", "v2.0.0"),
    }
    uses = {
        "rate": "var _ = rate.ConversionRate",
        "wire": "var _ = wire.Version",
        "own": "var _ = own.Version",
    }
    uses["stored"] = 'import "encoding/gob"\nfunc init() { gob.Register(stored.A{}) }'
    repo.write({f"{name}.go": use(name, uses.get(name, f"var _ = {name}.A")) for name in requires})
    repo.write({"go.mod": go_mod(*requires.values(), "x.io/user v1.0.0", go="1.17")})
    assert outcomes(depbump) == {
        **dict.fromkeys(["newer", "generic", "rate", "wire"], "review"),
        **dict.fromkeys(["used", "own", "stored"], "unknown"),
    }
