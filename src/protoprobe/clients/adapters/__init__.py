"""One module for each client library, which uses it as its manual does.

Each has `read(case) -> Answer`, which lets the library's exceptions through, and `signals(error)`, which says
what the library means by one that it raises on purpose.
"""
