"""The index of the commands that a repo runs: in package scripts, Makefiles, shell scripts, CI and images."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from depbump.records.errors import Unreadable
from depbump.records.findings import Site
from depbump.system.files import Files
from depbump.system.workers import once

from .script_formats import reader_of

LARGEST = 500_000
"""Characters of one file that are read."""
DEEPEST = 8
"""How many runners and quoted command lines may stand around a command."""
_TOKEN = re.compile(
    r"""(?P<end>\$\((?![A-Z_]+\))|[;&|()`\n])|(?P<comment>\#.*)|\d?[<>]++&?\s*+[^\s;&|()]*+"""
    r"""|(?P<word>(?>(?:\$\{\{.{0,200}?\}\}|\$\([A-Z_]+\)|"(?>(?:[^"\\]|\\.)*)"|'[^']*+'|\\.|[^\s;&|()`<>])+))"""
)
_QUOTES = re.compile(r""""((?>(?:[^"\\]|\\.)*))"|'([^']*+)'""")
_LEAD_IN = re.compile(r"\w+=.*|if|then|elif|else|do|while|until|!|\{|call")
_RUNNERS = frozenset(
    "npx bunx pnpx uvx exec env sudo time nice nohup xargs timeout tini dumb-init xvfb-run cross-env dotenv"
    " env-cmd nyc c8 ddtrace-run opentelemetry-instrument".split()
)
"""Programs whose first plain argument is another program."""
_MANAGERS = frozenset("npm yarn pnpm bun uv poetry pdm pipenv pipx hatch rye pixi conda mise bundle".split())
_RUN_VERBS = "run", "exec", "dlx", "x"
_TAKES_VALUE = frozenset(
    "-p --package --with --from --python --group --extra --project --directory --env-file --filter -F -C"
    " --cwd --dir --prefix -w --workspace -e -f -n -u -I -P --spec --reporter".split()
)
_PYTHON = re.compile(r"(python|pypy|py)[\d.]*|coverage|\$.*PY.*")
_TAKES_COMMAND_LINES = frozenset("sh bash zsh concurrently nodemon cross-env-shell watch eval".split())


class Command(NamedTuple):
    """One program that a script starts."""

    site: Site
    program: str
    """Its bare name, without a folder, `.exe` or `@version`. For `python -m a.b`, it is `a.b`."""
    arguments: tuple[str, ...]
    """Without their quotes."""
    is_module: bool = False
    """It is started with `python -m`."""

    @property
    def is_in_ci(self) -> bool:
        return self.site.path.startswith((".github/workflows/", ".gitlab-ci", ".circleci/"))

    @property
    def text(self) -> str:
        return " ".join((self.program, *self.arguments))


class ScriptIndex:
    """Finds the commands of a repo. A file is parsed only when it holds a word that is asked for.

    A runner and what it runs are both listed: `npx cross-env A=1 jest` gives `npx`, `cross-env` and `jest`.
    """

    def __init__(self, files: Files) -> None:
        self.files = files

    def running(self, *programs: str) -> list[Command]:
        """Return the commands that start one of these programs."""
        return self._select(programs, lambda command: command.program in programs)

    def mentioning(self, word: str) -> list[Command]:
        """Return the commands that hold this text, in the program's name or in an argument."""
        return self._select((word,), lambda command: word in command.text)

    def holds(self, word: str) -> bool:
        """Return whether any script has this text, be it in a command or in a variable that it sets."""
        return any(word in content for content in self._texts().values())

    def commands(self) -> list[Command]:
        """Return every command of the repo."""
        return self.mentioning("")

    def _select(self, words: tuple[str, ...], is_wanted: Callable[[Command], bool]) -> list[Command]:
        paths = [path for path, content in self._texts().items() if any(word in content for word in words)]
        return [command for path in paths for command in self._commands_in(path) if is_wanted(command)]

    @once
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in filter(reader_of, self.files.names):
            try:
                texts[path] = self.files.text(path)[:LARGEST]
            except Unreadable:
                continue  # a command that is missed clears nothing: "unused" is no ground for `safe`
        return texts

    @once
    def _commands_in(self, path: str) -> list[Command]:
        reader = reader_of(path)
        lines = reader(self._texts()[path]) if reader else ()
        return [command for number, line in lines for command in parse_command_line(line, Site(path, number))]


def parse_command_line(line: str, site: Site, depth: int = 0) -> Iterator[Command]:
    """Yield each program that a line of shell starts."""
    words: list[str] = []
    for token in _TOKEN.finditer(line + "\n"):
        if token["word"]:
            words.append(_QUOTES.sub(lambda quoted: quoted[1] or quoted[2] or "", token["word"]))
        elif token["end"]:
            yield from _started_by(words, site, depth)
            words = []


def _started_by(words: list[str], site: Site, depth: int, is_module: bool = False) -> Iterator[Command]:
    start = next((at for at, word in enumerate(words) if not _LEAD_IN.fullmatch(word)), None)
    if start is None or depth > DEEPEST:
        return
    program, arguments = _bare_name(words[start]), words[start + 1 :]
    yield Command(site, program, tuple(arguments), is_module)
    if _PYTHON.fullmatch(program) and "-m" in arguments:
        yield from _started_by(arguments[arguments.index("-m") + 1 :], site, depth + 1, is_module=True)
    elif program in _TAKES_COMMAND_LINES:
        for argument in arguments:
            if not argument.startswith("-"):
                yield from parse_command_line(argument, site, depth + 1)
    else:
        yield from _started_by(_inner_command(program, arguments), site, depth + 1)


def _bare_name(word: str) -> str:
    name = re.sub(r"(?<=.)@[^/]*$|\.(exe|cmd)$", "", word)
    return name if name.startswith("@") else re.split(r"[/\\]", name)[-1]


def _inner_command(program: str, arguments: list[str]) -> list[str]:
    """Return the words of the command that a runner starts, or none."""
    if program == "node":  # a tool that is started by its path, so that Node can be given options
        return next((arguments[at:] for at, word in enumerate(arguments) if ".bin/" in word), [])
    if program in _RUNNERS:
        return _after_options(arguments)
    if program not in _MANAGERS:
        return []
    rest = _after_options(arguments)
    if program == "uv" and rest[:1] == ["tool"]:
        rest = rest[1:]
    verb = rest[0] if rest else ""
    if verb in _RUN_VERBS and (program, verb) != ("npm", "run"):  # `npm run` takes only a script's name
        return _after_options(rest[1:])
    return rest if program in ("yarn", "pnpm", "bun") else []


def _after_options(arguments: list[str]) -> list[str]:
    for at, word in enumerate(arguments):
        is_value = at > 0 and arguments[at - 1] in _TAKES_VALUE
        if not (is_value or word.startswith("-") or word[:1].isdigit()):
            return arguments[at:]
    return []
