"""One file for each subcommand. It defines a function of its own name, whose docstring is the help."""
