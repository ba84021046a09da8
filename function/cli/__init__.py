"""The `function-ytt` command: one module for each subcommand."""
