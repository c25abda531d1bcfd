"""A file that is parsed in outline reads as it does when parsed whole."""

import pytest
from depbump.managers.javascript.code.source import Source

FILL = "".join(f"  const step{number} = run({number}, /a{number}/)\n" for number in range(120))


def walk(source, node):
    yield node
    for one in source.outline.statements(node) if node.type == "statement_block" else node.named_children:
        yield from walk(source, one)


@pytest.mark.parametrize(
    "code",
    [
        f"function f(a) {{\n{FILL}}}\nconst g = () => {{\n{FILL}  return 'é'\n}}\nlast()",
        f"(function () {{\n  if (a) {{\n{FILL.replace('  ', '    ')}  }} else b()\n}})()",
        f"class A extends mix(B) {{\n{'  one() { return 1 }' * 200}\n}}",
        f"x = class extends mix(B) {{\n{'  one() { return 1 }' * 200}\n}}",
        f"done: switch (a) {{\n  case 1:\n{FILL}}}",
        f"function f() {{\n{FILL}  return `\n}}`\n}}\nlast()",
        f"function f() {{\n{FILL}  }}\nfunction g() {{\n{FILL}}}",
        f"/*\nfunction f() {{\n{FILL}}}\n*/\nlast()",
    ],
)
def test_every_node_is_found_in_its_place(code):
    def nodes(source):
        return [(one.type, one.start_point, one.text) for one in walk(source, source.root)][1:]

    assert nodes(Source("a.js", code, in_outline=True)) == nodes(Source("a.js", code))


def test_a_block_is_left_out_until_it_is_asked_for():
    source = Source("a.js", f"function f(a) {{\n{FILL}}}", in_outline=True)
    assert source.root.descendant_count < 20
