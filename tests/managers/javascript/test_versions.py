import random

import pytest
from depbump.managers.common.semver import SemVer
from depbump.managers.javascript.versions import VERSIONS

from tests.support.javascript import random_range, random_version


def test_spans_agree_with_the_semver_library():
    rng, library = random.Random(1), SemVer()
    for _ in range(400):
        range_ = random_range(rng)
        for version in (random_version(rng) for _ in range(12)):
            assert VERSIONS.admits(range_, version) == library.admits(range_, version), (range_, version)


@pytest.mark.parametrize(
    ("range", "version", "admitted"),
    [
        ("^1.0.0", "1.1.0-rc.1", False),
        ("^1.1.0-rc.1", "1.1.0-rc.2", True),
        ("1.1.0-rc.1", "1.1.0", False),
        (">1.1.0-rc.1", "1.1.0", True),
        ("", "3.0.0", True),
        ("nonsense", "3.0.0", False),
        ("*", "nonsense", False),
    ],
)
def test_pre_releases_and_nonsense(range, version, admitted):
    assert VERSIONS.admits(range, version) is admitted


@pytest.mark.parametrize(
    ("declared", "required", "supported"),
    [
        (">=18", "^18.18.0 || ^20.9.0 || >=21.1.0", True),
        (">=18.0.0", ">=18.17", True),
        ("20", "^20.19.0 || >=22.12.0", True),
        ("20.11", ">=20.11.1", True),
        ("20.11.0", ">=20.11.1", False),
        (">=20.5", ">=20.19", False),
        (">=18", ">=20", False),
        ("^18 || ^20", ">=20", False),
        ("22", "^18 || ^20", False),
        (">= 0.10", ">=4", False),
        ("<20", ">=18", True),
        ("<20", ">=20", False),
        ("20", "whatever", True),
    ],
)
def test_runtimes(declared, required, supported):
    assert VERSIONS.supports(declared, required) is supported
