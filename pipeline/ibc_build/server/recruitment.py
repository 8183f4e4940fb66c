"""The study as Prolific offers it to participants, and the rules that it must meet."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from babel import Locale
from babel.core import get_global

from ibc_build.server.payments import Record
from ibc_build.study.settings import Settings
from ibc_build.util.errors import InputError

COUNTRY_FILTER = "current-country-of-residence"
PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


class Recruitment(Record):
    studies: tuple[str, ...] = ()
    """Their ids on Prolific, the latest last."""
    published: bool = False


@dataclass(frozen=True)
class Terms:
    """What the server offers a worker, and so what Prolific must promise."""

    minutes: int
    reward: float
    screen_out_reward: float
    finished_code: str
    screened_out_code: str
    repeats: int
    """How many batches one worker can do before they have seen all the hidden gold."""


def check_minimum_pay(terms: Terms, hourly_rate: float, currency: str | None) -> None:
    """Prolific asks for £6 or $8 an hour. An unknown currency is held to the higher figure."""
    minimum = 6 if currency == "GBP" else 8
    rule = f"Prolific's minimum is {minimum} an hour."
    if hourly_rate < minimum:
        raise InputError(f"serve.hourly_rate is {hourly_rate:g}, and {rule} Raise it.")
    if terms.reward < (least := math.ceil(minimum * terms.minutes * 100 / 60) / 100):
        raise InputError(
            f"serve.reward is {terms.reward:.2f} for {terms.minutes} minutes, and {rule} Raise it "
            f"to at least {least:.2f}, or set it to 0 to have it worked out."
        )
    if terms.screen_out_reward >= terms.reward:
        raise InputError("serve.screen_out_reward must be less than serve.reward. Lower it.")


def country_filter(countries: Collection[str], choices: Mapping[str, str]) -> dict[str, object]:
    """Countries are given by ISO code, or by their name among Prolific's `choices`.

    >>> country_filter(["USA", "GB"], {"United Kingdom": "0", "United States": "1"})
    {'filter_id': 'current-country-of-residence', 'selected_values': ['1', '0']}
    """
    ids, selected = {label.casefold(): id for label, id in choices.items()}, []
    for country in countries:
        code = get_global("territory_aliases").get(country, [country])[0]
        names = (name.casefold() for name in (country, Locale("en").territories.get(code, "")))
        if not (found := [ids[name] for name in names if name in ids]):
            raise InputError(
                f"workers.countries has {country!r}, which is not among Prolific's countries. "
                "Add it by the name that Prolific's filter gives it instead."
            )
        selected.append(found[0])
    return {"filter_id": COUNTRY_FILTER, "selected_values": selected}


def advertisement(settings: Settings) -> dict[str, object]:
    """What participants read before they take a place. The researcher can edit it on Prolific."""
    description = (
        "Read short passages from political texts, and answer a question about each. Some may "
        "express views that you find objectionable. If you take longer than we expect, the extra "
        "time is paid as a bonus."
    )
    if settings.workers.quiz_size:
        description += (
            " It starts with a short quiz. If you do not pass, you are paid for your time."
        )
    return {"name": "Label political sentences", "description": description}


def draft(terms: Terms, settings: Settings, url: str, places: int) -> dict[str, object]:
    """The fields of a study that follow from the server's terms."""
    screen_out: dict[str, object] = {
        "action": "REQUEST_RETURN",
        "return_reason": "You were screened out at the start. Your time is paid as a bonus.",
    }
    if terms.screen_out_reward:
        screen_out = {
            "action": "FIXED_SCREEN_OUT_PAYMENT",
            "fixed_screen_out_reward": round(terms.screen_out_reward * 100),
            "slots": places,
        }
    least_time = 2 + 2 * terms.minutes + 2 * math.sqrt(terms.minutes)
    return {
        "external_study_url": f"{url.rstrip('/')}/?{PARAMETERS}",
        "prolific_id_option": "url_parameters",
        "total_available_places": places,
        "estimated_completion_time": terms.minutes,
        "maximum_allowed_time": math.ceil(least_time + settings.serve.idle_minutes),
        "reward": round(terms.reward * 100),
        "completion_codes": [
            {
                "code": terms.finished_code,
                "code_type": "COMPLETED",
                "actions": [{"action": "MANUALLY_REVIEW"}],
            },
            {"code": terms.screened_out_code, "code_type": "SCREENED_OUT", "actions": [screen_out]},
        ],
        "submissions_config": {"max_submissions_per_participant": terms.repeats},
        "device_compatibility": ["desktop", "tablet", "mobile"],
        "study_labels": ["annotation"],
    }
