"""`python -m benchmarks` runs them all. docs/benchmarks.md gives the method."""
