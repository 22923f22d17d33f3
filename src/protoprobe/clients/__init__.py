"""Feeding recorded responses to real client libraries. Only a worker process imports those libraries."""
