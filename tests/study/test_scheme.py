import pytest
from support import configure, read_csv

import ibc_build as ibc
from ibc_build.study.catalogue import LANGUAGES, shipped
from ibc_build.study.choices import Template
from ibc_build.study.scheme import Scheme, assumed, codebook_for
from ibc_build.study.settings import read_settings
from ibc_build.tasks.gold import right_answers
from ibc_build.tasks.gold_page import with_neighbours


@pytest.fixture
def scale(new_study):
    ibc.init(new_study, template="scale")
    return new_study.settings.scheme


def test_a_scale_has_a_midpoint_with_a_value_and_an_answer_off_it(scale):
    assert scale.no_side == ("centre", "not-economic")
    assert list(scale.values.values()) == [-2, -1, 0, 1, 2]
    assert (scale.unsure, scale.labels, scale.chart_order) == (None, scale.answers, scale.answers)
    assert [each for each in scale.answers if scale.opposed("left", each)] == [
        "right",
        "very-right",
    ]
    assert Scheme.model_validate_json(scale.model_dump_json()) == scale
    assert with_neighbours("left", scale) == "very-left,left,centre"
    assert with_neighbours("not-economic", scale) == "not-economic"


def test_labels_from_elsewhere_get_the_first_codebook_that_has_them(scale):
    assert codebook_for(["left", "centre"], None, Scheme(), scale) == scale
    assert codebook_for(["1", "0", "neutral"], scale).positions == ("0", "1")
    even = assumed([], {"1": 1, "2": 2, "3": 3, "4": 4})
    assert (even.opposed("2", "3"), even.opposed("1", "2")) == (True, False)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ("", "without sides must list"),
        ('{name="a"}', "at least two"),
        ('{name="a"}, {name="a"}', "two answers are named 'a'"),
        ('{name="a"}, {name="b|c"}', "one word"),
        ('{name="a"}, {name="b", wording="A"}', "same wording"),
        ('{name="a"}, {name="b", means="none"}', "'no side'"),
        ('{name="a", value=1}, {name="b"}', "'b' needs a value"),
        ('{name="a", value=1}, {name="b", value=1}', "all different"),
        ('{name="a", value=1}, {name="b", value=3}, {name="c", value=2}', "in order of value"),
        (", ".join(f'{{name="a{n}"}}' for n in range(13)), "the most is 12"),
    ],
)
def test_a_codebook_that_cannot_be_asked_is_refused(write, answers, message):
    with pytest.raises(ibc.InputError, match=message):
        read_settings(write("study.toml", f"[scheme]\nsides = []\nanswers = [{answers}]"))


@pytest.mark.parametrize(
    ("cell", "message"),
    [("left..middle", "'middle' is not"), ("very-left..not-economic", "tests nobody"), ("", "''")],
)
def test_a_bad_range_of_gold_is_refused(scale, cell, message):
    with pytest.raises(ibc.InputError, match=message):
        right_answers(cell, scale.answers)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("template", Template)
def test_a_template_is_in_its_language_and_has_gold_only_if_that_fits(
    new_study, template, language
):
    ibc.init(new_study, template=template, language=language)
    settings = new_study.settings
    assert settings.serve.consent.split() == shipped(language)["consent"].split()
    assert settings.scheme.question.startswith("Wh") == (language == "en")
    assert len(read_csv(new_study.gold)) == 60 * ((template, language) == ("paper", "en"))


def test_default_text_follows_the_language_and_the_tasks_but_ones_own_stays(new_study):
    configure(new_study, "scheme", question='"¿Y bien?"')
    configure(new_study, "select", language='"es"')
    configure(new_study, "tasks", path='"sentence"')
    scheme, spanish = new_study.settings.scheme, shipped("es")
    assert (scheme.question, scheme.instructions) == ("¿Y bien?", spanish["sentence_instructions"])
    assert scheme.shown("unsure") == spanish["answer_unsure"]
