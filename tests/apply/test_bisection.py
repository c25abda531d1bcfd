import pytest

from depbump.apply.bisection import bisect


def outcomes(items, fails):
    runs = []

    def attempt(batch):
        runs.append(batch)
        return "failed" if fails(set(batch)) else None

    return [item for item, failure in bisect(items, attempt) if failure], runs


@pytest.mark.parametrize("bad", range(16))
def test_one_among_sixteen_is_found_in_few_runs(bad):
    blamed, runs = outcomes(range(16), lambda batch: bad in batch)
    assert blamed == [bad]
    assert 1 + len(runs) <= 7  # with the run that has no upgrade
    assert [item for item in range(16) if item != bad] in runs


def test_several_at_fault_and_two_that_clash():
    assert outcomes(range(16), lambda batch: batch & {0, 7, 15})[0] == [0, 7, 15]
    assert outcomes(range(16), lambda batch: batch >= {3, 12})[0] == [12]
