"""A user's own tools and requests, tried on a provider. Nothing here knows pytest."""
