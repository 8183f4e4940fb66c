"""Outside CI, doctests are not collected from a module whose extra is not installed."""

import os
from importlib.util import find_spec

if not os.environ.get("CI") and not all(map(find_spec, ["torch", "transformers"])):
    collect_ignore = ["pipeline/ibc_build/models/transformer.py"]
