"""What workers have earned, and whether the budget has room for more."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from ibc_build.aggregation.judgments import SubmissionStatus
from ibc_build.server.submissions import Stage, Submission
from ibc_build.study.costs import Steps, Work, wage
from ibc_build.study.settings import ServeSettings, Settings

# A page that stays open for longer is a break, and the rest of its time is not paid.
MOST_SECONDS_TO_ANSWER = 60
MOST_SECONDS_TO_READ = 300

_PAGES_THE_GUESS_IS_WORTH = 100


class Pay(NamedTuple):
    reward: float
    """What the platform pays for the completion code."""
    bonus: float
    """What brings that up to the hourly rate."""


class Hold(StrEnum):
    """Why a bonus cannot be paid yet: it is not known what Prolific pays."""

    UNCHECKED = "unchecked"
    ACTIVE = "active"
    UNKNOWN = "unknown"
    PARTIALLY_APPROVED = "partially_approved"
    REWARD_UNSET = "reward_unset"


def pay(submission: Submission, rules: ServeSettings) -> Pay:
    """Everyone is paid for their time, whatever their gold score and wherever they stopped."""
    if submission.listing in (SubmissionStatus.UNLISTED, SubmissionStatus.REJECTED):
        return Pay(0.0, 0.0)
    finished, screened_out = _rewards(submission, rules)
    by_code: dict[Stage | None, float] = {
        Stage.FINISHED: finished,
        Stage.SCREENED_OUT: screened_out,
    }
    reward = by_code.get(_paid_as(submission), 0.0)
    earned = wage(submission.seconds, submission.hourly_rate)
    return Pay(reward, round(max(earned - reward, 0.0), 2))


def hold(submission: Submission, rules: ServeSettings) -> Hold | None:
    if submission.listing in (Hold.ACTIVE, Hold.UNKNOWN, Hold.PARTIALLY_APPROVED):
        return Hold(submission.listing)
    if not _is_prolifics(submission):
        return None
    if not submission.listing:
        return Hold.UNCHECKED
    is_rewarded = _paid_as(submission) in (Stage.FINISHED, Stage.SCREENED_OUT)
    return Hold.REWARD_UNSET if is_rewarded and not pay(submission, rules).reward else None


def _paid_as(submission: Submission) -> Stage | None:
    """The ending whose reward Prolific pays. One that awaits review gets the full reward in the
    end, whatever its code."""
    match submission.listing:
        case SubmissionStatus.LISTED | SubmissionStatus.APPROVED:
            return Stage.FINISHED
        case SubmissionStatus.SCREENED_OUT:
            return Stage.SCREENED_OUT
        case SubmissionStatus.UNCHECKED | SubmissionStatus.ACTIVE | SubmissionStatus.VOUCHED:
            return submission.stage
    return None


def _is_prolifics(submission: Submission) -> bool:
    """A worker who typed their id is Prolific's too, if Prolific lists them."""
    is_listed = submission.listing not in (SubmissionStatus.UNCHECKED, SubmissionStatus.VOUCHED)
    return is_listed or submission.via_prolific


def _rewards(submission: Submission, rules: ServeSettings) -> tuple[float, float]:
    """The rewards for finishing and for being screened out, as set when the submission began.
    If one was not set then, today's applies."""
    if not _is_prolifics(submission):
        return 0.0, 0.0
    screened_out = submission.screen_out_reward or rules.screen_out_reward
    return submission.reward or rules.reward, screened_out


class Totals(NamedTuple):
    """What some submissions add up to."""

    pages: int = 0
    seconds: float = 0
    settled: float = 0
    """The pay of those who are no longer at work, without the fee."""

    def plus(self, more: Sequence[Submission], rules: ServeSettings) -> Totals:
        return Totals(
            sum((each.turn for each in more), self.pages),
            sum((each.seconds for each in more), self.seconds),
            sum((sum(pay(each, rules)) for each in more if not each.is_active), self.settled),
        )


@dataclass(frozen=True)
class Ledger:
    """The state of the budget. All sums include the platform's fee."""

    budget: float
    spent: float
    promised: float
    """What will have been spent once those at work have finished their batches."""
    unavoidable: float
    """The same, if they stop after one more task."""
    batch_minutes: float
    """How long a newcomer is expected to take, quiz included."""
    batch_cost: float

    @classmethod
    def of(
        cls,
        everyone: Sequence[Submission],
        settings: Settings,
        steps: float,
        gold_steps: float,
        earlier: Totals | None = None,
    ) -> Ledger:
        """`steps` and `gold_steps` are the mean lengths of a task and of a gold path. Submissions
        that have ended may be left out of `everyone`, and given as their `earlier` totals.

        The pace is the cost model's until it has been measured.
        """
        rules, work = settings.serve, Work.of_one_worker(settings)
        lengths = Steps(steps, gold_steps)
        pages = work.pages(lengths, settings)
        guess = work.seconds(lengths, settings) / pages * _PAGES_THE_GUESS_IS_WORTH
        answered, worked, settled = (earlier or Totals()).plus(everyone, rules)
        pace = (guess + worked) / (_PAGES_THE_GUESS_IS_WORTH + answered)
        batch = pace * pages

        def cost(each: Submission, seconds: float) -> float:
            return max(wage(seconds, each.hourly_rate), *_rewards(each, rules))

        def with_fee(amount: float) -> float:
            return round(amount * (1 + rules.fee), 2)

        active = [each for each in everyone if each.is_active]
        soonest = [(each, each.seconds + pace * steps) for each in active]
        spent = settled + sum(sum(pay(each, rules)) for each in active)
        promised = settled + sum(cost(each, max(seconds, batch)) for each, seconds in soonest)
        unavoidable = settled + sum(cost(each, seconds) for each, seconds in soonest)
        newcomer = max(wage(batch, rules.hourly_rate), rules.reward, rules.screen_out_reward)
        return cls(
            rules.budget,
            with_fee(spent),
            with_fee(promised),
            with_fee(unavoidable),
            batch_minutes=batch / 60,
            batch_cost=with_fee(newcomer),
        )

    @property
    def can_admit(self) -> bool:
        return round(self.promised + self.batch_cost, 2) <= self.budget

    @property
    def is_spent(self) -> bool:
        return self.unavoidable > self.budget
