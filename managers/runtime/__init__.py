"""Python and Node themselves, as dependencies of the repo."""
