"""`depbump accept`: records in the config that a note or a finding has been read, and is no obstacle."""

from argparse import ArgumentParser, Namespace
from datetime import date

from depbump.api.settings import Accept
from depbump.apply.journal import Journal
from depbump.cli import config_file, session, stored_plan
from depbump.cli.commands import options
from depbump.project.selection import matches
from depbump.records.commands import Commands
from depbump.records.errors import DepbumpError
from depbump.records.plan import Upgrade
from depbump.records.wording import count, join_names
from depbump.system.console import printable
from depbump.system.repo import Repo

LONGEST_COMMENT = 100


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the package")
    what = "a note's id, or a finding's subject or kind, as `explain` shows it; or several, with commas"
    parser.add_argument("finding", metavar="ID", help=what)
    options.path(parser)
    options.folder(parser)
    parser.add_argument(
        "--reason", default="Read, and accepted.", metavar="TEXT", help="why it is no obstacle"
    )
    parser.add_argument(
        "--until", metavar="YYYY-MM-DD", help="the last day on which it holds (default: none)"
    )


def run(arguments: Namespace) -> int:
    repo, until = Repo(arguments.path), _date(arguments.until)
    if not (reason := " ".join(arguments.reason.split())):
        raise DepbumpError("--reason is empty. Say why this is no obstacle, or leave the option out.")
    with session.opened(arguments, repo) as context:
        commands = session.commands(arguments.path, context.settings)
        plan, upgrades = stored_plan.find(context, repo, arguments.name, commands)
        if len(names := {upgrade.name for upgrade in upgrades}) > 1:
            raise DepbumpError(f"{arguments.name} matches {join_names(sorted(names))}. Name one package.")
        name = upgrades[0].name
        chosen = _choose(arguments.finding, upgrades, commands)
        standing = [
            one for one in context.settings.accept if matches(one.name, upgrades[0]) and not one.expired
        ]
        new = [
            (Accept(name=name, finding=id, reason=reason, until=until), _one_line(text))
            for id, text in chosen.items()
            if all(one.finding != id for one in standing)
        ]
        if not new:
            print("The config already accepts that.")
            return 0
        journal = Journal(repo)
        with journal.exclusively():
            path = config_file.add_accepts(repo, journal, new)
        print(f"Added {count(len(new), 'acceptance')} for {name} to {path}:")
        for accept, text in new:
            print(printable(f"  {accept.finding}: {text}"))
        if plan.base:
            print(
                printable(
                    f"A review reads the config of {plan.base}, so it counts once it is committed there."
                )
            )
        else:
            print(printable(f"`{commands.repeating(plan).plan()}` shows the new verdict."))
        return 0


def _choose(request: str, upgrades: list[Upgrade], commands: Commands) -> dict[str, str]:
    """Return each id that the request names, with the text of what it stands for."""
    findings = [finding for upgrade in upgrades for finding in upgrade.findings if finding.effect != "info"]
    texts: dict[str, str] = {
        one.kind: f"Every finding of this kind, now and later: {one.summary}" for one in findings
    }
    texts |= {one.subject: one.summary for one in findings}
    texts |= {
        one.id: one.text for upgrade in upgrades for one in upgrade.entries if one.status != "dismissed"
    }
    # A subject may itself hold a comma.
    ids = [request] if request in texts else [id.strip() for id in request.split(",") if id.strip()]
    if unknown := [id for id in ids or [request] if id not in texts]:
        name = upgrades[0].name
        raise DepbumpError(
            f"{name} has no open note or finding named {unknown[0]!r}. `{commands.explain(name)}` lists them."
        )
    return {id: texts[id] for id in ids}


def _date(text: str | None) -> date | None:
    try:
        day = date.fromisoformat(text) if text is not None else None
    except ValueError:
        raise DepbumpError(f"--until: {text!r} is not a date. Write it as YYYY-MM-DD.") from None
    if day and day < date.today():
        raise DepbumpError(f"--until: {day} has passed. Give a later date.")
    return day


def _one_line(text: str) -> str:
    """Return strangers' text as one line that a TOML comment can hold."""
    words = "".join(letter for letter in " ".join(text.split()) if letter.isprintable())
    return words if len(words) <= LONGEST_COMMENT else f"{words[: LONGEST_COMMENT - 3]}..."
