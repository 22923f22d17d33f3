"""Built-in provider presets, one TOML file each."""
