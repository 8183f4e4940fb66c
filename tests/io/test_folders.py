import pytest

from ibc_build.io import folders


@pytest.mark.parametrize("can_swap", [True, False])
def test_a_folder_is_replaced_and_keeps_its_other_files(write, monkeypatch, can_swap):
    if not can_swap:
        monkeypatch.setattr(folders, "_exchange", lambda *both: False)
    folder = write("data/a", "old").parent
    write("data/b", "mine")
    with folders.replacing_folder(folder) as draft:
        (draft / "a").write_text("new")
        assert (folder / "a").read_text() == "old"
    assert [(folder / name).read_text() for name in "ab"] == ["new", "mine"]
    assert list(folder.parent.iterdir()) == [folder]


def test_a_kill_between_the_two_renames_loses_nothing(write, tmp_path):
    write(".data.previous/a", "old")
    write(".data.partial/a", "new")
    with pytest.raises(OSError, match="full"), folders.replacing_folder(tmp_path / "data"):
        raise OSError("full")
    assert (tmp_path / "data/a").read_text() == "old"
