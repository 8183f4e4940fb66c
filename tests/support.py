"""Small made-up inputs, and ways to look at outputs."""

import io
import re
from itertools import count, product
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd

from ibc_build.io.files import write_text

ROOT = Path(__file__).parent.parent

_TOPICS = {
    "liberal": ["corporate greed", "cruel evictions", "toxic pollution"],
    "conservative": ["death taxes", "illegal crossings", "wasteful bureaucracy"],
}
_VICTIMS = ["farmers", "teachers", "nurses", "families", "veterans", "students"]
_PLACES = ["Ohio", "Texas", "Maine", "Utah", "Iowa", "Idaho"]


def made_up_corpus():
    """108 sentences a side, by six authors each. The topic gives the side away."""
    rows = [
        (f"We know that {topic} will destroy the {victims} of {place}.", side, f"{side}-{place}")
        for side, topics in _TOPICS.items()
        for topic, victims, place in product(topics, _VICTIMS, _PLACES)
    ]
    return pd.DataFrame(rows, columns=["text", "side", "author"])


def random_corpus(size, seed=0):
    """Short documents in few words, so that sentences repeat and some bigrams stick."""
    rng, words = Random(seed), ["the", "cruel", "tax", "wage", "farm-bill", "oil", "road", "bank"]

    def document():
        sentences = (" ".join(rng.choices(words, k=rng.randint(3, 6))) for _ in range(3))
        return " ".join(f"{rng.choice([str.title, str.capitalize])(each)}." for each in sentences)

    rows = [(document(), rng.choice(list(_TOPICS)), rng.choice("abc")) for _ in range(size)]
    return pd.DataFrame(rows, columns=["text", "side", "author"])


def workbook(*sheets):
    """The bytes of an .xlsx file with these rows in each sheet."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def read_csv(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def set_setting(study, name, value, section=None):
    """Change the first such setting from `section` on, in one step, as an editor would."""
    study.create()
    before, heading, after = study.toml.read_text().partition(f"[{section}]\n" if section else "\n")
    after, changed = re.subn(rf"(?m)^{name} = .*", lambda _: f"{name} = {value}", after, count=1)
    assert changed
    write_text(study.toml, before + heading + after)


def configure(study, section="serve", **values):
    for name, value in values.items():
        set_setting(study, name, value, section)


def mode(path):
    return path.stat().st_mode & 0o777


def contents(folder):
    """Without hidden files and the cache of trees."""
    files = (file for file in folder.rglob("[!.]*") if file.is_file() and file.stem != "parses")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


class Crowd:
    """Writes a full report by hand, a judgment at a time."""

    _ids = count(1000)

    def __init__(self, study):
        upload = read_csv(study.batch_file(1)).to_dict("records")
        self.folder = study.folder.parent
        self.tasks = [row for row in upload if not row["_golden"]]
        self.gold = [row for row in upload if row["_golden"]]
        self.rows = []

    def judge(self, worker, task, *answers, **columns):
        """The last answers are the sentence's and those just below. The rest are like the first."""
        steps = int(task["steps"])
        answers = ([answers[0]] * steps + list(answers))[-steps:]
        self.rows.append(
            {"_id": next(self._ids), "_created_at": "3/24/2016 17:57:02", "_worker_id": worker}
            | {"_country": "USA", "_city": "Springfield", "_ip": "192.0.2.77", "_tainted": "false"}
            | {f"answer_{step}": answer for step, answer in enumerate(answers, 1)}
            | task
            | columns
        )

    def quiz(self, worker, marks="++++++++", **columns):
        for mark, gold in zip(marks, self.gold, strict=False):
            [right] = [cell for name, cell in gold.items() if name.endswith("_gold") and cell]
            self.judge(worker, gold, right if mark == "+" else "unsure", **columns)

    def admit(self, *workers):
        for worker in workers:
            self.quiz(worker)
        return self

    def save(self, name="report.csv"):
        pd.DataFrame(self.rows).to_csv(self.folder / name, index=False)
        return self.folder / name
