import pytest
from support import set_setting

from ibc_build import InputError
from ibc_build.study.settings import read_settings


@pytest.mark.parametrize(
    ("section", "name", "value", "message"),
    [
        ("serve", "fee", "33", "For 33%, write 0.33"),
        ("serve", "fee", "1", "For 1%, write 0.01"),
        ("serve", "budget", "true", "valid number"),
        ("serve", "budget", '"20"', "valid number"),
        ("serve", "budget", "inf", "finite number"),
        ("serve", "batch", "true", "valid integer"),
        ("vote", "adaptive", "1", "valid boolean"),
        ("vote", "adaptive", '"no"', "valid boolean"),
        ("select", "language", '"xx-YY"', "language"),
        ("parser", "language", "false", "valid string"),
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_at_its_own_line(
    new_study, section, name, value, message
):
    set_setting(new_study, name, value, section)
    line = new_study.toml.read_text().splitlines().index(f"{name} = {value}") + 1
    with pytest.raises(InputError, match=f"line {line}: {section}.{name} = .*{message}"):
        _ = new_study.settings


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("[pay]\r\nfee = 0.2\r\n[serve]\r\nfee = 33\r\n", 4),
        ("[serve]\nfee = 0.2\n[pay]\nfee = 33", 4),
        ("pay.fee = 0.2\nserve = { fee = 33 }", 2),
        ('[serve]\nconsent = """\nfee = none\n"""\n"fee" = 33', 5),
        ('[workers]\n\ncountries = [\n"USA",\n7,\n]', 3),
        ("\nserve = 3", 2),
    ],
)
def test_the_line_is_found_however_the_file_is_written(write, text, line):
    with pytest.raises(InputError, match=f"line {line}: "):
        read_settings(write("study.toml", text))


def test_an_error_cites_its_own_sections_line(write):
    with pytest.raises(InputError, match=r"line 4: serve\.fee"):
        read_settings(write("study.toml", "[pay]\nfee = 0.2\n[serve]\nfee = -1\n"))
