"""A simulated provider. It answers from the request alone, and never knows which probe is asking."""
