"""Paths inside a repo or an archive. They are relative, with `/`, and "" is the top folder."""

import posixpath
import re

TEST_FOLDER = re.compile(r"(^|/)(_{0,2}tests?_{0,2}|_?testing|testdata|examples?|docs?|benchmarks?)/")
"""Finds a folder of tests, examples or docs in a path: code that a package's users do not run."""


def upwards(folder: str) -> list[str]:
    """Return the folder and each one above it, the nearest first."""
    folders = [folder]
    while folder := folder.rpartition("/")[0]:
        folders.append(folder)
    return [*folders, ""] if folders[0] else folders


def folders_above(path: str) -> list[str]:
    """Return the folders that hold a file, from its own to the top."""
    return upwards(posixpath.dirname(path))


def beside(path: str, name: str) -> str:
    """Return the path of `name`, which is relative to the folder of the file at `path`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name.replace("\\", "/")))
