"""What a repo's code does with the packages that it loads."""
