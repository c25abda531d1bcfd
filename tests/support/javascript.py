"""Reads and edits JavaScript projects in-process."""

from depbump.api.editing import Move
from depbump.apply import edits as changes
from depbump.project.discovery import discover
from depbump.system.files import Files
from tests.support.registry import as_bytes


class Memory(Files):
    def __init__(self, files):
        self.files = {name: as_bytes(content) for name, content in files.items()}

    @property
    def names(self):
        return self.files

    def read(self, name):
        return self.files[name]


def moves(files, versions):
    """Each project with its moves to these versions, which go by the manifest's name for a package."""
    inventory = discover(files, [])
    assert not inventory.problems
    return [
        (
            project,
            [
                Move(one, versions[key])
                for one in project.dependencies
                if (key := one.alias or one.name) in versions
            ],
        )
        for project in inventory.projects
    ]


def edited(files, edits):
    """The new bytes of each file that the edits touch."""
    return {path: changes.edited(files.read(path), ours) for path, ours in changes.by_path(edits).items()}


def random_version(rng):
    return ".".join(str(rng.randrange(4)) for _ in range(3))


def random_range(rng):
    def partial():
        return rng.choice([version := random_version(rng), version[:3], version[0], f"{version[0]}.x"])

    def alternative():
        signs = ["", "^", "~", ">=", ">", "<", "<=", "=", ">= "]
        return rng.choice(
            [rng.choice(signs) + partial(), f">={partial()} <{partial()}", f"{partial()} - {partial()}"]
        )

    return " || ".join(alternative() for _ in range(rng.choice([1, 1, 2, 3])))
