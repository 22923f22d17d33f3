"""A valid request that fails while the provider is otherwise up."""

from protoprobe.core.reading import Reading
from protoprobe.core.rule import Evidence, On, rule


@rule("error", breaks="The agent stops at a request that the contract allows.", on=On.SINGLED_OUT)
def valid_request_is_accepted(seen: Reading) -> Evidence | None:
    """A valid request that needs no optional feature is not refused."""
    return Evidence(seen.problem, "an answer") if seen.exchange.was_refused else None


@rule("error", breaks="Clients retry what can never work, and the cause stays hidden.", on=On.SINGLED_OUT)
def request_does_not_crash_the_server(seen: Reading) -> Evidence | None:
    """No request draws a 5xx or a dropped connection every time, while others work."""
    return (
        None if seen.exchange.was_refused else Evidence(seen.problem, "an answer, or a 4xx that says why not")
    )
