"""What the repo's code uses of a crate."""
