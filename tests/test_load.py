import asyncio

import load

import ibc_build as ibc


def test_ten_kills_and_a_backup_under_200_workers_lose_and_double_nothing(study, tmp_path):
    large, before_backup = load.enlarged(study, tmp_path / "large", 7000), {}

    def back_up(acknowledged):
        before_backup.update(acknowledged)
        ibc.backup(large, tmp_path / "backup.zip")

    acknowledged = asyncio.run(
        load.work_through_kills(large, 200, kills=10, answers_between=1600, midway=back_up)
    )
    assert load.check_nothing_lost_or_doubled(large, acknowledged).counted_judgments > 200

    restored = ibc.Study(tmp_path / "restored")
    ibc.restore(restored, tmp_path / "backup.zip")
    _, stored, _ = load.aggregated(restored)
    assert sum(map(len, before_backup.values())) >= 6 * 1600
    assert {w: stored[w][: len(given)] for w, given in before_backup.items()} == before_backup
