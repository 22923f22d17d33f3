"""Each module here is a pytest plugin with its own options. All load at start-up, so they import late."""
