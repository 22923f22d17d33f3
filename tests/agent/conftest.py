from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pytest

from protoprobe import Finish, Reply, connect
from protoprobe.core.behaviour import Behaviour, Kind, Refusal, Stage
from protoprobe.reference.engine import validate
from protoprobe.reference.server import ReferenceServer
from protoprobe.reference.service import respond


@pytest.fixture
def scripted():
    """A client whose server gives these replies in turn, and refuses a history that a real one would.

    The client's `requests` are those that the server has read.
    """

    def start(*script, dialect="openai-chat"):
        replies, requests = iter(script), []

        def play(request, serve):
            requests.append(request)
            validate(request)
            for call in (call for message in request.messages for call in getattr(message, "calls", ())):
                if call.arguments is None or not call.name.isidentifier():
                    raise Refusal("the history holds a broken call")
            reply = next(replies)
            if isinstance(reply, Refusal):
                raise reply
            reply = Reply(reply) if isinstance(reply, str) else reply
            return replace(reply, finish=reply.finish or (Finish.CALLS if reply.tool_calls else Finish.STOP))

        behaviour = Behaviour("scripted", Kind.MODEL, "", Stage.SERVER, play, None, None)
        server = resources.enter_context(ReferenceServer(partial(respond, behaviours=[behaviour])))
        client = resources.enter_context(connect(server.base_url(dialect), model="m", dialect=dialect))
        client.requests = requests
        return client

    with ExitStack() as resources:
        yield start
