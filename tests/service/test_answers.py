from genepool import answers
from genepool.engine.core import stop


def test_the_answers_know_every_stop_reason():
    # They are listed twice, since neither the client nor the engine may import the other.
    assert answers.StopReason == stop.StopReason
