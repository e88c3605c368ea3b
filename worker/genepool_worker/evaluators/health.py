"""Tells a bad candidate from a broken endpoint and a wrong set-up, by what else succeeds."""

import math
import random
from enum import Enum, auto

from genepool_worker.evaluators.endpoint import Call, CallError, Trouble

_STRIKES = 5
_THROTTLE_WEIGHT = 0.2  # a 429 says little about the candidate, so it uses up less of its retries


class Verdict(Enum):
    RETRY = auto()
    NO_SCORE = auto()
    DOUBT = auto()  # no score, unless the set-up turns out to be wrong
    PARK = auto()  # out of retries, but nothing shows that the endpoint works
    PAUSE_JOB = auto()
    FAIL_JOB = auto()


class Health:
    def __init__(self, retries: int, *, has_scored: bool) -> None:
        self.has_scored = has_scored
        self._retries = retries
        self._strikes = 0
        self._last_good_start = -math.inf

    def answered(self, started_at: float, *, scored: bool) -> None:
        """Note that a call which began at this time got a proper answer."""
        self.has_scored |= scored
        self._strikes = 0
        self._last_good_start = max(self._last_good_start, started_at)

    def judge(self, call: Call, error: CallError, now: float) -> Verdict:
        trouble = error.trouble
        if trouble is Trouble.FORBIDDEN:
            return Verdict.PAUSE_JOB if self.has_scored else Verdict.FAIL_JOB
        if trouble is Trouble.UNSCORABLE or (trouble is Trouble.SUSPECT and self.has_scored):
            return Verdict.NO_SCORE
        if self.has_scored:
            is_locked_out = trouble is Trouble.CREDENTIALS
            return Verdict.PAUSE_JOB if is_locked_out else self._judge_passing(call, trouble, now)
        if trouble in (Trouble.CREDENTIALS, Trouble.MISDIRECTED):
            return Verdict.FAIL_JOB
        self._strikes += trouble in (Trouble.SUSPECT, Trouble.CUT)
        if self._strikes >= _STRIKES:
            return Verdict.PAUSE_JOB
        return (
            Verdict.DOUBT if trouble is Trouble.SUSPECT else self._judge_passing(call, trouble, now)
        )

    def _judge_passing(self, call: Call, trouble: Trouble, now: float) -> Verdict:
        call.failures += _THROTTLE_WEIGHT if trouble is Trouble.THROTTLED else 1
        call.first_failed_at = call.first_failed_at or now
        if call.failures <= self._retries:
            return Verdict.RETRY
        return Verdict.NO_SCORE if self._last_good_start > call.first_failed_at else Verdict.PARK


def back_off(call: Call, error: CallError) -> float:
    usual = min(0.1 * 2 ** min(call.failures, 10), 30)
    return error.retry_after or usual * random.uniform(0.5, 1.5)
