"""The `spawnsafe` command. Each subcommand is a module with `add_arguments` and `execute`."""
