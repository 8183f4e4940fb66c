"""BLLIP's reranking parser on two cores, for parser_accuracy.py. It needs only bllipparser.

python benchmarks/bllip.py MODEL_FOLDER TOKENS.txt
"""

import json
import sys
import time
from multiprocessing import get_context
from pathlib import Path

from bllipparser import RerankingParser

CORES = 2


def parse(line: str) -> str:
    best = parser.parse(line.split())
    flat = "".join(f"(X {word})" for word in line.split())
    return str(best[0].ptb_parse) if len(best) else f"(S1 (X {flat}))"


parser = RerankingParser.from_unified_model_dir(sys.argv[1])
lines = Path(sys.argv[2]).read_text().splitlines()
with get_context("fork").Pool(CORES) as pool:
    began = time.perf_counter()
    trees = pool.map(parse, lines, chunksize=1)
    print(json.dumps({"seconds": time.perf_counter() - began, "trees": trees}))
