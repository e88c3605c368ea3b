import numpy as np

from tests.support.offline import optimize

JOB = {
    "seed": 5,
    "fitness": {"type": "rastrigin", "dimensions": 4},
    "algorithm": {"type": "generational", "population_size": 8},
    "stop": {"generations": 9000},
}


def test_a_long_history_is_stored_to_the_last_bit(api):
    job, engine = api.run(JOB), optimize(JOB)
    rows = job.items("history")
    for column in set(engine.run.history.columns) - {"seconds"}:
        assert [row[column] for row in rows] == engine.column(column).tolist()
    assert (np.diff([row["seconds"] for row in rows]) >= 0).all()
    thinned = api.get(f"{job.path}/history?points=20")["items"]
    assert thinned == [rows[row["generation"]] for row in thinned] and thinned[-1] == rows[-1]
