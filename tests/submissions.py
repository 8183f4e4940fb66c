"""Submissions that are written straight into the server's database, for tests of pay."""

from ibc_build.server.database import opened


def add_submission(study, worker, minutes, study_id="", began=1e9, **columns):
    """A finished one from Prolific, at 12 an hour, unless the columns say otherwise."""
    row = {
        "worker": worker, "prolific": True, "study": study_id, "session": f"s-{worker}",
        "consent": "v1", "stage": "finished", "began": began, "seen": began + 60 * minutes,
        "seconds": 60 * minutes, "hourly_rate": 12, "reward": 0, "screen_out_reward": 0,
    } | columns  # fmt: skip
    with opened(study.database) as database:
        database.execute("INSERT OR IGNORE INTO consents VALUES ('v1', 'I agree.')")
        database.execute("INSERT OR IGNORE INTO workers (id) VALUES (?)", [worker])
        names = ", ".join(row), ", :".join(row)
        database.execute("INSERT INTO submissions ({}) VALUES (:{})".format(*names), row)
