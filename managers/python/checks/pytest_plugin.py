"""Runs inside the project's pytest, and reports each failure. See `recorder` for the rules of this file."""

from __future__ import annotations

import os
import sys
from typing import Any

recorder: Any = sys.modules.get("_depbump_recorder")


def pytest_load_initial_conftests(early_config: Any) -> None:
    """Take the trace hook back from pytest-cov, whose threshold then cannot be met."""
    if recorder and recorder.FOLDER:
        early_config.known_args_namespace.cov_fail_under = 0
        recorder.claim_tracing()


def pytest_configure(config: Any) -> None:
    if recorder and recorder.FOLDER and "PYTEST_CURRENT_TEST" not in os.environ:  # not a test's own pytest
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(Reporter())


class Reporter:
    def __init__(self) -> None:
        self.skipped = set(recorder.request["skipped"])

    def pytest_collection(self) -> None:
        recorder.claim_tracing()

    def pytest_runtest_logstart(self) -> None:
        recorder.claim_tracing()

    def pytest_runtest_protocol(self, item: Any) -> None:
        recorder.is_paused = bool(item.get_closest_marker("xfail"))

    def pytest_collectstart(self, collector: Any) -> None:
        if collector.nodeid in self.skipped:
            collector.collect = list

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid not in self.skipped]

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            recorder.emit(
                "failed", report.nodeid, getattr(crash, "message", ""), str(report.longrepr)[-20000:]
            )

    pytest_collectreport = pytest_runtest_logreport

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """Record the warnings, which the project's options may keep out of the output."""
        recorder.emit("warnings", [str(one.message) for one in terminalreporter.stats.get("warnings", [])])
