"""From declared dependencies to the versions that they should move to."""
