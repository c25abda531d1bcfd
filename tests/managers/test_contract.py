import inspect
from pathlib import Path

import pytest

from depbump import managers
from depbump.api import analysis, editing, plugins, reading
from depbump.api.context import Context
from depbump.api.settings import Settings
from depbump.system.repo import Repo


def test_the_table_lists_every_folder():
    folders = {path.parent.name for path in Path(managers.__path__[0]).glob("*/__init__.py")}
    assert folders - {"analysis", "common"} == {row.folder.partition(".")[0] for row in plugins.ecosystems()}


@pytest.mark.parametrize("ecosystem", plugins.ecosystems(), ids=lambda ecosystem: ecosystem.name)
def test_each_part_keeps_its_protocol(ecosystem, repo, env, monkeypatch):
    monkeypatch.setattr("os.environ", env)
    files = Repo(repo.path)
    context = Context(Settings(cache_dir=env["DEPBUMP_CACHE_DIR"], offline=True), files)
    parts = {
        reading.Versions: ecosystem.versions,
        reading.Registry: ecosystem.registry(context, None),
        analysis.Analyzer: ecosystem.analyzer(files, context),
        editing.Editor: ecosystem.editor(files),
    }
    assert list(ecosystem.read(files, [])) == []
    for protocol, part in parts.items():
        for name, method in vars(protocol).items():
            if not name.startswith("_"):
                arguments = list(inspect.signature(method).parameters)[1:]
                inspect.signature(getattr(part, name)).bind(*arguments)
