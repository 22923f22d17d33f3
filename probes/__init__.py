"""The built-in suite, one file per area."""
