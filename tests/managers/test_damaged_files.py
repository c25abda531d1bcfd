"""Reading a damaged workflow, Dockerfile, hook config or Deno file ends in a result, not a traceback."""

import contextlib
import os
import random
import re

import pytest

from depbump.api import plugins
from depbump.api.editing import Move
from depbump.project.discovery import discover
from depbump.records.errors import DepbumpError
from tests.support.python import Tree

WORKFLOW = """
    jobs:
      a:
        container: {image: "node:20", ports: [80], volumes: ["a:/b", {target: /c}]}
        services: {db: {image: postgres:15}}
        steps:
          - &a {uses: org/a@v1, id: a}
          - uses: docker://b:1.0
      b: {uses: org/c/.github/workflows/d.yml@0123456789abcdef0123456789abcdef01234567} # v1.0
    """
LOCK = {
    "version": "5",
    "specifiers": {"npm:a@1": "1.0.0_b@1.0.0", "jsr:@c/d@1": "1.0.0"},
    "npm": {"a@1.0.0_b@1.0.0": {"integrity": "sha512-AAAAAA==", "dependencies": ["b"]}},
    "jsr": {"@c/d@1.0.0": {"integrity": "0", "dependencies": ["npm:a"]}},
    "workspace": {"members": {"web": {"packageJson": {"dependencies": ["npm:a@1"]}}}},
}
SAMPLES = {
    "workflow": {".github/workflows/a.yml": WORKFLOW},
    "compose": {
        "compose.yml": "services:\n  a:\n    <<: {image: 'a:${V:-1.0}', ports: ['1:2'], volumes: [/a]}\n"
    },
    "dockerfile": {
        "Dockerfile": "# syntax=a/b:1\nARG V=1.0\nFROM --platform=linux/arm \\\n a:${V}-b AS c\n"
        "RUN <<E\nE\nCOPY --from=d:2 a b\n"
    },
    "hooks": {
        ".pre-commit-config.yaml": "repos:\n- repo: https://a.example/b/c\n  rev: v1\n  hooks:\n"
        "  - {id: a, additional_dependencies: [b==1.0, c@1.0.0]}\n"
    },
    "deno": {
        "deno.json": {"workspace": ["./web"], "imports": {"a": "npm:a@^1.0.0", "d/": "jsr:/@c/d@1/"}},
        "web/package.json": {"dependencies": {"a": "1"}},
        "deno.lock": LOCK,
    },
}
PIECES = *"\"'{}[]:,@$#\\\n\t-<*&|", "", "1", "null", "[]", "{}", '""', "${", "\0", "é"


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        words = re.split(r'("[^"]*"|\w+)', text)
        words[rng.randrange(len(words))] = rng.choice([*PIECES, *words])
        text = "".join(words)
    return text


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_is_read_or_named_and_its_edits_fit(sample):
    rng, whole = random.Random(sample), Tree(SAMPLES[sample])
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 150))):
        path = rng.choice(list(whole.names))
        files = Tree(whole.files | {path: damaged(rng, whole.text(path)).encode()})
        for project in discover(files, []).projects:
            for dependency in project.dependencies:
                with contextlib.suppress(DepbumpError):
                    for edit in (
                        plugins.host(project).editor(files).edits(project, [Move(dependency, "9.0.0")])
                    ):
                        assert (
                            files.text(edit.path)
                            .split("\n")[edit.line - 1][edit.column :]
                            .startswith(edit.old)
                        )
