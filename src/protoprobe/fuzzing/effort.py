"""What the user chooses about a fuzzing run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    seed: int = 0
    budget: int = 500  # Requests, with shrinking, resending and health checks.
