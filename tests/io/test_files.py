import pytest
from support import mode

from ibc_build.io.files import replacing, write_text


@pytest.mark.parametrize(
    ("before", "private", "after"),
    [(0o664, False, 0o664), (0o640, True, 0o640), (0o644, True, 0o600)],
)
def test_rewriting_follows_a_link_and_keeps_a_safe_mode(write, tmp_path, before, private, after):
    target, link = write("elsewhere/target", "old"), tmp_path / "link"
    target.chmod(before)
    link.symlink_to(target)
    with replacing(link, private=private) as partial:
        assert mode(partial) == 0o600
        partial.write_text("new")
    assert (link.is_symlink(), target.read_text(), mode(target)) == (True, "new", after)


def test_text_is_written_through_a_link_and_keeps_its_mode(write, tmp_path):
    target, link = write("elsewhere/target", "old"), tmp_path / "link"
    target.chmod(0o640)
    write_text(target, "new")
    assert mode(target) == 0o640
    link.symlink_to(target)
    write_text(link, "newer")
    assert (link.is_symlink(), target.read_text()) == (True, "newer")
