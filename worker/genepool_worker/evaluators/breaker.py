"""A circuit breaker, which tells a bad candidate from an outage and from a wrong set-up.

A candidate is at fault if it fails both before and after another call's proper answer.
"""

import math
import random
from collections import deque
from enum import Enum, auto

from genepool_worker.evaluators.endpoint import Call, CallError, Trouble

THRESHOLD = 5
"""So many calls out of retries open the breaker, and so many strikes pause the job."""

_THROTTLE_WEIGHT = 0.2  # a 429 says little about the candidate, so it uses up less of its retries
_LIKE_A_CRASH = (Trouble.CRASHED, Trouble.CUT)
_SECONDS_TO_SKIP = {
    Trouble.UNREACHABLE: math.inf,
    Trouble.UNAVAILABLE: 600,
    Trouble.THROTTLED: 600,
}
_SECONDS_TO_SKIP_A_CRASH = 15
_SECONDS_TO_GIVE_UP = 60


class Verdict(Enum):
    RETRY = auto()
    NO_SCORE = auto()
    STRIKE = auto()  # no score, unless the set-up turns out to be wrong
    WAIT = auto()  # out of retries, but nothing shows that the endpoint works
    PAUSE_JOB = auto()
    FAIL_JOB = auto()


class Breaker:
    def __init__(self, retries: int, *, has_scored: bool) -> None:
        self.waiting: deque[Call] = deque()
        """The calls that ran out of retries since the last proper answer."""
        self._retries, self._has_scored = retries, has_scored
        self._strikes = 0
        self._last_good_start = -math.inf
        self._blamed: deque[CallError] = deque(maxlen=100)
        """The latest errors that were shown to be a candidate's fault."""

    @property
    def is_open(self) -> bool:
        """Whether only probes may be sent."""
        return len(self.waiting) >= THRESHOLD

    def answered(self, started_at: float, *, scored: bool) -> deque[Call]:
        """Close on the proper answer to a call begun at this time. Return the calls to repeat."""
        self._has_scored |= scored
        self._strikes = 0
        self._last_good_start = max(self._last_good_start, started_at)
        waiting, self.waiting = self.waiting, deque()
        return waiting

    def has_worked_since_failure(self, call: Call) -> bool:
        return self._last_good_start > (call.first_failed_at or math.inf)

    def judge(self, call: Call, error: CallError, now: float, *, worked_before: bool) -> Verdict:
        """`worked_before` is what `has_worked_since_failure` said when this attempt began."""
        if verdict := self._judge_set_up(error.trouble):
            return verdict
        call.failures += _THROTTLE_WEIGHT if error.trouble is Trouble.THROTTLED else 1
        call.first_failed_at = call.first_failed_at or now
        if call.failures <= self._retries:
            return Verdict.RETRY
        if worked_before:
            self._blamed.append(error)
            return Verdict.NO_SCORE
        return Verdict.RETRY if self.has_worked_since_failure(call) else Verdict.WAIT

    def seconds_to_skip(self) -> float:
        """Return how long to probe before the search goes on without the waiting candidates.

        That is the only way to a new probe, but in an outage it changes the search. So it comes
        at once only where the candidates are the likelier cause.
        """
        troubles = {error.trouble for error in self._errors()}
        is_lone_crash = len(self.waiting) == 1 and troubles <= {*_LIKE_A_CRASH}
        if Trouble.UNREACHABLE not in troubles and (
            is_lone_crash or troubles <= {error.trouble for error in self._blamed}
        ):
            return 0
        return max(_SECONDS_TO_SKIP.get(each, _SECONDS_TO_SKIP_A_CRASH) for each in troubles)

    def fails_like_the_blamed(self) -> bool:
        """Whether each waiting call gets the very error that was shown to be a candidate's."""
        return self._could_be_crashes() and {*map(str, self._errors())} <= {*map(str, self._blamed)}

    def may_give_up(self, seconds_probed: float) -> bool:
        return self._could_be_crashes() and seconds_probed >= _SECONDS_TO_GIVE_UP

    def _could_be_crashes(self) -> bool:
        are_crashes = all(error.trouble in _LIKE_A_CRASH for error in self._errors())
        return are_crashes and self._has_scored and not self.is_open

    def _errors(self) -> list[CallError]:
        return [call.error for call in self.waiting if call.error]

    def _judge_set_up(self, trouble: Trouble) -> Verdict | None:
        """Return the verdict on a failure that retries would not help."""
        if trouble in (Trouble.FORBIDDEN, Trouble.CREDENTIALS):
            return Verdict.PAUSE_JOB if self._has_scored else Verdict.FAIL_JOB
        if trouble is Trouble.UNSCORABLE or (trouble is Trouble.SUSPECT and self._has_scored):
            return Verdict.NO_SCORE
        if self._has_scored:
            return None
        if trouble is Trouble.MISDIRECTED:
            return Verdict.FAIL_JOB
        self._strikes += trouble in (Trouble.SUSPECT, Trouble.CUT)
        if self._strikes >= THRESHOLD:
            return Verdict.PAUSE_JOB
        return Verdict.STRIKE if trouble is Trouble.SUSPECT else None


def back_off(call: Call, error: CallError) -> float:
    usual = min(0.1 * 2 ** min(call.failures, 10), 30)
    return error.retry_after or usual * random.uniform(0.5, 1.5)
