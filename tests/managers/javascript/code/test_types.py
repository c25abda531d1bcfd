"""Declarations: the package's own, and those of a separate `@types` package."""

# ruff: noqa: E501  (a row of a table reads best on one line)

import pytest

OPAQUE = "module.exports = require('./binding.node')"


def typed(declarations, **more):
    return {"index.js": OPAQUE, "index.d.ts": declarations} | more


ROWS = [
    ("export interface A {}", "export interface B {}", "import type { A } from 'lib'", "breaks type-changed 1"),
    ("export type A = 1", "type A = 1\nexport { A }", "import { A } from 'lib'\nlet a: A", ""),
    ("declare namespace n { interface A {} }\nexport = n", "declare namespace n { interface B {} }\nexport = n",
     "import n from 'lib'\nlet a: n.A", "breaks type-changed 2"),
    ("export interface A { x: 1 }", "export interface A { y: 1 }", "import { A } from 'lib'\nconst f = (a: A) =>\na.x", "breaks type-changed 3"),
    ("export interface A { x: 1 }", "interface B { x: 1 }\nexport interface A extends B {}", "import { A } from 'lib'\n(a: A) => a.x", ""),
    ("export interface A { x: 1 }", "export interface A extends Elsewhere {}", "import { A } from 'lib'\nlet a: A\na.x", ""),
    ("export function f(a?: 1): void", "export function f(a: 1): void", "import { f } from 'lib'\nf()\nf(1)", "breaks type-changed 2"),
    ("export function f(a?: 1): void", "export function f(a: 1): void\nexport function f(): void", "import { f } from 'lib'\nf()", ""),
    ("export class C { constructor(o: { a?: 1 }) }", "export class C { constructor(o: Partial<{ b: 1 }>) }",
     "import { C } from 'lib'\nnew C({\na: 1 })", "breaks parameter-removed 3"),
    ("export const f: () => string", "export const f: () => Promise<string>", "import { f } from 'lib'\nuse(f())", "breaks now-async 2"),
    ("export function f(): Promise<{ a: 1 }>", "export function f(): Promise<{ b: 1 }>",
     "import { f } from 'lib'\nconst { a } = await f()", "breaks type-changed 2"),
    ("export function f(cb: (r: { a: 1 }) => void): void", "export function f(cb: (r: { b: 1 }) => void): void",
     "import { f } from 'lib'\nf((r) =>\nr.a)", "breaks type-changed 3"),
    ("export function f(): void", "/** @deprecated Use g. */\nexport function f(): void", "import { f } from 'lib'\nf()", "info deprecated 1"),
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "client", "expected"), ROWS)
def test_own_declarations(found, old, new, client, expected):
    assert found(typed(old), typed(new), {"a.ts": client}) == expected


def test_stars_are_followed(found):
    old, new = (
        typed("export * from './a.js'", **{"a.d.ts": f"export interface {name} {{}}"}) for name in "AB"
    )
    assert found(old, new, {"a.ts": "import type { A } from 'lib'"}) == "breaks type-changed 1"


def test_a_change_to_types_alone_spares_code_that_is_not_checked(found):
    old, new = (typed(f"export function f(a{mark}: 1): void") for mark in ("?", ""))
    assert found(old, new, "require('lib').f()") == ""


@pytest.mark.parametrize(
    ("name", "specifier", "wrapper"),
    [("@types/lib", "lib", "%s"), ("@types/a__b", "@a/b", "%s"), ("@types/node", "node:fs", "declare module 'fs' { %s }")],
)  # fmt: skip
def test_separate_types_are_judged_by_the_uses_of_what_they_describe(found, name, specifier, wrapper):
    old, new = (
        {"package.json": {"name": name}, "index.d.ts": wrapper % f"export function {function}(): void"}
        for function in "fg"
    )
    client = f"import * as lib from '{specifier}'\nlib.f()"
    assert found(old, new, {"a.ts": client}, name=name) == "breaks type-changed 2"
    assert found(old, new, {"a.js": client}, name=name) == ""


@pytest.mark.parametrize(("resolution", "expected"), [("bundler", "breaks type-changed 1"), ("node", "")])
def test_older_resolution_takes_types_from_outside_exports(found, resolution, expected):
    old = {"index.js": "", "index.d.ts": "export type A = 1"}
    exports = {"types": "./new.d.ts", "default": "./index.js"}
    new = old | {"package.json": {"exports": exports}, "new.d.ts": "export type B = 1"}
    config = {"compilerOptions": {"module": "esnext", "moduleResolution": resolution}}
    assert found(old, new, {"tsconfig.json": config, "a.ts": "import type { A } from 'lib'"}) == expected
