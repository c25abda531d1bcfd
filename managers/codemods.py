"""Migration tools, each with the page that describes it. Those that depbump runs are pinned to a version.

A tool that asks questions, adds files or changes dependencies has no suffixes: a plan only names it.
"""

from depbump.api.codemods import Codemod

CODEMODS = (
    Codemod(
        "pypi",
        "django",
        None,
        "uvx django-upgrade@1.33.0 --exit-zero-even-if-changed --target-version {minor}",
        "https://github.com/adamchainz/django-upgrade",
        (".py",),
    ),
    Codemod(
        "pypi",
        "numpy",
        2,
        "uvx ruff@0.17.8 check --isolated --no-cache --select NPY201 --fix-only",
        "https://numpy.org/devdocs/numpy_2_0_migration_guide.html",
        (".py", ".ipynb"),
    ),
    Codemod(
        "pypi",
        "pydantic",
        2,
        "uvx bump-pydantic@0.8.0 .",
        "https://github.com/pydantic/bump-pydantic",
        (".py",),
    ),
    Codemod(
        "npm",
        "@types/react",
        19,
        "npx --yes types-react-codemod@3.5.3 preset-19 --yes",
        "https://github.com/eps1lon/types-react-codemod",
        (".ts", ".tsx"),
    ),
    Codemod(
        "npm",
        "eslint",
        9,
        "npx @eslint/migrate-config .eslintrc.json",
        "https://eslint.org/blog/2024/05/eslint-configuration-migrator",
    ),
    Codemod(
        "npm",
        "next",
        None,
        "npx @next/codemod upgrade {version}",
        "https://nextjs.org/docs/app/guides/upgrading/codemods",
    ),
    Codemod(
        "npm",
        "react",
        19,
        "npx codemod react-19-migration-recipe",
        "https://github.com/codemod/react-codemod",
    ),
    Codemod(
        "npm", "tailwindcss", 4, "npx @tailwindcss/upgrade", "https://tailwindcss.com/docs/upgrade-guide"
    ),
)
