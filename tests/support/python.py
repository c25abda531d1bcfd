"""Small Python projects, held in memory."""

from depbump.records.errors import Unreadable
from depbump.system.files import Files
from tests.support.registry import as_bytes


class Tree(Files):
    def __init__(self, files):
        self.files = {name: as_bytes(content) for name, content in files.items()}

    @property
    def names(self):
        return self.files

    def read(self, name):
        if name not in self.files:
            raise Unreadable(name, "there is no such file")
        return self.files[name]


def pep621(*requirements):
    head = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\n"
    return f"{head}dependencies = {list(requirements)}\n"


def uv_lock(**versions):
    package = "[[package]]\nname = '{}'\nversion = '{}'\nsource.registry = 'x'\n"
    return "version = 1\n" + "".join(package.format(*pair) for pair in versions.items())
