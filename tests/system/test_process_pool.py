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
    with ProcessPool(job, 2) as pool:
        assert pool("a", "run") == pool("a", "run") != os.getpid()
        with pytest.raises(Unreachable, match=r"a\.py: is broken"):
            pool("a", "fail")


def test_a_process_that_dies_costs_only_its_own_call():
    with ProcessPool(job, 2) as pool:
        with pytest.raises(Unreachable, match="ended early"):
            pool("a", "die")
        assert [pool("a", "run") for _ in range(SEATS)] == [os.getpid()] * SEATS
