"""Verdicts that turn on more than one line: other packages, other modules, other systems."""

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
        upgrade(registry, "limit", "const Max = 1\nfunc A() {}", "const Max = 2\nfunc A() { panic(0) }"),
        upgrade(registry, "old", "func A() {}", "// Deprecated: use B.\nfunc A() {}"),
        upgrade(registry, "blind", client + "func (*C) Put() {}", client),
        upgrade(registry, "doubt", "func A(int) {}", "func A(int64) {}"),
        upgrade(registry, "garbled", "func A() {}", "func A() {}"),
        upgrade(registry, "merging", "func A() {}", ""),
        upgrade(registry, "hops", "type H interface{}", "type H interface{ A() }"),
        upgrade(registry, "fresh", "func A() int { return 1 }", ""),
    ]
    repo.write({
        "go.mod": go_mod(*requires),
        "store/store.go": 'package store\nimport "x.io/far"\ntype S struct{ Far *far.C }',
        "web/web.go": 'package web\nimport "example.com/app/store"\nfunc f(s store.S) { s.Far.Get() }',
        "testdata/x.go": use("far", "var _ = far.New().Get"),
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
        "far": {"web/web.go:3"},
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
        **dict.fromkeys(["deep", "blind", "garbled", "merging"], "unknown"),
    }
    assert plan["gone"]["findings"][0]["fix"] == "Import `x.io/gone/pkg/sub`."
    assert plan["dot"]["findings"][0]["fix"] == "Use `B`."
    assert lines(plan["limit"], "review") == {"limit.go:3", "limit.go:4"}
    assert lines(plan["old"], "info") == {"old.go:3"}


def test_only_code_that_keeps_its_behaviour_is_harmless(depbump, repo, registry):
    def body(code, shared=""):
        return (
            f'import "fmt"\ntype C struct{{ Strict bool; N int }}\nfunc A(n int) any {{\n{code}\n}}\n{shared}'
        )

    loop = "t := 0\nfor i := 0; i < n; i++ {\nt += i\n}\nif t > n {\nt -= n\n}\nreturn t"
    passed_on = "if err := b(); err != nil {\nreturn %s\n}\nreturn n"
    far = "func b(n int) int { return c(n) }\nfunc c(n int) int { return d(n) }\nfunc d(n int) int { %s }\n"
    table = "var table = []int{%s, " + ", ".join(map(str, range(20))) + "}"
    harmless = {
        "tidied": (body(loop), body(loop.replace("i := 0; i < n; i++", "i := range n"))),
        "extracted": (body(loop), body("return b(n)", f"func b(n int) int {{\n{loop}\n}}")),
        "guarded": (body("if n != 0 {\nb(n)\n}\nreturn n"), body("if n == 0 {\nreturn n\n}\nb(n)\nreturn n")),
        "wrapped": (body(passed_on % "err"), body(passed_on % 'fmt.Errorf("b: %w", err)')),
        "reworded": (body(loop + '\npanic("a")'), body(loop + '\npanic("b")')),
        "distant": (body("return b(n)", far % "return n + 1"), body("return b(n)", far % "return n + 2")),
        "recased": (body('return "Not here"'), body('return "not here"')),
        "keyed": (body("return C{true, 5}"), body("return C{Strict: true, N: 5}")),
        "classified": (
            body(passed_on % "err"),
            body(passed_on % 'fmt.Errorf("%w: %w", ErrB, err)', 'var ErrB = errors.New("b")'),
        ),
        "namesake": tuple(body("return C{}", f"func N() int {{ return {n} }}") for n in (1, 2)),
        "refreshed": (body("return table[n]", table % 70), body("return table[n]", table % 71)),
    }
    harmful = {
        "rewritten": (body(loop), body("return fmt.Sprint(n)")),
        "replaced": (body('return "a"'), body("return fmt.Sprint(n)")),
        "retuned": (body(loop), body(loop.replace("t > n", "t >= n"))),
        "flipped": (body("if n != 0 {\nb(n)\n}\nreturn n"), body("if n == 0 {\nb(n)\n}\nreturn n")),
        "refusing": (body(loop), body('if n < 0 {\nreturn fmt.Errorf("negative")\n}\n' + loop)),
        "sentinel": (body(loop), body("if n < 0 {\nreturn ErrB\n}\n" + loop, 'var ErrB = errors.New("b")')),
        "stricter": (body("c := C{N: n}\nreturn c"), body("c := C{N: n}\nc.Strict = true\nreturn c")),
        "laxer": (body("_ = C{Strict: true}\n" + loop), body("_ = C{}\n" + loop)),
        "announced": (*harmless["distant"], "v2.0.0"),
        "limited": tuple(body("return b(n)", far % "return most" + f"const most = {n}") for n in (8, 9)),
        "slower": (
            body("return wait", "const wait = time.Second"),
            body("return wait", "const wait = 2 * time.Hour"),
        ),
    }
    cases = harmless | harmful
    repo.write(
        {"go.mod": go_mod(*(upgrade(registry, name, *pair) for name, pair in cases.items()))}
        | {f"{name}.go": use(name, f"var _ = {name}.A(1)") for name in cases}
    )
    plan = {name.removeprefix("x.io/"): row for name, row in depbump.upgrades().items()}
    assert plan["retuned"]["findings"][0]["summary"] == "`retuned.A` reaches `A`, where `>` became `>=`"
    verdicts = {name: row["verdict"] for name, row in plan.items()}
    assert verdicts == dict.fromkeys(harmless, "safe") | dict.fromkeys(harmful, "unknown")


def test_a_doubt_about_the_code_does_not_hide_a_note(depbump, repo, registry):
    code = "package lib\nfunc Parse(n int) bool { return n %s 1 }"
    notes = "## v0.2.0\n- Breaking: `Parse` now accepts 1.\n"
    new = {"lib.go": code % ">=", "CHANGELOG.md": notes}
    required = upgrade(registry, "lib", {"lib.go": code % ">"}, new)
    repo.write({"go.mod": go_mod(required), "a.go": use("lib", "var _ = lib.Parse(1)")})
    findings = depbump.upgrades()["x.io/lib"]["findings"]
    assert [(one["effect"], one["kind"]) for one in findings] == [
        ("review", "noted-change"),
        ("info", "code-changed"),
    ]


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
        "a.go": use("raiser", 'import "x.io/raised"\nvar _, _ = raiser.A, raised.A'),
        "b.go": use("shared", 'import "x.io/taker"\nfunc b() { taker.Take(shared.T{}) }'),
        "d.go": use("lifter", "var _ = lifter.A"),
        "c.go": use("needer", "var _ = needer.A"),
    })  # fmt: skip
    plan = depbump.upgrades()
    assert plan["x.io/raiser"]["safe_target"] is None
    assert plan["x.io/raiser"]["group"] == plan["x.io/raised"]["group"]
    assert lines(depbump.upgrades("--only", "x.io/raiser")["x.io/raiser"]) == {"a.go:4"}
    assert lines(plan["x.io/shared"]) == {"b.go:4"}
    assert "does not mix" in plan["x.io/shared"]["findings"][0]["summary"]
    assert plan["x.io/needed"]["verdict"] == "blocked"
    assert plan["x.io/lifter"]["verdict"] == "unknown"
    assert "x.io/behind v1.0.0 may not compile with x.io/lifted v0.2.0" in plan["x.io/lifter"]["reason"]


def test_a_branch_that_moved_to_a_new_major_is_reviewed(depbump, repo, registry):
    old = upgrade(registry, "lib", "func A() {}\nfunc B() {}", "func B() {}\nfunc C() {}", "v2.0.0")
    repo.write({"go.mod": go_mod(old), "a.go": use("lib", "var _ = lib.A\nvar _ = lib.B")}).commit()
    repo.write(
        {"go.mod": go_mod("x.io/lib/v2 v2.0.0"), "a.go": use("lib/v2", "var _ = lib.A\nvar _ = lib.C")}
    )
    [reviewed] = depbump.json("review", "--base", "HEAD")["upgrades"]
    assert (lines(reviewed), lines(reviewed, "info"), reviewed["gaps"]) == ({"a.go:3"}, set(), [])
