"""The subcommands of `neonbook`: a module each, with `configure(parser)` and `run(args)`."""
