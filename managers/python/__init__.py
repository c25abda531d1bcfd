"""Python: pip, pip-tools, uv, Poetry, PDM, Pipenv and setuptools, over any simple index."""
