"""Sending a request and keeping what came back, byte for byte."""
