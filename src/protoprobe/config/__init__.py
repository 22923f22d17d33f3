"""Providers as data, and how a SPEC picks one."""
