"""`depbump cache`: shows the cache's size or folder, or clears it."""

from argparse import ArgumentParser, Namespace
from collections import Counter

from depbump.cli import session
from depbump.system.cache import NAMESPACE_PREFIX


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear", "dir"], default="show")


def run(arguments: Namespace) -> int:
    with session.opened(arguments, None) as context:
        cache = context.cache
        if arguments.action == "dir":
            print(cache.folder)
            return 0
        sizes: Counter[str] = Counter()
        for path, status in cache.entries():
            sizes[path.parent.name.removeprefix(NAMESPACE_PREFIX)] += status.st_size
        if arguments.action == "clear":
            cache.trim(0)
            print(f"Cleared {sizes.total() / 2**20:.1f} MB from {cache.folder}")
        else:
            print(f"{cache.folder}: {sizes.total() / 2**20:.1f} MB of at most {cache.limit >> 20} MB")
            for namespace, size in sizes.most_common():
                print(f"  {namespace:<12}{size / 2**20:8.1f} MB")
        return 0
