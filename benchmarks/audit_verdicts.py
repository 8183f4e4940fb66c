"""How often the audit gives each verdict on planted corpora. Usage: audit_verdicts.py [RUNS]"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from ibc_build.confound.experiments import run_experiments
from ibc_build.confound.features import VectorizerConfig
from ibc_build.confound.speakers import Documents
from ibc_build.confound.verdict import judge

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from planted import SIDES, parliament

WORDS = {
    "status": {"status": 0.02},
    "side": {"side": 0.02},
    "neither": {},
    "side, in one period only": {"topics": 0.02},
    "both equally": {"side": 0.02, "status": 0.02},
}
CHAMBERS = [
    {"seats": seats, "returning": returning}
    for seats in [(10, 10), (45, 15)]
    for returning in (True, False)
]


def verdict(seed: int, **plan: object) -> str:
    speeches = parliament(seed=seed, **plan).rename(columns={"ruling": "government"})
    speakers = Documents.of(speeches, [speeches["text"]], None, "en").by_speaker()
    rng = np.random.default_rng(seed)
    return judge(run_experiments(speakers, SIDES, "en", rng, [VectorizerConfig()])).name


runs = int(sys.argv[1]) if sys.argv[1:] else 200
for name, shares in WORDS.items():
    verdicts = Counter(verdict(seed, **shares, **CHAMBERS[seed % 4]) for seed in range(runs))
    print(f"{name:26}", dict(verdicts), flush=True)
