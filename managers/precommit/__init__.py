"""pre-commit: the repositories of hooks, and the packages that the config adds to a hook."""
