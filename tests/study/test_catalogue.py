from pathlib import Path

import pytest

from ibc_build.study.catalogue import LANGUAGES, catalogue, check_own_text, placeholders, shipped
from ibc_build.util.errors import InputError


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_each_translation_has_the_english_keys_and_placeholders(language):
    english, texts = shipped("en"), shipped(language)
    assert {key: placeholders(text) for key, text in texts.items()} == {
        key: placeholders(text) for key, text in english.items()
    }
    assert not [key for key, text in texts.items() if " " in text and text == english[key]]


def test_a_value_is_never_taken_for_a_placeholder():
    assert "is “{name}”" in catalogue()("bad_link", name="x", value="{name}")


def test_another_language_needs_every_text_or_a_choice():
    with pytest.raises(InputError, match="set language to one of en, es, fr, de"):
        catalogue("ar", {"start": "ابدأ"}).require_complete(Path("study.toml"))
    chosen, own = catalogue("ar", {"language": "French"}), catalogue("ar", shipped("en"))
    for say, expected in (chosen, ("fr", "ltr")), (own, ("ar", "rtl")):
        say.require_complete(Path("study.toml"))
        assert (say.language, say.direction) == expected


@pytest.mark.parametrize(
    ("own", "problem"),
    [
        ({"strat": "Go"}, "no text 'strat'"),
        ({"start": " "}, "start is empty"),
        ({"piece": "{numbr}"}, "cannot fill in {numbr}"),
        ({"language": "Elvish"}, "not a language"),
    ],
)
def test_a_studys_own_text_is_checked(own, problem):
    with pytest.raises(ValueError, match=problem):
        check_own_text(own)
