"""What a probe is given, and how its outcome becomes a verdict. Nothing here knows pytest."""
