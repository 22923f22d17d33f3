"""The vocabulary that every layer shares. Nothing here knows a wire field or pytest."""
