"""A search whose stored state no longer fits goes on from what was scored."""

import json
import zlib
from dataclasses import dataclass

import pytest

from genepool.engine.core.algorithm import Algorithm
from genepool.engine.core.packing import UnreadableStateError, pack, unpack
from genepool.engine.core.parts import FieldError, members
from genepool.engine.core.state import StaleStateError, State, from_tree, to_tree
from genepool.engine.runs.checkpoint import FORMAT, dump_run, load_run
from tests.support.catalogue import encodings
from tests.support.offline import Finished, UpsetRun, optimize, spec_of


class ForgetfulRun(UpsetRun):
    """Loses its search whenever it has taken in another seven results."""

    forgot_at = 0

    def open(self, checkpoint):
        if checkpoint and self.island.run.state.evaluations >= self.forgot_at + 7:
            self.forgot_at = self.island.run.state.evaluations
            checkpoint = pack(FORMAT, unpack(FORMAT, checkpoint) | {"search": {"tag": None}})
        return super().open(checkpoint)


class Forgetful(Finished):
    run_class = ForgetfulRun


def black_box_specs(name, algorithm, asynchronous):
    job = {
        "goal": ["minimize"] * 2 if algorithm.several_objectives else "minimize",
        "fitness": {"type": "external", "concurrency": 5, "asynchronous": asynchronous},
        "algorithm": {"type": name},
        "stop": {"evaluations": 40},
    }
    for kind in "real", "binary", "permutation":
        try:
            yield spec_of(job | {"encoding": encodings(8)[kind]})
        except FieldError:
            continue


@pytest.mark.parametrize("asynchronous", [False, True])
def test_every_algorithm_goes_on_with_candidates_out_and_repeats_none(asynchronous):
    def noise(x):
        return zlib.crc32(json.dumps(x).encode()) % 1000

    tried = 0
    for name, algorithm in members(Algorithm).items():
        several = algorithm.several_objectives
        for spec in black_box_specs(name, algorithm, asynchronous):
            function = (lambda x: [noise(x), noise(x) % 17]) if several else noise
            done = Forgetful(spec, function, {}, reload=True, disorder=True)
            assert done.runs[0].forgot_at > 30, name
            assert len({json.dumps(x) for x in done.calls}) == len(done.calls) == 40, name
            fitness = [each["fitness"] for each in done.front]
            assert min(fitness) == min(map(function, done.calls)), name
            assert done.column("generation").tolist() == list(range(len(done.rows))), name
            tried += 1
            break
    assert tried > 10


def test_a_rebuilt_search_keeps_its_progress_and_scores_initial_candidates_once():
    job = {
        "goal": "minimize",
        "encoding": {"type": "real", "length": 2, "low": -5, "high": 5},
        "fitness": {"type": "external", "noisy": True, "asynchronous": False},
        "algorithm": {"type": "generational", "population_size": 6, "survival": "plus"},
        "initial": [[4.5, 4.5], [-4.5, 4.5]],
        "stop": {"evaluations": 200},
    }
    done = Forgetful(spec_of(job), lambda x: x[0] ** 2 + x[1] ** 2, {}, True, False)
    assert done.calls.count([4.5, 4.5]) == done.calls.count([-4.5, 4.5]) == 1
    assert done.column("mean")[-2] < done.column("mean")[0] / 20


def test_state_with_other_fields_or_of_another_version_is_stale(monkeypatch):
    @dataclass
    class Sample(State):
        steps: int = 0

    tree = to_tree(Sample(3))
    assert from_tree(tree) == Sample(3)
    for changed in tree | {"more": 1}, {"@state": "Sample"}, tree | {"@state": "Renamed"}:
        with pytest.raises(StaleStateError):
            from_tree(changed)
    run = optimize({"fitness": {"type": "onemax", "length": 9}, "stop": {"evaluations": 50}}).run
    stored = dump_run(run)
    assert not load_run(stored, run.algorithm).is_stale
    monkeypatch.setattr(type(run.algorithm), "state_version", 1000)
    assert load_run(stored, run.algorithm).is_stale
    with pytest.raises(UnreadableStateError, match="damaged"):
        load_run(stored[:-1], run.algorithm)
