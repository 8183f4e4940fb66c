"""A stand-in on loopback for an OpenAI-compatible endpoint."""

import asyncio
import inspect
import json
from collections import Counter

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ibc_build.io import web
from ibc_build.study.scheme import accepted
from ibc_build.tasks.gold import read_key
from ibc_build.tasks.table import phrases_by_task, read_tasks

HANG = object()
"""In place of a reply: send nothing until the client gives up."""
USAGE = {"prompt_tokens": 300, "completion_tokens": 7}


def completion(content, model="", finish_reason="stop", logprobs=None, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    body = {"model": model, "choices": [choice | {"logprobs": logprobs}], "usage": USAGE}
    return JSONResponse(body)


def pieces(body):
    return [json.loads(each["content"]) for each in body["messages"] if each["role"] == "user"]


def last_text(body):
    return pieces(body)[-1]["text"]


def gold_answers(study):
    """The right answer to each gold phrase."""
    phrases = phrases_by_task(read_tasks(study.tasks))
    key = read_key(study.gold, study.settings.scheme.answers, phrases)
    return {phrases[r.task][r.step - 1]: accepted(r.correct)[0] for r in key.itertuples()}


class StandIn(web.Hosted):
    """`reply` takes a request's body, and gives an answer's name, a `Response` or `HANG`."""

    def __init__(self, reply, latency=0):
        self.reply, self.bodies, self.headers = reply, [], []
        self.in_flight, self.on_arrival = 0, Counter()

        async def respond(request):
            self.in_flight += 1
            self.on_arrival[self.in_flight] += 1
            try:
                body = await request.json()
                self.bodies.append(body)
                self.headers.append(dict(request.headers))
                await asyncio.sleep(latency)
                given = self.reply(body)
                given = await given if inspect.isawaitable(given) else given
                if given is HANG:
                    await request.receive()
                    return Response()
            except ClientDisconnect:
                return Response()
            finally:
                self.in_flight -= 1
            if isinstance(given, str):
                return completion(json.dumps({"answer": given}), body["model"])
            return given

        listener = web.listen("127.0.0.1", 0)
        site = Starlette(routes=[Route("/v1/chat/completions", respond, methods=["POST"])])
        super().__init__(site, listener, listener.close)
        self.url = f"{self.address}/v1"
