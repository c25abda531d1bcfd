"""What the repo's code uses of a module, and where it runs one as a tool."""
