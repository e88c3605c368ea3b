import statistics

from tests.support.shared_data import DATA, needs_data


@needs_data
def test_the_classic_operators_get_within_a_tenth_of_berlin52s_optimum(embedded):
    dataset = embedded.api.upload((DATA / "tsplib" / "berlin52.tsp").read_bytes(), "tsplib")
    operators = {"crossover": {"type": "order"}, "mutation": {"type": "inversion"}}
    job = embedded.api.run(
        {
            "seed": 1,
            "runs": 9,
            "fitness": {"type": "tsp", "dataset": dataset},
            "algorithm": {"type": "generational", "survival": "plus"} | operators,
            "stop": {"generations": 2000},
        }
    )
    lengths = [run["best"]["fitness"] for run in job.result()["runs"]]
    assert 7542 <= statistics.median(lengths) <= 1.1 * 7542
