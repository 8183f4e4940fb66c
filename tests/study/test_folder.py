import pytest
from support import set_setting

from ibc_build import InputError
from ibc_build.io.files import replacing
from ibc_build.study.settings import Settings


@pytest.mark.parametrize("sides", [("liberal", "conservative"), ("gauche", "modéré")])
def test_the_written_settings_read_back(new_study, sides):
    settings = Settings().with_sides(sides)
    new_study.create(settings)
    read, wrapped = new_study.settings, {"scheme": {"instructions"}, "serve": {"consent"}}
    assert read.model_dump(exclude=wrapped) == settings.model_dump(exclude=wrapped)
    assert read.scheme.instructions.split() == settings.scheme.instructions.split()
    assert read.serve.consent.split() == settings.serve.consent.split()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("gold_accuracy", "75", r"line \d+: workers.gold_accuracy = 75: .*less than or equal to 1"),
        ("countries", '"USA"', "workers.countries = 'USA'"),
        ("sides", '["left", "neutral"]', "other than unsure and neutral"),
        ("sides", '["1", "2"]', "starts with a letter"),
        ("quiz_pass", "9", "more than quiz_size"),
        ("fee", "0.2\nfees = 1", "no setting serve.fees"),
        ("fee", "20%", "not valid TOML"),
        ("format", "99", "Upgrade ibc-build"),
    ],
)
def test_a_bad_setting_is_named(new_study, name, value, message):
    set_setting(new_study, name, value)
    with pytest.raises(InputError, match=f"study.toml.*{message}"):
        _ = new_study.settings


def test_a_failed_write_leaves_the_old_file(write):
    path = write("a.txt", "old")

    def fail_midway():
        with replacing(path) as partial:
            partial.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
