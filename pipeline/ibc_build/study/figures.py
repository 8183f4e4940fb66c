"""A stage's result, as its output stores it. One from an earlier release may lack some keys."""

from typing import Any

type Figures = dict[str, Any]
