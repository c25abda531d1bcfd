"""Reads failures and warnings from what compilers, linters and test runners print."""

import re
from collections.abc import Iterator

from depbump.api.checking import Diagnostic
from depbump.records.findings import Site

LONGEST_BLOCK = 20_000
_PATH = r"(?:file://)?(?:[A-Za-z]:)?[\w@+~./\\\[\]$-]{1,400}\.\w{1,10}"
_PLACE = re.compile(
    rf'File "(?P<quoted>[^"\n]{{1,400}})", line (?P<at>\d{{1,7}})'
    rf"|\((?P<inside>(?:file://)?/[^()\n]{{1,400}}):(?P<row>\d{{1,7}}):\d+\)"
    rf"|(?<![\w@+~./\\\[\]$-])(?P<path>{_PATH})[:(](?P<line>\d{{1,7}})"
)
_ON_ONE_LINE = re.compile(
    rf"(?m)^[ \t]*(?:vet: )?({_PATH})(?::(\d{{1,7}})(?::\d+)?(?::| -)|\((\d{{1,7}}),\d+\):) +(\S.*)"
)
_ABOVE_AN_ARROW = re.compile(rf"(?m)^(\S.*)\n +--> ({_PATH}):(\d{{1,7}})")
_CODE = re.compile(r"\bTS\d{4,5}\b|^(?:error\[)?[A-Z]{1,5}\d{3,4}\b|\[[a-z-]+\]$|\(report\w+\)$")
_ASIDE = re.compile(
    r"(?i)(note|help|info|information|hint|warning)\b(?![.(]\w)|\w*Warning: |in \S+$|\w+(Error|Exception)$"
)
_PASSED = re.compile(r"(?m)\b(\d{1,9}) (?:tests? )?pass(?:ed|ing)?\b|^[^\w\n]{1,9}pass (\d{1,9})$")
_DEPRECATION = re.compile(r"(?i)deprecat|RemovedIn\w+Warning|FutureWarning")


def places(text: str) -> list[Site]:
    """Return each file and line that the text names, in its order."""
    found = (
        Site(
            match["quoted"] or match["inside"] or match["path"],
            int(match["at"] or match["row"] or match["line"]),
        )
        for match in _PLACE.finditer(text[:LONGEST_BLOCK])
    )
    return list(dict.fromkeys(found))


def blocks(heading: re.Pattern[str], output: str) -> Iterator[tuple[re.Match[str], str]]:
    """Yield each heading with the text between it and the next."""
    headings = list(heading.finditer(output))
    for match, following in zip(headings, [*headings[1:], None], strict=False):
        end = following.start() if following else len(output)
        yield match, output[match.end() : min(end, match.end() + LONGEST_BLOCK)]


def at_line(path: str, line: int, message: str) -> Diagnostic:
    """Return a diagnostic that is known by its rule's code, as a tool's new version may reword it."""
    code = _CODE.search(message)
    return Diagnostic(f"{path} {code[0] if code else message}", message, [Site(path, line)])


def unformatted(path: str) -> Diagnostic:
    message = "The file would be formatted differently."
    return Diagnostic(f"{path} format", message, [Site(path, 1)], is_layout=True)


def errors(output: str) -> list[Diagnostic]:
    """Return the errors of the forms `path:1:2: text`, `path(1,2): text`, and text above `--> path:1`."""
    return [one for one in _located(output) if not _ASIDE.match(one.message)]


def deprecations(output: str) -> list[Diagnostic]:
    """Return the warnings of deprecations that name a line."""
    found = [one for one in _located(output) if _DEPRECATION.search(one.message)]
    for line in output.splitlines():
        if "deprecated" in line and not _ON_ONE_LINE.match(line) and (frames := places(line)):
            message = _PLACE.split(line)[0].removesuffix(" at ").strip()
            message = re.sub(r"^\W*(\w{3}, \d.*? GMT )?", "", message)
            found.append(Diagnostic(f"{frames[0].path} {message}", message, frames))
    return found


def _located(output: str) -> Iterator[Diagnostic]:
    for path, line, bracketed, message in _ON_ONE_LINE.findall(output):
        yield at_line(path, int(line or bracketed), message.strip())
    for message, path, line in _ABOVE_AN_ARROW.findall(output):
        yield at_line(path, int(line), message.strip())


def tests_passed(output: str) -> int:
    """Return how many tests the runners say have passed."""
    return sum(int(before or after) for before, after in _PASSED.findall(output))


def first_line(text: str) -> str:
    return next((line.strip() for line in text.splitlines() if line.strip()), "")
