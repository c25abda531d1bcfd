import os
import signal

import pytest

from depbump.records.errors import Unreachable, Unreadable
from depbump.system.process_pool import SEATS, ProcessPool

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]


def job(order):
    if order == "fail":
        raise Unreadable("a.py", "is broken")
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid()


def test_a_topic_stays_with_its_process_and_failures_come_back():
    with ProcessPool(job, 2) as cores:
        assert cores("a", "run") == cores("a", "run") != os.getpid()
        with pytest.raises(Unreachable, match=r"a\.py: is broken"):
            cores("a", "fail")


def test_a_process_that_dies_costs_only_its_own_call():
    with ProcessPool(job, 2) as cores:
        with pytest.raises(Unreachable, match="ended early"):
            cores("a", "die")
        assert [cores("a", "run") for _ in range(SEATS)] == [os.getpid()] * SEATS
