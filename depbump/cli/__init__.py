"""The command line: arguments, commands, printing and exit status."""
