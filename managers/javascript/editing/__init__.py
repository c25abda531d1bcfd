"""Carries out moves with npm, pnpm, Yarn or Bun."""

from depbump.system.files import Files

from .moves import JavaScriptEditor


def editor(files: Files) -> JavaScriptEditor:
    return JavaScriptEditor(files)
