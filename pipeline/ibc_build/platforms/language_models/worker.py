"""A model at work: many requests in flight, each retried if it fails and stored when it returns."""

import asyncio
import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

import openai
from pydantic import ValidationError

from ibc_build.platforms.language_models.budget import Budget, CapReachedError, Tokens
from ibc_build.platforms.language_models.endpoint import KEY_VARIABLE, Endpoint, retry_after
from ibc_build.platforms.language_models.prompt import Item, Messages, Prompt
from ibc_build.platforms.language_models.replies import Completion, Outcome, Reply
from ibc_build.platforms.language_models.store import Run
from ibc_build.util.errors import InputError
from ibc_build.util.progress import track

FIRST_WAIT = 0.5
"""Seconds before a second try. The wait doubles with each try, up to 64 times this."""
LONGEST_WAIT = 600
TRIES = 5
TRIES_WHEN_BUSY = 12
FAILURES_IN_A_ROW = 8
"""When this many requests have used up their tries, with no reply between them, the run ends."""
_BUSY = (429, 503)
_OPTIONAL = {"logprobs": ("logprobs", "top_logprobs"), "temperature": ("temperature",)}
"""Settings that some models reject, by the word in their error."""


class _RequestError(Exception):
    def __init__(self, problem: str, tries: int = TRIES, wait: float = 0):
        super().__init__(problem)
        self.tries, self.wait = tries, wait


class ModelWorker:
    """Asks one model. Its counts are of this run alone."""

    def __init__(
        self,
        endpoint: Endpoint,
        prompt: Prompt,
        run: Run,
        budget: Budget,
        concurrency: int,
        timeout: float,
    ):
        self._endpoint, self._prompt, self._run, self._budget = endpoint, prompt, run, budget
        self._concurrency, self._timeout = concurrency, timeout
        self._settings = dict(prompt.settings)
        self._served_as: str | None = None
        self._failures_in_a_row = 0
        self._fatal: InputError | None = None
        self.outcomes: Counter[Outcome] = Counter()
        self.tokens = Tokens(0, 0)
        self.errors = 0
        self.last_error = ""
        self.capped = False

    async def judge(self, question: str, items: Sequence[Item], description: str) -> None:
        """Ask every step of the items that has no stored reply."""
        given = self._run.answers(question)
        waiting = [item for item in items if len(given[item.id]) < len(item.phrases)]

        async def work(queue: Iterator[Item]) -> None:
            for item in queue:
                answers = given[item.id]
                while len(answers) < len(item.phrases):
                    reply = await self._ask(client, self._prompt.messages(item, answers))
                    if reply is None:
                        break
                    answers.append(reply.answer)
                    self._run.add(question, item.id, len(answers), reply)
                    self.outcomes[reply.outcome] += 1
                if self._is_stopping:
                    return

        queue = track(waiting, description)
        try:
            async with self._endpoint.client() as client, asyncio.TaskGroup() as group:
                for _ in range(self._concurrency):
                    group.create_task(work(queue))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        if self._fatal:
            raise self._fatal

    @property
    def _is_stopping(self) -> bool:
        """If so nothing more is sent, but the replies on their way are paid for, and awaited."""
        return self.capped or self._fatal is not None

    async def _ask(self, client: openai.AsyncOpenAI, messages: Messages) -> Reply | None:
        """The reply, or None if there is none to be had in this run."""
        most = Tokens.at_most(messages, self._prompt.reply_tokens)
        for tries in count(1):
            try:
                async with self._budget.holding(most):
                    if self._is_stopping:
                        break
                    reply = await self._send(client, messages, most)
                self._failures_in_a_row = 0
                return reply
            except CapReachedError:
                self.capped = True
                break
            except InputError as error:
                self._fatal = self._fatal or error
                break
            except _RequestError as error:
                self.errors += 1
                self.last_error = self._endpoint.redacted(str(error))
                if tries >= error.tries:
                    self._give_up()
                    break
                backoff = FIRST_WAIT * min(2 ** (tries - 1), 64) * random.uniform(0.75, 1.25)
                await asyncio.sleep(max(error.wait, backoff))
        return None

    def _give_up(self) -> None:
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            problem = f"requests keep failing: {self.last_error.rstrip('.')}."
            self._fatal = self._fatal or self._stop(f"{problem} Check --endpoint and the server.")

    async def _send(self, client: openai.AsyncOpenAI, messages: Messages, most: Tokens) -> Reply:
        settings = self._settings
        body = {"model": self._run.model, "messages": messages, **settings}
        try:
            # A client's own timeout starts again with each byte, so it misses a trickle.
            async with asyncio.timeout(self._timeout):
                response = await client.post("/chat/completions", body=body, cast_to=bytes)
            completion = Completion.model_validate_json(response)
        except openai.APIStatusError as error:
            if error.code in ("content_filter", "content_policy_violation", "invalid_prompt"):
                return Reply(Outcome.REFUSED)
            if error.status_code in (400, 422) and self._drop_rejected(error.message, settings):
                return await self._send(client, messages, most)
            raise self._explained(error) from None
        except openai.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if cause == "ConnectError":
                tries = 2 if self._served_as is None else TRIES
                raise _RequestError(f"cannot connect ({error.__cause__})", tries) from None
            self._charge(most)  # The endpoint may have done the work, and billed it.
            raise _RequestError(f"the connection broke ({cause})") from None
        except TimeoutError:
            self._charge(most)
            raise _RequestError(f"no reply came within --timeout {self._timeout:g}") from None
        except ValidationError:
            self._charge(most)
            raise _RequestError("the response is not a chat completion") from None
        used = completion.usage
        self._charge(
            Tokens(used.prompt_tokens, used.completion_tokens)
            if used and used.prompt_tokens
            else most
        )
        self._check_model(completion)
        return completion.reply(self._prompt.scheme.answers)

    def _drop_rejected(self, message: str, sent: dict[str, object]) -> bool:
        """Do without the optional settings that an error names. Returns whether any was sent."""
        names = {name for word in _OPTIONAL if word in message.lower() for name in _OPTIONAL[word]}
        self._settings = {name: each for name, each in self._settings.items() if name not in names}
        self._run.note(settings=json.dumps(self._settings))
        return not names.isdisjoint(sent)

    def _explained(self, error: openai.APIStatusError) -> Exception:
        status, wait = error.status_code, retry_after(error.response.headers)
        said = f"status {status}, {self._endpoint.redacted(error.response.text)}".rstrip(", ")
        if status in (401, 403):  # The text is left out, since it may quote part of the key.
            remedy = f"Put its key in the environment variable {KEY_VARIABLE}."
            return self._stop(f"access was denied (status {status}). {remedy}")
        if status == 402 or error.code == "insufficient_quota":
            return self._stop("the account has no credit left.")
        if status in (404, 405) or status < 400:
            return self._stop(f"{said}. Check --model, and --endpoint, which often ends in /v1.")
        if wait > LONGEST_WAIT:
            return self._stop(f"this asks for a wait of {wait:,.0f} seconds. Try again then.")
        is_transient = status >= 500 or status in (408, 409)
        tries = TRIES_WHEN_BUSY if status in _BUSY else TRIES if is_transient else 1
        return _RequestError(said, tries, wait)

    def _check_model(self, completion: Completion) -> None:
        if completion.ran_out and not self._run.has_answered:
            raise self._stop(
                "the model used all its --reply-tokens before it answered, as one that reasons "
                "does. Allow more, or lower its --reasoning-effort."
            )
        served_as = self._endpoint.redacted(completion.model or "")
        if self._served_as is None:
            # Some servers take any name, which would turn one model into several workers.
            if served_as and (known := self._run.other_name(served_as)):
                raise self._stop(f"this is {served_as!r} again. Ask for it as --model {known}.")
            self._served_as = served_as
            self._run.note(served_as=served_as)

    def _charge(self, tokens: Tokens) -> None:
        cost = self._budget.prices.of(tokens)
        self._budget.left -= cost
        self.tokens = Tokens(self.tokens.input + tokens.input, self.tokens.output + tokens.output)
        self._run.charge(tokens, cost)

    def _stop(self, problem: str) -> InputError:
        return InputError(f"{problem} Any answers so far are kept.", self._endpoint.url)
