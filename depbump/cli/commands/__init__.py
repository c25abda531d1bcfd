"""One module a command, each with `configure(parser)` and `run(arguments)`, which gives the exit status."""
