"""`apply` and `verify`. Tools and checks only ever run in a copy; the repo gets finished files."""
