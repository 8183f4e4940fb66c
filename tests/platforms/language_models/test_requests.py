import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ibc_build import InputError
from ibc_build.platforms.language_models.endpoint import Endpoint
from ibc_build.platforms.language_models.prompt import Item, Prompt
from ibc_build.platforms.language_models.replies import Token, probabilities
from ibc_build.study.scheme import Scheme

KEY = "secret-0123456789"
PROMPT = Prompt(Scheme(), 100)
SCALE = ["far-left", "far-right", "centre"]


@pytest.fixture
def environment(monkeypatch):
    for name in "OPENAI_API_KEY", "IBC_BUILD_API_KEY":
        monkeypatch.delenv(name, raising=False)
    return monkeypatch


@pytest.mark.parametrize(
    "url",
    [
        "",
        "localhost:8000",
        "http://[::1",
        "https://example.org:port/v1",
        f"https://me:{KEY}@example.org/v1",
        "https://example.org/v1?key=other",
        f"https://example.org/{KEY}/v1",
        "http://example.org/v1",
        "http://localhost.example.org/v1",
    ],
)
def test_an_unsafe_address_is_refused_and_not_repeated(environment, url):
    environment.setenv("IBC_BUILD_API_KEY", KEY)
    with pytest.raises(InputError) as caught:
        Endpoint.at(url)
    assert KEY not in str(caught.value)


def test_the_key_for_openai_goes_to_nobody_else(environment):
    environment.setenv("OPENAI_API_KEY", KEY)
    hosts = "api.openai.com", "[::1]:8000", "example.org", "api.openai.com.example.org"
    endpoints = [Endpoint.at(f"https://{host}/v1") for host in hosts]
    assert [each.key for each in endpoints] == [KEY, KEY, "", ""]
    assert KEY not in repr(endpoints)


@given(st.lists(st.sampled_from(['"}', "\\", "\n", "<|im_end|>", "[/INST]", "{{ x }}", "é "])))
def test_any_text_stays_one_string(parts):
    _, message = PROMPT.messages(Item("id", ["".join(parts), "later"]), [])
    assert json.loads(message["content"]) == {"piece": 1, "of": 2, "text": "".join(parts)}
    assert not any(each in message["content"] for each in ("<|", "[/INST]", "\n"))


def test_no_answer_is_made_up_for_a_step_that_had_none():
    messages = PROMPT.messages(Item("id", ["a", "a b", "a b c"]), ["", "liberal"])
    assert [each["role"] for each in messages] == ["system", "user", "assistant", "user"]
    assert json.loads(messages[1]["content"])["text"] == "a b"


def spelled(*steps):
    """Each step is a token, or the probabilities of several, of which the first is chosen."""
    rows = ({step: 1} if isinstance(step, str) else step for step in steps)
    options = ([Token(token=t, logprob=math.log(p)) for t, p in row.items()] for row in rows)
    return [each[0].model_copy(update={"top_logprobs": each}) for each in options]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([' "', {"far": 0.4, "The": 0.5, "cent": 0.1}, {"-l": 0.75, "-r": 0.25}], [0.6, 0.2, 0.2]),
        ([{' "c': 0.5, ' "centre"}': 0.25, ' "far-l': 0.25}], [0.25, 0, 0.75]),
        ([' "', {"centre": 0.6, "far": 0.4}], None),
        ([' "', "far"], None),
        ([' "', {"cent": 0.01, "The": 0.3, "It": 0.02}], None),
        ([' "', {"cent": 0.9, "The": 0.001}], [0, 0, 1]),
    ],
)
def test_probabilities(steps, expected):
    found = probabilities(spelled('{"', "answer", '":', *steps), SCALE)
    assert found == (expected and pytest.approx(dict(zip(SCALE, expected, strict=True))))


def test_there_are_no_probabilities_without_alternatives():
    assert probabilities([], SCALE) is None
    assert probabilities([Token(token='{"answer": "centre"}', logprob=-1)], SCALE) is None
