"""No answer is lost under load. With FULL_LOAD=1 it runs at full size, which takes minutes."""

import asyncio
import os

import load

import ibc_build as ibc

FULL = os.environ.get("FULL_LOAD")
TASKS, WORKERS, KILLS, ANSWERS_BETWEEN = (7000, 200, 10, 1600) if FULL else (1000, 40, 3, 1100)


def test_kills_and_a_backup_under_load_lose_and_double_nothing(study, tmp_path):
    large, before_backup = load.enlarged(study, tmp_path / "large", TASKS), {}

    def back_up(acknowledged):
        before_backup.update(acknowledged)
        ibc.backup(large, tmp_path / "backup.zip")

    acknowledged = asyncio.run(
        load.work_through_kills(large, WORKERS, KILLS, ANSWERS_BETWEEN, midway=back_up)
    )
    assert load.check_nothing_lost_or_doubled(large, acknowledged).counted_judgments > WORKERS

    restored = ibc.Study(tmp_path / "restored")
    ibc.restore(restored, tmp_path / "backup.zip")
    _, stored, _ = load.aggregated(restored)
    assert sum(map(len, before_backup.values())) >= (KILLS // 2 + 1) * ANSWERS_BETWEEN
    assert {w: stored[w][: len(given)] for w, given in before_backup.items()} == before_backup
