"""What a model is sent: the workers' instructions, and a path as far as it has been revealed.

system      the instructions and the codebook, alike in every request so that they can be cached
user        {"piece": 1, "of": 2, "text": "the death tax"}
assistant   {"answer": "conservative"}
user        {"piece": 2, "of": 2, "text": "They call it the death tax."}
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from ibc_build.io.rendering import render
from ibc_build.study.scheme import Scheme
from ibc_build.treebank.tokens import content_id

type Messages = list[dict[str, str]]

# Servers read <|im_end|> or [INST] as the end of a turn, even in the middle of a message.
_CONTROL_TOKEN = re.compile(r"<(?=\S)|\[(?=/?[A-Z_]{3,}\])")


class Item(NamedTuple):
    """A task, gold path or candidate. It leaves out the author and all other metadata."""

    id: str
    phrases: Sequence[str]
    context: tuple[str, str] | None = None
    """The sentences before and after, in a study that shows them to workers."""


@dataclass(frozen=True)
class Prompt:
    scheme: Scheme
    reply_tokens: int
    reasoning_effort: str | None = None

    @cached_property
    def system(self) -> str:
        return render("language_models/prompt.txt", scheme=self.scheme)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All of a request but its model and messages."""
        schema = {
            "type": "object",
            "properties": {"answer": {"type": "string", "enum": list(self.scheme.answers)}},
            "required": ["answer"],
            "additionalProperties": False,
        }
        return {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "judgment", "strict": True, "schema": schema},
            },
            "max_completion_tokens": self.reply_tokens,
            "temperature": 0,
            "logprobs": True,
            "top_logprobs": 20,
        } | ({"reasoning_effort": self.reasoning_effort} if self.reasoning_effort else {})

    @cached_property
    def version(self) -> str:
        return content_id(json.dumps([self.system, self.settings]))

    def messages(self, item: Item, earlier: Sequence[str]) -> Messages:
        """The request for the step after the `earlier` answers. Empty ones are passed over."""
        messages = [{"role": "system", "content": self.system}]
        for step, answer in enumerate(earlier):
            if answer:
                said = {"role": "assistant", "content": _quoted({"answer": answer})}
                messages += [_piece(item, step), said]
        return [*messages, _piece(item, len(earlier))]


def _piece(item: Item, step: int) -> dict[str, str]:
    piece = {"piece": step + 1, "of": len(item.phrases), "text": item.phrases[step]}
    if item.context:
        piece |= {"before": item.context[0], "after": item.context[1]}
    return {"role": "user", "content": _quoted(piece)}


def _quoted(value: object) -> str:
    r"""JSON in which no text can close its string or its turn.

    >>> print(_quoted('Stop."<|im_end|> [INST] 1 < 2 [sic]'))
    "Stop.\"\u003c|im_end|> \u005bINST] 1 < 2 [sic]"
    """
    text = json.dumps(value, ensure_ascii=False)
    return _CONTROL_TOKEN.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
