import argparse
import compileall
import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bench import peers, scale
from bench.timing import DEPBUMP, clean_environment, measure, median

ROOT = Path(__file__).parent.parent


@contextlib.contextmanager
def own_mirror(store: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "bench.mirror", str(store)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        yield process.stdout.readline().strip()


parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Times depbump beside its peers.")
parser.add_argument("repos", nargs="*", type=Path, default=[ROOT / "example/api", ROOT / "example/web"])
parser.add_argument("--mirror", metavar="URL", help="a running mirror, laid out as bench/mirror.py's")
parser.add_argument(
    "--tools", type=Path, default=Path(sys.prefix, "peers"), help="where the peers are installed"
)
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--part", choices=["peers", "scale"], help="just this part")
arguments = parser.parse_args()

for folder in "depbump", "managers", "reports":
    compileall.compile_dir(ROOT / folder, quiet=1)
helps = [measure([DEPBUMP, "--help"], ROOT, clean_environment(arguments.tools)) for _ in range(9)]
print(f"`depbump --help`: {median(helps).wall:.3f} s\n")
if arguments.part != "scale":
    peers.install(arguments.tools)
    given = contextlib.nullcontext(arguments.mirror)
    with given if arguments.mirror else own_mirror(arguments.tools / "mirror") as mirror:
        for repo in arguments.repos:
            peers.compare(repo.resolve(), mirror.rstrip("/"), arguments.tools.resolve(), arguments.runs)
if arguments.part != "peers":
    scale.compare()
