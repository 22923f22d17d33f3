import signal

from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=100, deadline=None, database=None)
settings.register_profile("long", max_examples=20_000, deadline=None)
settings.load_profile("quick")

# A shell's background jobs ignore Ctrl-C and hand that on, and the tests that interrupt a run would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)
