"""Readers that find the command lines in each kind of file that holds some.

They go by lines and do not parse, so that each command has its line, and a template is read as well.
"""

import re
from collections.abc import Callable, Iterator

Lines = Iterator[tuple[int, str]]
"""Lines of shell, each with the number of the line on which it starts."""

_STRING = re.compile(r""""((?>(?:[^"\\\n]|\\.)*))"|'([^'\n]*+)'""")
_COMMAND_KEY = re.compile(
    r"(?i)run|entry(point)?|exec|bash|pwsh|powershell|shell|(before_)?install|(\w*[_-])?(scripts?|cmds?)"
    r"|[\w-]*commands?(_\w+)?|Exec(Start|Stop|Reload)\w*"
)
_COMMAND_TABLE = re.compile(
    r"(?:^|\.)(?:tasks|processes)\b|^scripts$|^tool\.(?:pdm|rye|hatch\.envs\.[^.]+)\.scripts|^envs\..*scripts"
)
_JSON_TABLES = "scripts", "tasks", "lint-staged", "husky", "simple-git-hooks"
_JSON_TOKEN = re.compile(r'"((?>(?:[^"\\]|\\.)*))"(\s*:)?|[{}\[\]]')
_YAML_KEY = re.compile(r"""([\s-]*+)([\w-]++|"[^"]*+"|'[^']*+'):(?:\s++|$)(.*)""")
_VARIABLE = re.compile(r"(?:export\s+)?(\w+)\s*[:?]?=\s*(.*)")
_SHEBANG = re.compile(r"#!.*\b(ba|z|da|k)?sh\b")


def _joined(content: str) -> Lines:
    """Yield the lines that are not comments, with those that a backslash continues made one."""
    start, pieces = 0, list[str]()
    for number, line in enumerate([*content.split("\n"), ""], 1):
        if not line.lstrip().startswith("#"):
            start = start if pieces else number
            pieces.append(line.removesuffix("\\"))
            if not line.endswith("\\"):
                yield start, " ".join(pieces)
                pieces = []


def _strings(value: str) -> list[str]:
    return [(double or single).replace('\\"', '"') for double, single in _STRING.findall(value)]


def _as_shell(value: str) -> str:
    """Return a value as one line of shell. It may be quoted, or be a list of a program and its arguments."""
    value = value.strip()
    if value.startswith("[") and value.rstrip(",").endswith("]"):
        words = _strings(value) or [word.strip() for word in value.strip("[]").split(",")]
        if words and " " in words[0]:
            return "; ".join(words)
        return " ".join(f"'{word}'" if " " in word else word for word in words)
    return _strings(value)[0] if _STRING.fullmatch(value.rstrip(",")) else value


def _with_variables(lines: Lines) -> Lines:
    """Put in the values of the variables that the file sets, since a tool's name often stands in one."""
    values: dict[str, str] = {}
    for number, line in lines:
        line = re.sub(
            r"\$(?:\((\w+)\)|\{(\w+)\}|(\w+))",
            lambda use: values.get(use[1] or use[2] or use[3], use[0]),
            line,
        )
        if setting := _VARIABLE.fullmatch(line):
            values[setting[1]] = _as_shell(setting[2])[:200]
        yield number, line


def _shell(content: str) -> Lines:
    return _with_variables(_joined(content))


def _script_without_ending(content: str) -> Lines:
    return _shell(content if _SHEBANG.match(content) else "")


def _recipes(content: str) -> Lines:
    return ((number, line.lstrip("\t @-+")) for number, line in _shell(content) if line[:1] in ("\t", " "))


def _dockerfile(content: str) -> Lines:
    for number, line in _joined(content):
        if match := re.match(r"(?i)\s*(?:RUN|ENTRYPOINT|(?:HEALTHCHECK.*\s)?CMD)\s+(?:--\S+\s+)*(.*)", line):
            yield number, _as_shell(match[1])


def _procfile(content: str) -> Lines:
    return ((number, line.partition(":")[2]) for number, line in _joined(content))


def _yaml(content: str, is_command: Callable[[str], object] = _COMMAND_KEY.fullmatch) -> Lines:
    indent, name, is_block = -1, "", False  # of the key whose value is being read
    words: list[tuple[int, str]] = []  # of a container's command, which has a word on each line
    for number, line in _joined(content):
        bare, key = line.lstrip(), _YAML_KEY.fullmatch(line)
        is_item = bare.startswith("- ")
        is_inside = indent >= 0 and (not bare or indent < len(line) - len(bare) + is_item)
        if words and not (is_inside and is_item):
            yield words[0][0], _as_shell(str([word for _, word in words]))
            words = []
        if is_inside and is_block:
            yield number, bare
        elif key and is_command(key[2]):
            indent, name, is_block = len(key[1]), key[2], key[3].startswith(("|", ">"))
            yield number, _as_shell(key[3])
        elif not is_inside:
            indent = -1
        elif is_item and name in ("command", "entrypoint"):
            words.append((number, _as_shell(bare[2:])))
        elif not key:
            yield number, _as_shell(bare.removeprefix("- "))


def _lint_staged(content: str) -> Lines:
    return _json(content, everything=True) if content.lstrip().startswith("{") else _yaml(content, bool)


def _json(content: str, everything: bool = False) -> Lines:
    section, key, depth = "", "", 0
    for number, line in enumerate(content.split("\n"), 1):
        for token in _JSON_TOKEN.finditer(line):
            if token[1] is None:
                depth += 1 if token[0] in "{[" else -1
            elif token[2]:
                section, key = token[1] if depth == 1 else section, token[1]
            elif everything or section in _JSON_TABLES or key.lower().endswith(("command", "commands")):
                yield number, token[1].replace('\\"', '"')


def _settings(content: str) -> Lines:
    """Read TOML and INI files: tox, task runners, supervisors and systemd units."""
    is_table, is_open = False, False
    for number, line in _joined(content):
        if header := re.fullmatch(r"\[+([^\[\],]+)\]+\s*", line):
            is_table, is_open = bool(_COMMAND_TABLE.search(header[1])), False
        elif setting := re.fullmatch(r"""["']?([\w.:-]+)["']?\s*=\s*(.*)""", line):
            is_open = setting[1] not in ("help", "description") and bool(
                is_table or _COMMAND_KEY.fullmatch(setting[1])
            )
            if is_open:
                value = setting[2].removeprefix('"""').removeprefix("'''")
                yield number, "; ".join(_strings(value)) if value.startswith("{") else _as_shell(value)
        elif is_open:
            yield number, re.sub(r"^(?:[\w,{}!-]+: |- )", "", _as_shell(line))


def _calls(content: str) -> Lines:
    """Read the files that start programs from code: nox, invoke and Jenkins."""
    call = re.compile(r"""(?:\.run(?:_always)?\(|\b(?:sh|bat)\b\(?)\s*f?("{3}|'{3})?""")
    number, counted = 1, 0
    for match in call.finditer(content):
        number, counted = number + content.count("\n", counted, match.end()), match.end()
        rest = content[match.end() : match.end() + 2000]
        if match[1]:
            yield from ((number + at - 1, line) for at, line in _joined(rest.partition(match[1])[0]))
        elif given := re.match(rf"(?:f?(?:{_STRING.pattern})\s*,?\s*)+", rest):
            yield number, " ".join(_strings(given[0]))


_READERS: list[tuple[re.Pattern[str], Callable[[str], Lines] | None]] = [
    (re.compile(f"(?:^|/)(?:{pattern})$"), reader)
    for pattern, reader in (
        (r"[^/]*lock\.\w+|(?:cassettes|fixtures|locales?)/.*|(?:openapi|swagger)[^/]*", None),
        (r"(?:package|deno|project|vercel|railway|nodemon)\.jsonc?", _json),
        (r"\.lintstagedrc(?:\.json|\.ya?ml)?", _lint_staged),
        (r"(?:GNU)?[Mm]akefile|[^/]+\.mk|\.?[Jj]ustfile", _recipes),
        (r"(?:Docker|Container)file[^/]*|[^/]+\.[Dd]ockerfile", _dockerfile),
        (r"Procfile[^/]*", _procfile),
        (r"Jenkinsfile[^/]*|noxfile\.py|tasks\.py|fabfile\.py", _calls),
        (r"Pipfile|[^/]+\.(?:toml|ini|cfg|conf|service)", _settings),
        (r"[^/]+\.ya?ml", _yaml),
        (r"[^/]+\.(?:sh|bash|zsh|ps1|bat|cmd)|\.(?:husky|githooks)/[^/.]+|\.envrc", _shell),
        (r"[^/.]+", _script_without_ending),
    )
]
_ANY = re.compile("|".join(pattern.pattern for pattern, _ in _READERS[1:]))


def reader_of(path: str) -> Callable[[str], Lines] | None:
    """Return the reader for a file of this name, or None if such a file holds no commands."""
    if not _ANY.search(path):
        return None
    return next(reader for pattern, reader in _READERS if pattern.search(path))
