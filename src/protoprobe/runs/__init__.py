"""Runs as they are stored. Reports and the gate read nothing else."""
