"""The words that say whose labels a figure rests on."""

GIVERS = {
    "human": "people",
    "model": "a language model",
    "mixed": "people and a language model",
    "simulated": "SIMULATED workers",
}
"""Who gave a label, for each value of `rests_on`."""

SIDES = "sides"
"""In place of `rests_on`: no one labelled the sentences, and each has its author's side."""


def givers(rests_on: str, simulated: bool) -> str:
    """Who gave the labels, or "" if that is not known.

    >>> givers("mixed", simulated=True)
    'SIMULATED workers and a language model'
    """
    if simulated:
        return GIVERS.get(rests_on, "people").replace("people", GIVERS["simulated"])
    return GIVERS.get(rests_on, "")


def source_line(rests_on: str, simulated: bool) -> str:
    """The line that a chart or tree carries, so that it still says so when it is saved alone."""
    if rests_on == SIDES:
        return "Labels are the authors' sides"
    return f"Labels by {who}" if (who := givers(rests_on, simulated)) else ""
