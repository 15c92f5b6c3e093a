"""The `rampgap` command: one module a subcommand, each defining `command`."""
