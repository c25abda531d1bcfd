import hashlib
import json
import re
import shutil
import subprocess
from functools import partial

import pytest
from depbump.managers.javascript.deno.erasure import without_types

from tests.lookup.test_lookup import LAST_WEEK, reasons, rows
from tests.managers.actions.test_actions import findings
from tests.support.registry import LONG_AGO, as_bytes

needs_deno = pytest.mark.skipif(not shutil.which("deno"), reason="needs Deno")
KEPT = "export function kept(a: number, b?: string): number {\n  return a as number;\n}\n"
GONE = "export const gone = <T>(value: T): T => value;\n"


@pytest.fixture
def jsr(registry, env):
    """Publishes to a JSR on loopback, which Deno itself can use."""
    env |= {
        "JSR_URL": f"{registry.url}/jsr/",
        "DEPBUMP_JSR_URL": f"{registry.url}/jsr",
        "DENO_NO_UPDATE_CHECK": "1",
    }
    env["NPM_CONFIG_REGISTRY"] = registry.npm_url

    def publish(name, version, files, published=LONG_AGO):
        files = {f"/{path}": as_bytes(content) for path, content in files.items()}
        manifest = {
            path: {"size": len(data), "checksum": f"sha256-{hashlib.sha256(data).hexdigest()}"}
            for path, data in files.items()
        }
        exports = {"." if path == "/mod.ts" else f".{path[:-3]}": f".{path}" for path in files}
        listing = registry.routes.setdefault(f"/jsr/{name}/meta.json", {"versions": {}})
        listing["versions"][version] = {"createdAt": published}
        registry.routes[f"/jsr/{name}/{version}_meta.json"] = as_bytes(
            {"manifest": manifest, "exports": exports}
        )
        registry.routes |= {f"/jsr/{name}/{version}{path}": data for path, data in files.items()}

    return publish


def test_configs_import_maps_and_members_are_read_with_their_lock(depbump, repo):
    repo.write({
        "deno.jsonc": """
            {
              // "old": "npm:old@1",
              "workspace": ["./packages/*"],
              "importMap": "./maps/all.json",
            }
            """,
        "maps/all.json": {
            "imports": {
                "view": "npm:preact@^10.0.0", "view/": "npm:/preact@^10.0.0/", "@/": "./src/",
                "@me/lib": "jsr:@me/lib@^1", "oak": "https://deno.example/oak/mod.ts",
            },
            "scopes": {"./old/": {"path": "jsr:@std/path@0.224.0/posix"}},
        },
        "packages/lib/deno.json": {"name": "@me/lib", "imports": {"@std/fs": "jsr:@std/fs@^0.5.1"}},
        "packages/web/package.json": {"devDependencies": {"vite": "^5.1"}},
        "deno.lock": {
            "version": "5",
            "specifiers": {
                "npm:preact@10": "10.2.0_peer@1.0.0", "jsr:@std/fs@~0.5.1": "0.5.3",
                "npm:vite@^5.1.0": "5.4.0",
            },
            "workspace": {
                "members": {"packages/web": {"packageJson": {"dependencies": ["npm:vite@^5.1.0"]}}},
            },
        },
    })  # fmt: skip
    listed = depbump.json("deps")
    assert len(listed["dependencies"]) == 4
    assert {name: (row["ecosystem"], row["current"], row["line"]) for name, row in rows(listed).items()} == {
        "preact": ("npm", "10.2.0", 3),
        "@std/path": ("jsr", "0.224.0", 11),
        "@std/fs": ("jsr", "0.5.3", 4),
        "vite": ("npm", "5.4.0", 3),
    }
    assert reasons(listed) == {"@me/lib": "a workspace member", "oak": "a URL dependency"}


def test_uses_are_followed_through_the_import_map_into_typescript(depbump, repo, registry, jsr):
    entry = {"mod.ts": 'export * from "./inner.ts";\n'}
    jsr("@a/lib", "1.0.0", entry | {"inner.ts": KEPT + GONE})
    jsr("@a/lib", "2.0.0", entry | {"inner.ts": KEPT})
    jsr("@a/same", "1.0.0", {"mod.ts": KEPT})
    jsr("@a/same", "2.0.0", {"mod.ts": KEPT + GONE})
    jsr("@a/same", "3.0.0", {"mod.ts": ""}, published=LAST_WEEK)
    jsr("@a/other", "1.0.0", {"mod.ts": KEPT})
    jsr("@a/other", "2.0.0", {"mod.ts": KEPT.replace("return a", "return 2 * a")})
    registry.npm("tool", "1.0.0", {"index.js": "export function old() {}"}, type="module")
    registry.npm("tool", "2.0.0", {"index.js": "export function fresh() {}"}, type="module")
    imports = {"lib": "jsr:@a/lib@1.0.0", "t": "npm:tool@1.0.0", "@/": "./src/"}
    imports |= {f"@a/{name}": f"jsr:@a/{name}@1.0.0" for name in ("same", "other")}
    repo.write({
        "deno.json": {"imports": imports, "minimumDependencyAge": "P30D"},
        "src/deps.ts": 'export * as lib from "lib";\n',
        "main.ts": """
            import { lib } from "@/deps.ts";
            import * as tool from "t";
            import { kept } from "@a/same";
            import { kept as other } from "jsr:@a/other@1.0.0";
            lib.gone(kept(other(1)));
            tool.old();
            """,
    })  # fmt: skip

    upgrades = depbump.upgrades()

    assert {name: (one["target"], one["verdict"]) for name, one in upgrades.items()} == {
        "@a/lib": ("2.0.0", "breaks"),
        "@a/same": ("2.0.0", "safe"),
        "@a/other": ("2.0.0", "unknown"),
        "tool": ("2.0.0", "breaks"),
    }
    assert findings(upgrades["@a/lib"]) == {("breaks", "@a/lib.gone", 5)}
    assert findings(upgrades["tool"]) == {("breaks", "tool.old", 6)}


def test_a_file_or_a_lock_with_another_hash_is_refused(depbump, repo, registry, jsr):
    for name in "@a/forged", "@a/namesake":
        jsr(name, "1.0.0", {"mod.ts": KEPT}), jsr(name, "1.0.1", {"mod.ts": KEPT + GONE})
    registry.routes["/jsr/@a/forged/1.0.1/mod.ts"] = KEPT
    repo.write({
        "deno.json": {"imports": {"a": "jsr:@a/forged@1.0.0", "b": "jsr:@a/namesake@1.0.0"}},
        "deno.lock": {"version": "5", "jsr": {"@a/namesake@1.0.0": {"integrity": "0" * 64}}},
        "main.ts": 'import { kept } from "a";\nkept(1);\n',
    })  # fmt: skip
    plan = depbump.json("plan", status=3)
    assert "another hash" in reasons(plan)["@a/namesake"]
    assert "does not match the hash" in plan["upgrades"][0]["reason"]


@needs_deno
def test_apply_locks_exactly_the_planned_versions(depbump, repo, registry, jsr):
    def publish(version, **facts):
        for name in "@a/lib", "@a/bare":
            jsr(name, version, {"mod.ts": KEPT}, **facts)
        for name in "tool", "own":
            registry.npm(name, version, {"index.js": ""}, **facts)

    def deno(*arguments):
        subprocess.run(["deno", *arguments], cwd=repo.path, env=repo.env, check=True, capture_output=True)

    config = '{{\r\n  // why\r\n  "workspace": ["./web"],\r\n  "imports": {{"lib": "jsr:@a/lib@^{0}", "t/": "npm:/tool@~{0}/", "b": "jsr:@a/bare"}}\r\n}}\r\n'  # noqa: E501
    package = '{{"name": "web", "dependencies": {{"own": "^{0}", "tool": "^{0}"}}}}'
    publish("1.0.0")
    repo.write({"deno.jsonc": config.format("1.0.0").encode(), "web/package.json": package.format("1.0.0")})
    repo.write({".gitignore": "node_modules\n"})
    deno("install", "--lockfile-only")
    publish("1.1.0"), publish("1.1.1", published=LAST_WEEK)
    shutil.rmtree(f"{repo.env['HOME']}/.cache/deno")

    depbump("apply", "--min-age", "30")

    assert (repo.read("deno.jsonc"), repo.read("web/package.json")) == (
        config.format("1.1.0"),
        package.format("1.1.0"),
    )
    lock = repo.read("deno.lock")
    assert set(json.loads(lock)["specifiers"].values()) == {"1.1.0"}
    deno("install", "--frozen")
    deno("install")
    assert repo.read("deno.lock") == lock


@pytest.mark.slow
@needs_deno
@pytest.mark.parametrize("manifest", ["deno.json", "package.json"])
def test_a_refresh_moves_indirect_packages_within_their_ranges(depbump, repo, registry, jsr, manifest):
    def publish(version, need, **facts):
        for name in "leaf", "of-jsr":
            registry.npm(name, version, {"index.js": ""}, dependencies={need: "^1"}, **facts)
        jsr("@a/leaf", version, {"mod.ts": f'import "jsr:@a/{need}@^1";'}, **facts)

    def deno(*arguments):
        subprocess.run(["deno", *arguments], cwd=repo.path, env=repo.env, check=True, capture_output=True)

    for name in "old", "fresh":
        registry.npm(name, "1.0.0", {"index.js": ""}), jsr(f"@a/{name}", "1.0.0", {"mod.ts": KEPT})
    publish("1.0.0", "old")
    registry.npm("top", "1.0.0", {"index.js": ""}, dependencies={"leaf": "^1.0.0"})
    jsr("@a/top", "1.0.0", {"mod.ts": 'import "jsr:@a/leaf@^1.0.0"; import "npm:of-jsr@^1.0.0";'})
    declared = {
        "deno.json": '{"imports": {"t": "npm:top@^1.0.0", "j": "jsr:@a/top@^1.0.0"}} // why',
        "package.json": '{"dependencies": {"top": "^1.0.0"}}',
    }[manifest]
    repo.write({manifest: declared, ".gitignore": "node_modules\n"})
    deno("install", "--lockfile-only")
    publish("1.1.0", "fresh"), publish("1.2.0", "fresh", published=LAST_WEEK), publish("2.0.0", "fresh")
    shutil.rmtree(f"{repo.env['HOME']}/.cache/deno")

    assert depbump.json("plan")["steps"][-1]["kind"] == "refresh"
    depbump("apply", "--only", "indirect:*", "--min-age", "30")

    lock = repo.read("deno.lock")
    expected = {"top@1.0.0", "leaf@1.1.0", "fresh@1.0.0"}
    if manifest == "deno.json":
        expected |= {"of-jsr@1.1.0", *(f"@a/{one}" for one in expected)}
    assert {*json.loads(lock)["npm"], *json.loads(lock).get("jsr", ())} == expected
    assert repo.read(manifest) == declared
    deno("install", "--frozen")
    deno("install")
    assert repo.read("deno.lock") == lock


@pytest.mark.slow
@needs_deno
def test_each_copy_of_an_indirect_package_moves_within_its_own_range(depbump, repo, jsr):
    for major in 1, 2:
        jsr("@a/leaf", f"{major}.0.0", {"mod.ts": KEPT})
        jsr(f"@a/top{major}", "1.0.0", {"mod.ts": f'import "jsr:@a/leaf@^{major}.0.0";'})
    repo.write({"deno.json": '{"imports": {"a": "jsr:@a/top1@^1.0.0", "b": "jsr:@a/top2@^1.0.0"}}'})
    install = partial(subprocess.run, cwd=repo.path, env=repo.env, check=True, capture_output=True)
    install(["deno", "install", "--lockfile-only"])
    for version in "1.1.0", "2.1.0":
        jsr("@a/leaf", version, {"mod.ts": KEPT})
    shutil.rmtree(f"{repo.env['HOME']}/.cache/deno")
    depbump("apply", "--only", "indirect:*")
    assert {one for one in json.loads(repo.read("deno.lock"))["jsr"] if "leaf" in one} == {
        "@a/leaf@1.1.0",
        "@a/leaf@2.1.0",
    }
    install(["deno", "install", "--frozen"])


CALL = 'import { f } from "lib@@"; f();'
SAME = "export function f() {}\nexport function g() { return @@; }"
PROBES = {
    "namespace": ("namespace N { export const a = @@; }\nexport function f() { return N.a; }", CALL),
    "loadednamespace": ("namespace N { globalThis.a = @@; }\nexport function f() {}", CALL),
    "merged": (
        "export function f() { return f.a; }\nexport namespace f { export const a = @@; }", CALL,
    ),
    "importalias": ("const o = { a: @@ };\nimport b = o.a;\nexport function f() { return b; }", CALL),
    "enum": ("enum E { A = @@, B }\nexport function f() { return E.B; }", CALL),
    "mergedenum": ("enum E { A = @@ }\nenum E { B = 5 }\nexport function f() { return E.A; }", CALL),
    "enumeffect": ("enum E { A = (globalThis.a = @@) }\nexport function f() {}", CALL),
    "property": (
        "class C { constructor(@@ a = 1) {} }\nexport function f() { return new C(); }", CALL, "", "public",
    ),
    "assertion": ("export function f() { return <number>@@; }", CALL),
    "typeonly": ('import @@ { a } from "./side.ts";\nexport function f() { return a; }', CALL, "type", ""),
    "foreign": ('export { f } from "jsr:@b/other@^@@.0.0";', CALL),
    "foreigncall": ('import { g } from "npm:other@^@@.0.0";\nexport function f() { g(); }', CALL),
    "byurl": ('import { g } from "https://example.com/v@@/a.ts";\nexport function f() { g(); }', CALL),
    "testfile": ('import { g } from "./a_test.ts";\nexport function f() { return g(); }', CALL),
    "resolved": (SAME, CALL + 'new Worker(import.meta.resolve("lib@@"), { type: "module" });'),
    "computed": (SAME, CALL + 'const m = await import(`lib@@`); m.g();'),
    "pragma": (SAME, "/** @jsxImportSource lib@@ */\n" + CALL),
    "scoped": (SAME, CALL + 'import { g } from "inscope"; g();'),
    "plugin": (SAME, CALL),
}  # fmt: skip


@pytest.mark.slow
def test_no_change_that_can_take_effect_is_unchanged(depbump, repo, jsr):
    for name, (code, client, *values) in PROBES.items():
        for version, value in zip(("1.0.0", "2.0.0"), values or "12", strict=True):
            files = {"mod.ts": code, "side.ts": "export const a = 1;"}
            files |= {"a_test.ts": "export function g() { return @@; }"} if name == "testfile" else {}
            jsr(f"@a/{name}", version, {path: text.replace("@@", value) for path, text in files.items()})
        repo.write({f"{name}.tsx": client.replace("@@", name)})
    config = {"imports": {f"lib{name}": f"jsr:@a/{name}@1.0.0" for name in PROBES}}
    config |= {"scopes": {"./": {"inscope": "jsr:@a/scoped@1.0.0"}}, "lint": {"plugins": ["libplugin"]}}
    repo.write({"deno.json": config})
    plan = depbump.upgrades()
    assert len(plan) == len(PROBES)
    assert " ".join(name for name, row in plan.items() if row["verdict"] == "safe") == ""


TYPED = """
import type { A } from "./a.ts";
import { type B, c } from "./b.ts";
export type { A };
export interface Shape { size: number }
export function over(a: string): string;
export function over(this: unknown, a?: unknown): unknown { return a! satisfies unknown; }
export const enum Level { Low, Mid = 5, High }
declare const outside: number;
abstract class Base<T> implements Shape {
  abstract size: number;
  protected readonly kept?: T;
  [key: string]: unknown;
  abstract area(): number;
}
class Box extends Base<string> {
  constructor(public size: number, private readonly name = "box") { super(); }
  override area(): number { return this.size * <number>c; }
}
const is = <T,>(a: unknown): a is T => true;
console.log(JSON.stringify([over("a"), Level.High, new Box(2), new Box(2).area(), is<string>(1)]));
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_typescript_without_its_types_runs_the_same_on_the_same_lines(tmp_path):
    erased = without_types(TYPED).decode()
    assert erased.count("\n") == TYPED.count("\n")
    (tmp_path / "b.mjs").write_text("export const c = 3;")
    (tmp_path / "main.mjs").write_text(re.sub(r"\./b\.ts", "./b.mjs", erased))
    done = subprocess.run(["node", tmp_path / "main.mjs"], capture_output=True, text=True)
    assert json.loads(done.stdout or "null") == ["a", 6, {"size": 2, "name": "box"}, 6, True], done.stderr
