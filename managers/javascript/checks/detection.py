"""Picks the scripts of a package.json that check the project, and that do nothing else."""

import posixpath
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from depbump.api.checking import Role
from depbump.records.findings import Site

from ...common.scripts import Command, ScriptIndex, parse_command_line

_ROLES: dict[Role, re.Pattern[str]] = {
    "build": re.compile(r"build|compile"),
    "types": re.compile(
        r"(check|test|lint)[:_-]?(types?|ts|tsc|typescript)|types?([:_-]?check)?|tsc(:check)?"
    ),
    "format": re.compile(
        r"(format|fmt|prettier)([:_-]?(check|ci|verify))?|(check|lint|test)[:_-](format|prettier)"
    ),
    "lint": re.compile(r"(es|style)?lint([:_-](js|ts|css|styles?|code|check|ci|eslint))?|check|test:lint"),
    "tests": re.compile(
        r"test|(test[:_-])?(unit|node)|test[:_-](ci|run|once)|ci[:_-]test|tests(-only)?|spec"
    ),
}
_NEVER_PROGRAMS = frozenset(
    "nodemon tsc-watch onchange chokidar semantic-release release-it np gh-pages vercel netlify wrangler"
    " firebase serverless sls cdk sst surge aws gcloud gsutil az kubectl helm terraform pulumi flyctl heroku"
    " docker docker-compose ssh scp rsync curl wget coveralls codecov sentry-cli"
    " webpack-dev-server gh".split()
)
_NEVER_WORDS = re.compile(
    r"(?i)(--?)?(.*[/:_-])?(deploy|publish|release|push|upload|migrate|watch(All)?|serve)([:._-].*|=true)?"
)
_WATCHES_WITH_W = frozenset("tsc rollup webpack mocha ava babel vitest tsup".split())
_WRITES = re.compile(r"--(write|fix|apply|updateSnapshot|update)")
_WRITES_WITH = {"prettier": "-w", "jest": "-u", "vitest": "-u", "ava": "-u"}
_MANAGERS = frozenset("npm pnpm yarn bun".split())
_RUNS_MEMBERS = frozenset(["turbo", "nx", "lerna"])
_IN_MEMBERS = frozenset("-r --recursive -ws --workspaces workspaces".split())
_RUNS_SEVERAL = frozenset("npm-run-all npm-run-all2 run-s run-p concurrently".split())
_SCRIPT_RUN = re.compile(r"(?:(?:npm|bun) run|(?:pnpm|yarn)(?: run)?) ([\w:-]+)")
_PLAIN = re.compile(r"[\w@:./=, -]+")
"""Words that mean the same with no shell."""
Step = str | tuple[str, ...]
"""A script's name, or a declared package's program with its arguments."""


class Scripts:
    """The scripts of one package.json. `members` are those of its workspace, if it is the root of one."""

    def __init__(self, scripts: dict[str, str], members: list["Scripts"], index: ScriptIndex) -> None:
        self.scripts, self.members, self.index = scripts, members, index

    def checks(self, used_by_ci: set[str]) -> Iterator[tuple[str, Role]]:
        """Yield the name and role of each script to run. One that another runs is left to that one."""
        roles = {
            name: role for name in self.scripts if (role := _role(name, used_by_ci)) and self._is_safe(name)
        }
        if "test" in roles:  # the others are its parts or its variants, unless CI runs them too
            roles = {
                name: role for name, role in roles.items() if role != "tests" or name in {"test", *used_by_ci}
            }
        nested = {inner for name in roles for inner in self._reached(name) if inner != name}
        seen = set()
        for name, role in roles.items():
            if name not in nested and self.scripts[name] not in seen:
                seen.add(self.scripts[name])
                yield name, role

    def steps(self, name: str, role: Role, programs: Collection[str]) -> Iterator[tuple[Step, Role]]:
        """Yield the links of a script that only chains other checks, and else the script itself.

        Run apart, one that already fails hides no other, and a search repeats only the one that failed.
        """
        links = [link.split() for link in self.scripts[name].split("&&")]
        inner = [_SCRIPT_RUN.fullmatch(" ".join(words)) for words in links]
        roles = [_role(one[1], {one[1]}) if one and one[1] in self.scripts else None for one in inner]
        is_hooked = f"pre{name}" in self.scripts or f"post{name}" in self.scripts
        ends_well = roles[-1] or (_PLAIN.fullmatch(" ".join(links[-1])) and links[-1][0] in programs)
        if len(links) == 1 or is_hooked or not all(roles[:-1]) or not ends_well:
            yield name, role
            return
        for words, script, own in zip(links, inner, roles, strict=True):
            yield (script[1], own) if script and own else (tuple(words), role)

    def parts(self, name: str) -> list[Command]:
        """Return every command that running the script starts."""
        return [command for inner in self._reached(name) for command in self._commands(inner)]

    def run_in_members(self, name: str) -> set[str]:
        """Return the words that may name the scripts of a workspace's members that this script runs."""
        return {
            word
            for command in self.parts(name)
            if command.program in _RUNS_MEMBERS
            or (command.program in _MANAGERS and not _IN_MEMBERS.isdisjoint(command.arguments))
            for word in command.arguments
        }

    def _is_safe(self, name: str) -> bool:
        parts, inner = self.parts(name), self.run_in_members(name)
        parts += [
            one
            for member in self.members
            for word in inner & member.scripts.keys()
            for one in member.parts(word)
        ]
        files = {
            posixpath.basename(word)
            for one in parts
            for word in (one.program, *one.arguments)
            if word.endswith(".sh")
        }
        if files:
            parts += [one for one in self.index.commands() if posixpath.basename(one.site.path) in files]
        return "no test specified" not in self.scripts[name] and not any(map(_is_unsafe, parts))

    def _commands(self, name: str) -> list[Command]:
        return list(parse_command_line(self.scripts[name], Site("package.json", 1)))

    def _reached(self, name: str) -> list[str]:
        """Return the script, its hooks, and the scripts that these run."""
        reached = [name]
        for one in reached:
            named = [pattern for command in self._commands(one) for pattern in scripts_run_by(command)]
            patterns = [f"pre{one}", f"post{one}", *named]
            reached += [
                other
                for other in self.scripts
                if other not in reached and any(fnmatchcase(other, pattern) for pattern in patterns)
            ]
        return reached


def scripts_run_by(command: Command) -> list[str]:
    """Return the words of a command that may name scripts."""
    if command.program in _MANAGERS | _RUNS_SEVERAL:
        return [re.sub(r"^(npm|pnpm|yarn|bun):", "", word).partition(" ")[0] for word in command.arguments]
    return []


def _role(name: str, used_by_ci: set[str]) -> Role | None:
    stem = name.partition(":")[0] if name in used_by_ci and not re.search("e2e|browser|integ", name) else name
    found = (role for word in (name, stem) for role, pattern in _ROLES.items() if pattern.fullmatch(word))
    return next(found, None)


def _is_unsafe(command: Command) -> bool:
    """Return whether the command deploys, publishes, waits for changes, or rewrites the code."""
    words = [word for word in (command.program, *command.arguments) if not word.endswith("=false")]
    is_watching = command.program in _WATCHES_WITH_W and "-w" in words
    is_rewriting = any(map(_WRITES.fullmatch, words)) or _WRITES_WITH.get(command.program) in words
    is_test_file = re.compile(r"\.(test|spec)\.|^(tests?|src|packages)/").search
    has_verb = any(_NEVER_WORDS.fullmatch(word) and not is_test_file(word) for word in words)
    return command.program in _NEVER_PROGRAMS or is_watching or is_rewriting or has_verb
