class UsageError(Exception):
    """Bad input from the user. The message names the cause and is shown as it is."""


class Inexpressible(Exception):
    """The dialect has no way to say what the request asks."""
