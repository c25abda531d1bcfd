"""The `forge` source: the files, release pages and commits of a repository on GitHub or GitLab."""
