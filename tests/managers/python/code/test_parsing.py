import ast
import inspect
import json
import random
import textwrap

import pytest
from depbump.managers.python.code.model.parsing import (
    outline,
    outline_class,
    parse_function,
    without_long_strings,
)

PIECES = [
    "x = 1", "# def fake(): '''", "", "y = '''\ndef fake():\n    pass\n'''", 'z = "\'\'\'"',
    '"""Doc\n\ndef fake(): \\""" """',
    "call(\n    1,\n)", "w = 1 + \\\n    2", "if x:\n    pass", "s = r'\\''",
    "t = 'a\\\n\"\"\"'", "u = '#', '''a\\''''",
]  # fmt: skip


def program(dice, depth=0):
    parts = []
    for number in range(dice.randint(1, 4)):
        head = dice.choice(
            [
                "def f{}():",
                "async def f{}(\n    a,\n):",
                "@mark\ndef f{}(a='#'):",
                "class C{}:",
                "class C{}(\n    B,\n):  # a: b",
            ]
        )
        nested = depth < 3 and dice.random() < 0.5
        parts.append(
            f"{head.format(number)}\n{textwrap.indent(program(dice, depth + 1), '    ')}"
            if nested
            else dice.choice(PIECES)
        )
    return "\n".join([*parts, "pass"])


def shape(tree, offset=0):
    kinds = ast.stmt, ast.Name, ast.Call
    return {(type(node).__name__, node.lineno + offset) for node in ast.walk(tree) if isinstance(node, kinds)}


def pieced_together(statements, texts, offset=0):
    found = set().union(*(shape(each, offset) for each in statements))
    for line, code in texts.items():
        line += offset
        if code.startswith("class"):
            found -= {("Pass", line + code.partition(":")[0].count("\n"))}
            found |= pieced_together(*outline_class(code), line - 1)
        else:
            found -= {("FunctionDef", line), ("Pass", line)}
            found |= shape(parse_function(code), line - 2)
    return found


def assert_nothing_is_lost(text):
    tree, texts = outline(without_long_strings(text))
    assert pieced_together(tree.body, texts) == shape(ast.parse(text)), text


def test_an_outline_and_its_functions_hold_the_whole_program():
    dice = random.Random(4)
    for _ in range(200):
        assert_nothing_is_lost(program(dice))


@pytest.mark.parametrize("module", [json.decoder, textwrap, random])
def test_real_modules_are_split_into_functions(module):
    text = inspect.getsource(module)
    assert outline(without_long_strings(text))[1]
    assert_nothing_is_lost(text)


@pytest.mark.parametrize("end", ["\n", ""])
def test_a_huge_literal_leaves_only_its_checksum(monkeypatch, end):
    monkeypatch.setattr("depbump.managers.python.code.model.parsing.LONGEST_DATA", 100)
    rows = f"    'a]': [1.5, None],{end}" * 20
    texts = [f"T = {{{end}{rows}    0: {last}{end}}}\n\nuse(T)\n" for last in ("1", "2", "name")]
    one, two, with_name = map(without_long_strings, texts)
    assert len(one) < 100 and one != two and with_name == texts[2]
    assert ast.parse(one).body[1].lineno == ast.parse(texts[0]).body[1].lineno
