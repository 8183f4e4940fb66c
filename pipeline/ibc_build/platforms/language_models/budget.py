"""What requests cost, and the cap on what a study spends on them."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from ibc_build.platforms.language_models.prompt import Messages

_TOKENS_PER_MESSAGE = 8
_SCHEMA_TOKENS = 100
"""Some endpoints add the answer's schema to the prompt."""
_BYTES_PER_TOKEN = 4
_ANSWER_TOKENS = 10


class Tokens(NamedTuple):
    input: int
    output: int

    @classmethod
    def likely(cls, requests: Iterable[Messages]) -> Tokens:
        sizes = [_size(messages, _BYTES_PER_TOKEN) for messages in requests]
        return cls(sum(sizes), _ANSWER_TOKENS * len(sizes))

    @classmethod
    def at_most(cls, messages: Messages, reply_tokens: int) -> Tokens:
        """No token is shorter than a byte."""
        return cls(_size(messages, 1) + _SCHEMA_TOKENS, reply_tokens)


def _size(messages: Messages, bytes_per_token: int) -> int:
    text = sum(len(each["content"].encode()) for each in messages)
    return text // bytes_per_token + _TOKENS_PER_MESSAGE * len(messages)


class Prices(NamedTuple):
    """For a million tokens."""

    input: float
    output: float

    def of(self, tokens: Tokens) -> float:
        return (self.input * tokens.input + self.output * tokens.output) / 1e6


class CapReachedError(Exception):
    pass


@dataclass
class Budget:
    prices: Prices
    left: float
    _held: list[float] = field(default_factory=list)
    _released: asyncio.Condition = field(default_factory=asyncio.Condition)

    @asynccontextmanager
    async def holding(self, most: Tokens) -> AsyncIterator[None]:
        """Set aside the most that a request can cost, so that those in flight stay within the cap.

        If too little is left, this waits for the others, which mostly cost less than they hold.
        """
        cost = self.prices.of(most)

        def fits() -> bool:
            return not cost or sum(self._held) + cost <= self.left

        async with self._released:
            await self._released.wait_for(lambda: fits() or not self._held)
            if not fits():
                raise CapReachedError
            self._held.append(cost)
        try:
            yield
        finally:
            async with self._released:
                self._held.remove(cost)
                self._released.notify_all()
