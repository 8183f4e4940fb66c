import pytest

from ibc_build import InputError
from ibc_build.study.languages import language_code


@pytest.mark.parametrize("given", ["de-AT", "DE", "deu", "ger", " de_CH ", "German"])
def test_german_in_any_spelling(given):
    assert language_code(given) == "de"


@pytest.mark.parametrize("given", ["xx", "", "englsh"])
def test_an_unknown_language_is_refused(given):
    with pytest.raises(InputError, match="is not a language"):
        language_code(given)
