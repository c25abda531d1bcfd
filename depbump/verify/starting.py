"""Says which checks will run, and what limits their results."""

from collections.abc import Collection, Iterator

from depbump.apply.output import readable
from depbump.records.wording import count, join_names
from depbump.system.console import say
from depbump.verify.detection import Environment, ProjectCheck
from depbump.verify.trials import CheckRunner


def announce(runner: CheckRunner) -> None:
    names = join_names((f"`{check.title}`" for check in runner.checks), 12)
    limit = f"each for at most {runner.settings.check_timeout:g} seconds"
    say(f"This runs the project's and its packages' code in a throwaway copy: {names}, {limit}.")


def run_baseline(runner: CheckRunner) -> None:
    """Run every check with no upgrade, for a caller that must know beforehand which of them work."""
    announce(runner)
    runner.learn(runner.checks)


def shortcomings(
    runner: CheckRunner, checks: list[ProjectCheck], places: Collection[Environment]
) -> list[str]:
    """Return a sentence on each thing that limits what these checks show in these environments."""
    found = [
        one for place in runner.needed if place in places for one in place.checker.caveats(place.projects[0])
    ]
    found += [
        f"{place.projects[0].manifest} cannot be installed as it stands, so it is not tried. {cause}"
        for place, cause in runner.broken.items()
        if place in places
    ]
    for check in runner.left_out:
        if any(place in places for place in check.places):
            found.append(f"`{check.title}` already fails with no upgrade, so it is left out.")
    found += [f"`{one.title}`{limit}" for one in checks if not one.command.is_added for limit in _limits(one)]
    return list(dict.fromkeys(found))


def _limits(check: ProjectCheck) -> Iterator[str]:
    """Yield the endings of the sentences on what one check is not held to."""
    known = check.baseline
    if tests := sorted(set(known.failing_tests) - known.flaky):
        yield f" has {count(len(tests), 'test')} that failed with no upgrade too, left out: {_names(tests)}."
    elif errors := sum(not one.test for one in known.failures):
        yield f" has {count(errors, 'error')} with no upgrade too. Only new ones count."
    if known.flaky:
        yield f" has flaky tests, which are left out: {_names(sorted(known.flaky))}."
    if not known.bears_recording:
        yield " fails under coverage, so it ran without, and which lines it runs is unknown."


def _names(tests: list[str]) -> str:
    return readable(join_names(tests))[:300]
