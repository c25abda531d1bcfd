"""The ecosystems. To add one, add its folder and its row."""

from depbump.api.plugins import REGISTRY_HOST, Ecosystem

_JAVASCRIPT = ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro"
ECOSYSTEMS = (
    Ecosystem(
        "pypi",
        "python",
        r"\.(py|txt|in|toml|cfg)$|(^|/)Pipfile$",
        runtime="Python",
        osv_name="PyPI",
        usual_runtime=">=3.10",
        suffixes=".py .pyi .pyw .pyx .pxd",
        steady_minors=False,
        loads_undeclared=True,
        one_copy=True,
        moves_indirect=True,
    ),
    Ecosystem(
        "npm",
        "javascript",
        r"(^|/)package\.json$",
        "Node",
        osv_name="npm",
        usual_runtime=">=20",
        suffixes=_JAVASCRIPT,
        has_peers=True,
        loads_undeclared=True,
        moves_indirect=True,
    ),
    Ecosystem(
        "cargo",
        "rust",
        r"(^|/)Cargo\.toml$",
        "Rust",
        osv_name=REGISTRY_HOST,
        suffixes=".rs",
        moves_indirect=True,
    ),
    Ecosystem(
        "golang",
        "go",
        r"(^|/)go\.(mod|work)$",
        "Go",
        osv_name="Go",
        suffixes=".go",
        one_copy=True,
        takes_lowest=True,
        moves_indirect=True,
    ),
    Ecosystem("github-actions", "actions", r"(^|/)(\.github/workflows/[^/]+|action)\.ya?ml$"),
    Ecosystem(
        "docker",
        "docker",
        r"(^|/)(([^/]*[._-])?(Docker|Container)file([._-][^/]*)?"
        r"|((docker-)?compose([._-][^/]*)?|\.github/workflows/[^/]+|action)\.ya?ml)$",
    ),
    Ecosystem("pre-commit", "precommit", r"(^|/)\.pre-commit-config\.ya?ml$"),
    Ecosystem(
        "jsr", "javascript.deno", r"(^|/)deno\.(jsonc?|lock)$", suffixes=_JAVASCRIPT, moves_indirect=True
    ),
    Ecosystem(
        "runtime",
        "runtime",
        r"\.(txt|in|toml|cfg|ini|ya?ml)$|(^|/)((setup|noxfile)\.py|Pipfile|(package|pyrightconfig)\.json|\.?pylintrc"
        r"|\.(python-version(-default)?|node-version|nvmrc|tool-versions)|[^/]*(Docker|Container)file[^/]*)$",
        is_interpreter=True,
    ),
)
