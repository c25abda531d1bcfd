"""Source code of extreme shapes, in each language."""

DEPTH = 100_000
STATEMENT = {
    "pypi": "\nx = {}\n",
    "npm": "\nvar x = {}\n",
    "cargo": "\npub fn x() -> i32 {{ {} }}\n",
    "golang": "\nvar X = {}\n",
}
BLOCKS = {
    "pypi": "".join(" " * n + "if x:\n" for n in range(3000)) + " " * 3000 + "pass\n",
    "npm": "if (x) {" * DEPTH + "}" * DEPTH,
    "cargo": "pub mod a {" * DEPTH + "}" * DEPTH,
    "golang": "func X() {" + "if x {" * DEPTH + "}" * DEPTH + "}",
}


def expression(text):
    return lambda ecosystem: STATEMENT[ecosystem].format(text)


SHAPES = {
    "brackets": expression("(" * DEPTH + "1" + ")" * DEPTH),
    "unclosed": expression("f([{" * DEPTH),
    "long sum": expression("1" + " + 1" * DEPTH),
    "long chain": expression("demo" + ".a()" * DEPTH),
    "short chain": expression("demo" + ".a()" * 450),
    "blocks": BLOCKS.get,
    "huge": lambda ecosystem: STATEMENT[ecosystem].format("f(1, 2)") * 1_000_000,
}
