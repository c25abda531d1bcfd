"""Finds what a version of a package says about its deprecated names and keywords."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from ..code.model.definitions import Definition, Function, Module
from ..code.model.expressions import strings
from ..code.model.package import PackageModel
from ..code.model.parsing import parse

LONGEST_DEFINITION = 150
"""Lines in which a definition's deprecation is looked for."""
LONGEST_EXPRESSION = 100
_NOTICE = re.compile(r"(?i)deprecat|renamed|removed|no longer|instead|replaced")
_LEADS_TO_CODE = re.compile(
    r"(?i)\b(?:use|favou?r of|replaced (?:by|with)|equivalent to)\s+(?:[a-z]+ [a-z]+,? or )?"
    r"(?::\w+:)*(?P<quote>`+|['\"]|)(?=\S)"
)
_ENDS_PLAINLY = re.compile(r",?\s*(instead\b[^.]*|in the future)?[.!]?( |$)")


def deprecation(package: PackageModel, definition: Definition | None, name: str) -> str:
    """Return what a definition's decorators, docstring and warnings say of its deprecation."""
    if not definition or definition.name != name or not definition.module.published:
        return ""
    said = [words for mark, words in definition.decorators.items() if "deprecat" in mark.lower()]
    if alternative := re.search(r"\b(?:alternative|new_name)\b.* `*([\w.]+)`*$", " ".join(said)):
        said = [f"Use `{alternative[1].lstrip('.')}` instead."]
    methods = getattr(definition, "methods", ())
    for each in [definition, *(each for each in methods if each.name in ("__init__", "__new__"))]:
        said += warnings_of(package, each)
    return " ".join(dict.fromkeys(re.split(r"(?<=\.) ", " ".join(" ".join(said).split()))))


def warnings_of(package: PackageModel, definition: Definition) -> Iterator[str]:
    """Yield the texts of a function's own deprecation warnings, and the notices of a docstring."""
    lines = package.archive.text(definition.module.path).split("\n")[definition.line - 1 :]
    length = definition.text.count("\n") + 1 if isinstance(definition, Function) else 0
    with suppress(SyntaxError, RecursionError):
        for node in ast.walk(parse("if 1:\n " + "\n ".join(lines[:length]))) if length else ():
            yield from _warning(node)
    docstring = re.match(r'(?s).*?:\s+r?"""(.*?)"""', "\n".join(lines[: length or LONGEST_DEFINITION]))
    # Below the first heading, a notice is about a parameter.
    summary = re.split(r"\n\s*(?:-{3,}|:param|Args:)", docstring[1])[0] if docstring else ""
    yield from re.findall(r"(?s)\.\. deprecated::[^\n]*\s+(.*?)(?:\n\s*\n|$)", summary)
    yield from re.findall(r"(?si)^\s*(?:deprecated|alias (?:for|of))\b.*?(?=\n\s*\n|$)", summary)


def _warning(node: ast.AST) -> Iterator[str]:
    is_warning = isinstance(node, ast.Call) and re.search("warn|deprecat", ast.unparse(node.func))
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    is_message = isinstance(node, ast.Assign | ast.AugAssign) and getattr(target, "id", "") in (
        "msg",
        "message",
    )
    texts = strings(node) if is_warning or is_message else []
    if texts and any(isinstance(each, ast.FormattedValue | ast.Mod) for each in ast.walk(node)):
        texts = [" … ".join(texts).replace(". … ", ".… ")]
    if (
        len(texts) > 1
        and not texts[1][:1].isdigit()
        and not any(" " in text.replace(", ", "") for text in texts)
    ):
        yield f"`{texts[0]}` is deprecated. Use `{texts[1]}` instead."  # a helper words the message
    elif texts and re.search(r"(?i)deprecat|future|remov|renam|instead", ast.unparse(node)):
        yield " ".join(texts).rstrip(". ") + "."


def notices(text: str, word: str) -> Iterator[str]:
    """Yield the paragraphs, in the strings of some source, that say that this word is on its way out."""
    # It has to be what the sentence is about, and not "`a` of `word`" or "`a` is replaced by `word`".
    names = re.compile(
        r"(?:^|(?<=: ))(?:(?!of |in |to |by |[uU]se )[\w-]+ ){0,3}[`'\"]*(?:[\w.]+\.)?"
        rf"{re.escape(word)}(?![\w-])\S* (?:\w+ ){{0,3}}?(?:is|was|has|will)\b"
    )
    for string in _strings(text) if word in text else ():
        for paragraph in re.split(r"\n\s*\n", string) if " " in string and word in string else ():
            sentences = re.split(r"(?<=[.!])\s+", " ".join(paragraph.split()))
            for at, sentence in enumerate(sentences):
                if names.search(sentence) and _NOTICE.search(sentence):
                    yield " ".join(sentences[at : at + 2])
                    break


def general_notices(module: Module, name: str) -> Iterator[str]:
    """Yield, filled in for one name, the notices that a module words alike for all that it passes on."""
    for string in _strings(module.text) if "deprecat" in module.text else ():
        if "deprecat" in string and (blanks := set(re.findall(r"\.(\{\w*\}|%s)", string))):
            yield string.replace(blanks.pop(), name)


def _strings(text: str) -> Iterator[str]:
    """Yield the strings of some source. A field of an f-string stands as `{name}`, or else as `…`."""
    with suppress(SyntaxError, RecursionError):
        stack: list[ast.AST] = [parse(f"if 1:\n{text}" if text[:1].isspace() and text[0] != "\n" else text)]
        while stack:
            node = stack.pop()
            if isinstance(node, ast.JoinedStr):
                parts = (getattr(each, "value", "") for each in node.values)
                yield "".join(each if isinstance(each, str) else _field(each) for each in parts)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value
            else:
                stack += reversed(list(ast.iter_child_nodes(node)))


def _field(node: ast.expr) -> str:
    return f"{{{node.id}}}" if isinstance(node, ast.Name) else "…"


def advised_expressions(message: str) -> Iterator[tuple[ast.expr, bool]]:
    """Yield the code, beyond a bare name, that a message says to use, with whether it sets no condition."""
    message = " ".join(message[:2000].split())
    for lead in _LEADS_TO_CODE.finditer(message):
        text, quote = message[lead.end() :], lead["quote"]
        ends = [each.start() for each in re.finditer(quote or r"(?<=[)\]])", text[:LONGEST_EXPRESSION])]
        for end in ends[:1] if quote else reversed(ends):
            with suppress(SyntaxError):
                match parse(
                    re.sub(r", ?\.\.\.\)| <[\w.]+>$", lambda m: m[0][-1].strip(">"), text[:end])
                ).body:
                    case [ast.Expr(found)] if not re.fullmatch(r"-?[A-Za-z_][\w.]*(\(\))?", text[:end]):
                        if quote or isinstance(found, ast.Call | ast.Subscript | ast.Attribute):
                            yield found, bool(_ENDS_PLAINLY.match(text[end + len(quote) :]))
                            break
