"""Traffic that was recorded elsewhere: reading it, judging it, and recording more."""
