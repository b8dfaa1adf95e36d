//! What the other subcommands do.
