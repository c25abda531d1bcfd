"""One small package and its one user, written in each language.

`LIB` stands for the package's name. Each number occurs once, so that a scenario can change one place.
"""

from typing import NamedTuple

from tests.managers.go.proxy import go_mod, publish
from tests.managers.rust.conftest import Index


class Language(NamedTuple):
    library: str
    user: str
    edits: dict
    """The edits that are spelled differently in each language, each as pairs of old and new text."""
    moved: dict
    """The other file of a release whose helper has moved."""
    suffix: str
    publish: object
    manifest: object


def publish_python(registry, name, version, main, others):
    registry.pypi(
        name, version, {f"{name}/{file}": text for file, text in ({"__init__.py": main} | others).items()}
    )


def publish_javascript(registry, name, version, main, others):
    registry.npm(name, version, {"index.js": main} | others)


def publish_go(registry, name, version, main, others):
    path = f"x.io/{name}/v2" if version.startswith("2") else f"x.io/{name}"
    publish(registry, path, f"v{version}", {"lib.go": main} | others)


def publish_rust(registry, name, version, main, others):
    index = registry.__dict__.setdefault("index", Index(registry))
    index.publish(name, version, {"src/lib.rs": main} | others)


PYTHON = Language(
    library="""\
import os
UNIT = 7
os.environ["LEVEL"] = "11"
def _deep(n): return n + UNIT + 13
def _helper(n):
    total = _deep(n)
    return total
def size(n): return _helper(n) * 1000
class Box:
    def weight(self): return 17
    def volume(self): return 19
def pack(): return Box()
def unrelated(): return 23
""",
    user="import LIB\nprint(LIB.size(3))\nprint(LIB.pack().weight())\n",
    edits={
        "fail": [("total = _deep(n)\n    return total", 'raise RuntimeError("no")')],
        "rewrite": [("_helper(n) * 1000", "sum(len(str(i)) for i in range(n))")],
        "comment": [("def size(n): ", "# Scales.\ndef size(n):\n    ")],
        "move": [("def _deep(n): return n + UNIT + 13", "from .deep import _deep"), ("UNIT = 7\n", "")],
        "require": [("size(n)", "size(n, unit)")],
    },
    moved={"deep.py": "UNIT = 7\ndef _deep(n): return n + UNIT + 13\n"},
    suffix="py",
    publish=publish_python,
    manifest=lambda names: {"requirements.txt": "".join(f"{name}==1.0.0\n" for name in names)},
)
JAVASCRIPT = Language(
    library="""\
const UNIT = 7;
process.env.LEVEL = "11";
function deep(n) { return n + UNIT + 13; }
function helper(n) { const total = deep(n); return total; }
function size(n) { return helper(n) * 1000; }
class Box {
  weight() { return 17; }
  volume() { return 19; }
}
function pack() { return new Box(); }
function unrelated() { return 23; }
module.exports = { size, pack, unrelated };
""",
    user='const lib = require("LIB");\nconsole.log(lib.size(3));\nconsole.log(lib.pack().weight());\n',
    edits={
        "fail": [("const total = deep(n); return total;", 'throw new Error("no");')],
        "rewrite": [("helper(n) * 1000", 'Array.from({ length: n }, (_, i) => String(i)).join("").length')],
        "comment": [("function size(n) { ", "// Scales.\nfunction size(n) {\n  ")],
        "move": [
            ("function deep(n) { return n + UNIT + 13; }", 'const { deep } = require("./deep.js");'),
            ("const UNIT = 7;\n", ""),
        ],
        "require": [("size(n) { ", 'size(n, unit) { if (unit === undefined) throw new TypeError("unit"); ')],
    },
    moved={
        "deep.js": "const UNIT = 7;\nfunction deep(n) { return n + UNIT + 13; }\nmodule.exports = { deep };\n"
    },
    suffix="js",
    publish=publish_javascript,
    manifest=lambda names: {"package.json": {"dependencies": dict.fromkeys(names, "1.0.0")}},
)
GO = Language(
    library="""\
package lib
import "os"
const unit = 7
func init() { os.Setenv("LEVEL", "11") }
func deep(n int) int { return n + unit + 13 }
func helper(n int) int { total := deep(n); return total }
func Size(n int) int { return helper(n) * 1000 }
type Box struct{}
func (Box) Weight() int { return 17 }
func (Box) Volume() int { return 19 }
func Pack() Box { return Box{} }
func Unrelated() int { return 23 }
""",
    user='package app; import lib "x.io/LIB"\nvar _ = lib.Size(3)\nvar _ = lib.Pack().Weight()\n',
    edits={
        "fail": [("total := deep(n); return total", 'panic("no")')],
        "rewrite": [("return helper(n) * 1000", "for i := range n { n += len(string(rune(i))) }; return n")],
        "comment": [("func Size(n int) int { ", "// Scales.\nfunc Size(n int) int {\n\t")],
        "move": [("func deep(n int) int { return n + unit + 13 }\n", ""), ("const unit = 7\n", "")],
        "require": [("Size(n int)", "Size(n int, by string)")],
    },
    moved={"deep.go": "package lib\nconst unit = 7\nfunc deep(n int) int { return n + unit + 13 }\n"},
    suffix="go",
    publish=publish_go,
    manifest=lambda names: {"go.mod": go_mod(*(f"x.io/{name} v1.0.0" for name in names))},
)
RUST = Language(
    library="""\
const UNIT: usize = 7;
#[no_mangle] static LEVEL: &str = "11";
fn deep(n: usize) -> usize { n + UNIT + 13 }
fn helper(n: usize) -> usize { let total = deep(n); return total; }
pub fn size(n: usize) -> usize { helper(n) * 1000 }
pub struct Crate;
impl Crate {
    pub fn weight(&self) -> usize { 17 }
    pub fn volume(&self) -> usize { 19 }
}
pub fn pack() -> Crate { Crate }
pub fn unrelated() -> usize { 23 }
""",
    user="use LIB as lib;\nfn main() { lib::size(3);\nlib::pack().weight(); }\n",
    edits={
        "fail": [("let total = deep(n); return total;", 'panic!("no")')],
        "rewrite": [("helper(n) * 1000", "(0..n).map(|i| i.to_string().len()).sum()")],
        "comment": [
            ("pub fn size(n: usize) -> usize { ", "/// Scales.\npub fn size(n: usize) -> usize {\n    ")
        ],
        "move": [
            ("fn deep(n: usize) -> usize { n + UNIT + 13 }", "mod far; use far::deep;"),
            ("const UNIT: usize = 7;\n", ""),
        ],
        "require": [("size(n: usize)", "size(n: usize, by: &str)")],
    },
    moved={"src/far.rs": "const UNIT: usize = 7;\npub(crate) fn deep(n: usize) -> usize { n + UNIT + 13 }\n"},
    suffix="rs",
    publish=publish_rust,
    manifest=lambda names: {
        "Cargo.toml": '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n'
        + "".join(f'{name} = "=1.0.0"\n' for name in names)
    },
)
LANGUAGES = {"python": PYTHON, "javascript": JAVASCRIPT, "go": GO, "rust": RUST}
