"""The breaker's rules that take minutes in a real service."""

import math

import pytest

from genepool_worker.evaluators.breaker import Breaker
from genepool_worker.evaluators.endpoint import Call, CallError, Trouble


def waiting_for(*troubles):
    breaker = Breaker(0, has_scored=True)
    breaker.waiting.extend(Call({0: b""}, error=CallError(each, "")) for each in troubles)
    return breaker


@pytest.mark.parametrize(
    ("troubles", "seconds", "gives_up"),
    [
        ([Trouble.CUT], 0, True),
        ([Trouble.CRASHED, Trouble.CUT], 15, True),
        ([Trouble.CRASHED] * 5, 15, False),
        ([Trouble.CRASHED, Trouble.UNAVAILABLE], 600, False),
        ([Trouble.UNREACHABLE], math.inf, False),
    ],
)
def test_the_likelier_an_outage_the_longer_the_search_waits(troubles, seconds, gives_up):
    breaker = waiting_for(*troubles)
    assert breaker.seconds_to_skip() == seconds
    assert (breaker.may_give_up(59), breaker.may_give_up(60)) == (False, gives_up)
