"""Reads the tags and files of a git repository over HTTP, with no git program and no forge's API."""
