import pandas as pd

from ibc_build.tasks.partisan_words import partisan_words


def sentences(*rows):
    return pd.DataFrame(rows, columns=["text", "side", "author"])


def test_each_side_gets_the_content_words_that_point_to_it():
    table = sentences(*[("The wages are low", "left", ""), ("The taxes are low", "right", "")] * 3)
    assert partisan_words(table, ["left", "right"], ["the", "are"]) == ["wages", "taxes"]
    assert partisan_words(table, ["left", "right"], ["taxes"]) == ["wages"]


def test_a_word_of_few_authors_steers_no_path_however_often_they_use_it():
    table = sentences(
        *[("Wages matter", "left", f"l{number}") for number in range(40)],
        *[("Taxes matter", "right", f"r{number}") for number in range(40)],
        *[("Vellum matters", "right", f"r{number % 3}") for number in range(200)],
    )
    assert partisan_words(table, ["left", "right"], ["matter"]) == ["wages", "taxes"]
