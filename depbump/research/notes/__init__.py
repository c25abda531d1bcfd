"""Turns release notes, in any format, into releases and entries. Nothing here uses the network."""
