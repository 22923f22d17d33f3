"""Whether a run is acceptable, given a baseline and a team's policy. It reads only stored runs."""
