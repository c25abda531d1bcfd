"""The options that commands share. Each defaults to None, which leaves it to the other settings."""

from argparse import ArgumentParser


def path(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="the repo (default: here)")


def output(parser: ArgumentParser, *more_formats: str) -> None:
    parser.add_argument("--format", choices=["terminal", "markdown", "json", *more_formats])


def folder(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="the plan's folder (default: PATH/.depbump)")


def selection(parser: ArgumentParser) -> None:
    _many(parser, "--only", "NAME[@VERSION]", "just this package, at this version whatever its age")
    exclusions(parser)


def exclusions(parser: ArgumentParser) -> None:
    _many(parser, "--ignore", "NAME", "leave out this package; * is a wildcard")
    _many(parser, "--manager", "NAME", "just this package manager or ecosystem")


def targets(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--level", choices=["patch", "minor", "major"], help="the largest bump (default: major)"
    )
    parser.add_argument("--min-age", metavar="DAYS", help="pass over younger releases (default: 3)")
    switch(parser, "--refresh-lock", "also move each indirect package, as far as its dependents allow")


def sources(parser: ArgumentParser) -> None:
    parser.add_argument("--sources", metavar="LIST", help="of registry,forge,web,advisories (default: all)")
    switch(parser, "--offline", "use the cache alone")


def model(parser: ArgumentParser) -> None:
    switch(parser, "--ai", "add Claude to each pass")
    parser.add_argument("--model", metavar="ID", help="the model for every pass; implies --ai")
    parser.add_argument("--ai-budget", metavar="TOKENS", help="a further cap, in tokens")
    parser.add_argument("--ai-max-cost", metavar="DOLLARS", help="the most to spend on Claude (default: 10)")


def choosing(parser: ArgumentParser) -> None:
    """Add the options of a command that takes upgrades from a plan."""
    for add in path, folder, selection, targets, sources, output:
        add(parser)


def planning(parser: ArgumentParser) -> None:
    """Add every option that shapes a plan."""
    for add in path, folder, selection, targets, sources, model:
        add(parser)
    output(parser, "sarif")
    unsent = "write what --ai would send, with an estimate, and send nothing"
    parser.add_argument("--dry-run", dest="ai_dry_run", action="store_true", default=None, help=unsent)
    gate(parser)


def checks(parser: ArgumentParser) -> None:
    check = "a shell line that must pass (repeatable; default: the checks that the project has)"
    parser.add_argument("--check", dest="checks", action="append", metavar="CMD", help=check)
    parser.add_argument(
        "--check-timeout", metavar="SECONDS", help="the limit for each command (default: 1800)"
    )


def deprecations(parser: ArgumentParser) -> None:
    switch(parser, "--fix-deprecations", "also replace what the new versions only deprecate")


def gate(parser: ArgumentParser) -> None:
    verdicts = ["breaks", "blocked", "review", "unknown", "safe"]
    parser.add_argument("--fail-on", choices=verdicts, help="exit with 1 on this verdict or a worse one")


def switch(parser: ArgumentParser, flag: str, help: str) -> None:
    parser.add_argument(flag, action="store_true", default=None, help=help)


def _many(parser: ArgumentParser, flag: str, metavar: str, help: str) -> None:
    parser.add_argument(flag, action="append", metavar=metavar, help=f"{help} (repeatable)")
