"""Makes the edits that a plan proposes, for the tests of fixes."""

from depbump.apply.edits import edited
from depbump.records.findings import Edit


def with_edits(text, path, findings, *grades):
    """Return a file's text with the findings' `edits`, `likely_edits` or both made."""
    edits = [Edit(**edit) for one in findings for grade in grades for edit in one.get(grade, [])]
    return edited(text.encode(), [edit for edit in edits if edit.path == path]).decode()
