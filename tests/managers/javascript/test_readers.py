import json

import pytest

from depbump.project.discovery import discover
from tests.support.javascript import Memory

MANIFEST = {"dependencies": {"@acme/host": "^1.0.0", "plugin": "~2.0.0", "short": "npm:long@^3.0.0"}}
PEERS = {"@acme/host": "^1"}
NPM_1 = {
    "lockfileVersion": 1,
    "dependencies": {
        "@acme/host": {"version": "1.2.0"},
        "plugin": {
            "version": "2.0.1",
            "requires": {"leaf": "1"},
            "dependencies": {"leaf": {"version": "1.0.0"}},
        },
        "short": {"version": "npm:long@3.1.0"},
    },
}
NPM_3 = {
    "lockfileVersion": 3,
    "packages": {
        "": MANIFEST,
        "node_modules/@acme/host": {"version": "1.2.0"},
        "node_modules/plugin": {"version": "2.0.1", "dependencies": {"leaf": "1"}, "peerDependencies": PEERS},
        "node_modules/plugin/node_modules/leaf": {"version": "1.0.0"},
        "node_modules/short": {"name": "long", "version": "3.1.0"},
    },
}
PNPM_5 = """
    lockfileVersion: 5.4
    dependencies: {'@acme/host': 1.2.0, plugin: 2.0.1_@acme+host@1.2.0, short: /long/3.1.0}
    packages:
      /@acme/host/1.2.0: {dev: false}
      /plugin/2.0.1_@acme+host@1.2.0: {dependencies: {leaf: 1.0.0}, peerDependencies: {'@acme/host': ^1}}
      /leaf/1.0.0: {dev: false}
      /long/3.1.0: {dev: false}
"""
PNPM_6 = """
    lockfileVersion: '6.0'
    dependencies:
      '@acme/host': {specifier: ^1.0.0, version: 1.2.0}
      plugin: {specifier: ~2.0.0, version: 2.0.1(@acme/host@1.2.0)}
      short: {specifier: 'npm:long@^3.0.0', version: /long@3.1.0}
    packages:
      /@acme/host@1.2.0: {dev: false}
      /plugin@2.0.1(@acme/host@1.2.0): {dependencies: {leaf: 1.0.0}, peerDependencies: {'@acme/host': ^1}}
      /leaf@1.0.0: {dev: false}
      /long@3.1.0: {dev: false}
"""
PNPM_9 = """
    ---
    lockfileVersion: '9.0'
    importers: {.: {packageManagerDependencies: {}}}
    ---
    lockfileVersion: '9.0'
    importers:
      .:
        dependencies:
          '@acme/host': {specifier: ^1.0.0, version: 1.2.0}
          plugin: {specifier: ~2.0.0, version: 2.0.1(@acme/host@1.2.0)}
          short: {specifier: 'npm:long@^3.0.0', version: long@3.1.0}
    packages:
      plugin@2.0.1: {peerDependencies: {'@acme/host': ^1}}
    snapshots:
      '@acme/host@1.2.0': {}
      plugin@2.0.1(@acme/host@1.2.0): {dependencies: {leaf: 1.0.0}}
      leaf@1.0.0: {}
      long@3.1.0: {}
"""
YARN_1 = """
    # yarn lockfile v1

    "@acme/host@^1.0.0", "@acme/host@^1.1.0":
      version "1.2.0"

    leaf@1:
      version "1.0.0"

    plugin@~2.0.0:
      version "2.0.1"
      dependencies:
        leaf "1"

    "short@npm:long@^3.0.0":
      version "3.1.0"
"""
YARN_4 = """
    __metadata:
      version: 8
    "@acme/host@npm:^1.0.0, @acme/host@npm:^1.1.0": {resolution: "@acme/host@npm:1.2.0::__archiveUrl=x"}
    "leaf@npm:1": {resolution: "leaf@npm:1.0.0"}
    "plugin@npm:~2.0.0":
      resolution: "plugin@npm:2.0.1"
      dependencies: {leaf: "npm:1"}
      peerDependencies: {"@acme/host": ^1}
    "root@workspace:.": {resolution: "root@workspace:."}
    "short@npm:long@^3.0.0": {resolution: "long@npm:3.1.0"}
"""
BUN = """
    {"lockfileVersion": 1, "workspaces": {"": {},}, "packages": {
      "@acme/host": ["@acme/host@1.2.0", "", {}, ""],
      "plugin": ["plugin@2.0.1", "", {"dependencies": {"leaf": "1"},
                                      "peerDependencies": {"@acme/host": "^1"}}],
      "plugin/leaf": ["leaf@1.0.0", "", {}, ""],
      "short": ["long@3.1.0", "", {}, ""],
    }}
"""
LOCKS = {
    "npm 1": ("package-lock.json", NPM_1),
    "npm 3": ("package-lock.json", NPM_3),
    "npm shrinkwrap": ("npm-shrinkwrap.json", NPM_3),
    "pnpm 5": ("pnpm-lock.yaml", PNPM_5),
    "pnpm 6": ("pnpm-lock.yaml", PNPM_6),
    "pnpm 9": ("pnpm-lock.yaml", PNPM_9),
    "yarn 1": ("yarn.lock", YARN_1),
    "yarn 4": ("yarn.lock", YARN_4),
    "bun 1": ("bun.lock", BUN),
}
LOCKED = {"@acme/host": "1.2.0", "plugin": "2.0.1", "long": "3.1.0"}


def read(files):
    return discover(Memory(files), [])


def currents(project):
    return {one.name: one.current for one in project.dependencies}


def reasons(project):
    return {one.name: one.reason for one in project.skipped}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("kind", LOCKS)
def test_each_lock_gives_versions_edges_and_peers(kind, encoding):
    name, content = LOCKS[kind]
    clean = Memory({"app/package.json": MANIFEST, f"app/{name}": content})
    inventory = read({path: clean.text(path).replace("\n", "\r\n").encode(encoding) for path in clean.names})
    [project] = inventory.projects
    assert (inventory.problems, inventory.notices) == ([], [])
    assert (project.manager, project.lock, currents(project)) == (kind.split()[0], f"app/{name}", LOCKED)
    assert [(one.line, one.alias) for one in project.dependencies] == [(3, None), (4, None), (5, "short")]
    locked = {one.name: one for one in project.locked}
    assert {name: one.version for name, one in locked.items()} == LOCKED | {"leaf": "1.0.0"}
    assert locked["plugin"].requires == ["leaf"]
    assert locked["plugin"].caps == (None if kind in ("npm 1", "yarn 1") else PEERS)


@pytest.mark.parametrize("kind", LOCKS)
def test_a_lock_that_disagrees_is_named_and_not_believed(kind):
    manifest = {"dependencies": MANIFEST["dependencies"] | {"plugin": "^9.0.0", "fresh": "1.0.0"}}
    inventory = read({"package.json": manifest, LOCKS[kind][0]: LOCKS[kind][1]})
    assert currents(inventory.projects[0]) == LOCKED | {"plugin": None, "fresh": "1.0.0"}
    assert f"{LOCKS[kind][0]} disagrees with package.json on fresh, plugin" in inventory.notices[0]


@pytest.mark.parametrize("kind", LOCKS)
def test_a_lock_cut_anywhere_never_gives_a_quiet_wrong_answer(kind):
    name, content = LOCKS[kind]
    data = Memory({name: content}).read(name)
    for end in range(0, len(data), 7):
        inventory = read({"package.json": MANIFEST, name: data[:end]})
        [project] = inventory.projects
        assert len(project.dependencies) + len(project.skipped) == 3
        assert inventory.problems or inventory.notices or currents(project) == LOCKED


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("package-lock.json", NPM_3 | {"lockfileVersion": 9}, "lock version 9"),
        ("pnpm-lock.yaml", PNPM_9.replace("9.0", "42.0"), "lock version 42.0"),
        ("yarn.lock", YARN_4.replace("version: 8", "version: 80"), "lock version 80"),
        ("bun.lock", BUN.replace(": 1,", ": 7,"), "lock version 7"),
        ("bun.lockb", b"\0", "--save-text-lockfile"),
        ("yarn.lock", YARN_1 + "    <<<<<<< HEAD\n", "merge conflicts"),
        ("pnpm-lock.yaml", PNPM_9.partition("    snapshots")[0], "no entry for @acme/host 1.2.0"),
        ("package-lock.json", [], "cannot be parsed"),
        ("package-lock.json", {"lockfileVersion": 3, "packages": {"node_modules/a": 1}}, "cannot be parsed"),
        ("package.json", [], "not a JSON object"),
        ("package.json", {"dependencies": ["a"]}, "not an object"),
        ("package.json", {"dependencies": {"a": 1.1}}, "Quote it"),
        ("package.json", {"devdependencies": {"a": "1"}}, "Spell it `devDependencies`"),
        ("package.json", b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_the_rest_is_read(name, content, said):
    other = {"other/package.json": MANIFEST, "other/bun.lock": BUN}
    inventory = read({"package.json": MANIFEST, name: content} | other)
    [problem] = inventory.problems
    assert problem.subject == name and said in problem.message
    assert currents(inventory.projects[0]) == LOCKED


def test_specifiers_with_no_lock():
    ranged = {
        "pin": "1.2.3",
        "equal": "=v1.2.3",
        "caret": "^1.2.3",
        "partial": "1.2",
        "any": "",
        "new": "latest",
    }
    outside = {
        "a path": ["file:../x", "./x", "link:x", "portal:x", "x.tgz"],
        "a git": [
            "owner/repo#v1",
            "github:o/r",
            "git+ssh://git@git.example/r.git",
            "git@git.example:o/r.git",
        ],
        "a URL": ["https://files.example/x.tgz"],
        "a JSR": ["jsr:@a/b@1"],
        "a workspace": ["workspace:^"],
        "its catalog": ["catalog:none"],
        "it follows the tag": ["next"],
        "its version": ["{{ version }}"],
    }
    others = {f"p{hash(text)}": (text, why) for why, texts in outside.items() for text in texts}
    names = ranged | {key: text for key, (text, _) in others.items()} | {"//": "a comment", "--evil": "1.0.0"}
    [project] = read({"package.json": {"dependencies": names}}).projects
    assert currents(project) == dict.fromkeys(ranged) | {"pin": "1.2.3", "equal": "1.2.3"}
    assert all(reasons(project)[key].startswith(why) for key, (_, why) in others.items())
    assert reasons(project)["--evil"] == "not a valid package name"


def test_a_name_in_several_sections_is_one_dependency_and_peers_need_not_be_locked():
    manifest = {
        "peerDependencies": {"plugin": ">=1", "absent": "^1"},
        "devDependencies": {"plugin": "^2", "@acme/host": "^1"},
        "optionalDependencies": {"native": "^1"},
    }
    inventory = read({"package.json": manifest, "package-lock.json": NPM_3})
    assert [(one.name, one.current, one.range, one.dev) for one in inventory.projects[0].dependencies] == [
        ("@acme/host", "1.2.0", "^1", True),
        ("absent", None, "^1", False),
        ("native", None, "^1", False),
        ("plugin", "2.0.1", "^2", False),
    ]
    assert not inventory.notices


@pytest.mark.parametrize(
    ("lock", "settings"),
    [
        ("npm 3", {"overrides": {"plugin": {".": "~2.0.0"}, "leaf": "1"}}),
        ("pnpm 9", {"pnpm": {"overrides": {"plugin@<2": "~2.0.0", "leaf": "1", "plugin>x": "1"}}}),
        ("yarn 4", {"resolutions": {"plugin@npm:^1.0.0": "~2.0.0", "**/leaf": "1"}}),
        ("bun 1", {"resolutions": {"plugin": "~2.0.0", "leaf": "1"}}),
    ],
)
def test_an_override_outranks_the_declared_range(lock, settings):
    inventory = read(
        {"package.json": {"dependencies": {"plugin": "^1.0.0"}} | settings} | dict([LOCKS[lock]])
    )
    assert (currents(inventory.projects[0]), inventory.notices) == ({"plugin": "2.0.1"}, [])
    assert reasons(inventory.projects[0]) == {"leaf": "an override of an indirect dependency"}


def test_members_share_the_lock_and_the_runtime_and_others_do_not():
    user = {"dependencies": {"plugin": "^2", "sibling": "^1.0.0"}}
    nested = {"libs/deep/b/node_modules/plugin": {"version": "2.5.0"}}
    inventory = read({
        "package.json": {"workspaces": ["./{apps,tools}/*/", "libs/**", "!libs/old"],
                         "engines": {"node": ">=18"}},
        "package-lock.json": NPM_3 | {"packages": NPM_3["packages"] | nested},
        "tools/sibling/package.json": {"name": "sibling", "version": "1.1.0"},
        "apps/a/.nvmrc": "# ours\nlts/iron\n",
        **{f"{folder}/package.json": user for folder in ("apps/a", "apps/a/demo", "libs/deep/b", "libs/old")},
    })  # fmt: skip
    projects = {project.root: project for project in inventory.projects}
    assert {root: (currents(one), one.runtime) for root, one in projects.items() if one.dependencies} == {
        "apps/a": ({"plugin": "2.0.1"}, "20"),
        "apps/a/demo": ({"plugin": None, "sibling": None}, "20"),
        "libs/deep/b": ({"plugin": "2.5.0"}, ">=18"),
        "libs/old": ({"plugin": None, "sibling": None}, None),
    }
    assert projects["apps/a"].locked is projects[""].locked
    assert reasons(projects["apps/a"]) == {"sibling": "a workspace member"}


def test_a_member_that_the_shared_lock_leaves_out_uses_its_own():
    inventory = read({
        "pnpm-workspace.yaml": "packages: [app]", "pnpm-lock.yaml": "lockfileVersion: '9.0'",
        "app/package.json": MANIFEST, "app/pnpm-lock.yaml": PNPM_9,
    })  # fmt: skip
    assert currents(inventory.projects[0]) == LOCKED


def test_a_peer_of_a_nested_copy_is_no_cap():
    nested = {"node_modules/plugin/node_modules/@acme/host": {"version": "1.0.0"}}
    lock = NPM_3 | {"packages": NPM_3["packages"] | nested}
    [project] = read({"package.json": MANIFEST, "package-lock.json": lock}).projects
    assert [one.caps for one in project.locked if one.name == "plugin"] == [{}]


def test_of_two_locks_the_named_manager_s_counts():
    locks = {"package-lock.json": NPM_3, "yarn.lock": YARN_1}
    for named, lock in ({}, "yarn.lock"), ({"packageManager": "npm@10.0.0"}, "package-lock.json"):
        inventory = read({"package.json": MANIFEST | named} | locks)
        assert inventory.projects[0].lock == lock and f"{lock} is read" in inventory.notices[0]


@pytest.mark.parametrize(
    ("fields", "files", "runtime", "source"),
    [
        ({"engines": {"node": ">=18"}}, {".nvmrc": "22"}, ">=18", "engines.node in package.json"),
        ({"engines": {"node": "*"}}, {".nvmrc": "v22.1.0\n"}, "22.1.0", ".nvmrc"),
        ({"engines": ["node"]}, {".nvmrc": "lts/*", ".node-version": "20"}, "20", ".node-version"),
        ({}, {".tool-versions": "ruby 3.1\nnodejs 20.1.0\n"}, "20.1.0", ".tool-versions"),
        ({"volta": {"node": "18.2.0"}}, {}, "18.2.0", "volta.node in package.json"),
    ],
)
def test_runtime(fields, files, runtime, source):
    [project] = read({"package.json": fields} | files).projects
    assert (project.runtime, project.runtime_source) == (runtime, source)


def test_the_command_names_a_broken_lock_and_still_lists_the_rest(depbump, repo):
    repo.write(
        {
            "a/package.json": MANIFEST,
            "a/package-lock.json": "{",
            "b/package.json": MANIFEST,
            "b/bun.lock": BUN,
        }
    )
    done = depbump("deps", "--format", "json", status=2)
    listing = json.loads(done.stdout)
    assert "a/package-lock.json" in done.stderr
    assert {row["name"]: row["current"] for row in listing["dependencies"]} == LOCKED
    assert {row["reason"] for row in listing["skipped"]} == {"a/package-lock.json cannot be read"}
