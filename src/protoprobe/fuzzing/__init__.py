"""Live fuzzing: generated requests, judged by the usual rules, with each failure shrunk to its cause."""
