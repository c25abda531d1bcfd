"""The ecosystems. To add one, add its folder and its row."""

from depbump.api.plugins import Ecosystem

ECOSYSTEMS = (
    Ecosystem(
        "pypi",
        "python",
        "Python",
        "PyPI",
        r"\.(py|txt|in|toml|cfg)$|(^|/)Pipfile$",
        ">=3.10",
        steady_minors=False,
        one_copy=True,
    ),
    Ecosystem("npm", "javascript", "Node", "npm", r"(^|/)package\.json$", ">=20"),
    Ecosystem("cargo", "rust", "Rust", None, r"(^|/)Cargo\.toml$"),
    Ecosystem("golang", "go", "Go", "Go", r"(^|/)go\.(mod|work)$", one_copy=True, takes_lowest=True),
)
