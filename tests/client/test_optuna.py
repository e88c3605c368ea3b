import pickle
import subprocess
import sys

import optuna
import pytest

from genepool.optuna import GenepoolSampler


@pytest.fixture
def study_of(embedded):
    def create(evaluations=100, **options):
        sampler = GenepoolSampler(embedded.api.url, seed=1, evaluations=evaluations)
        return optuna.create_study(sampler=sampler, **options)

    return create


def mirrored(study):
    """Return the job's evaluations by the numbers of their trials."""
    return {row.info["trial"]: row for row in study.sampler.job.evaluations() if row.info}


def test_a_study_nears_the_optimum_and_goes_past_its_estimate(study_of):
    def objective(trial):
        return -sum((trial.suggest_float(name, -5, 5) - 1) ** 2 for name in "xy")

    study = study_of(evaluations=20, direction="maximize")
    study.optimize(objective, n_trials=40)
    assert study.best_value > -0.02  # one in 40 random studies gets there
    assert study.sampler.job.result().best.x == study.best_params


def test_a_space_that_is_defined_by_running(study_of):
    def objective(trial):
        total = trial.suggest_float("fixed", 2, 2) + trial.suggest_float("drop", 0, 0.7, step=0.1)
        total += trial.suggest_int("batch", 8, 512, log=True) / 512
        total += bool(trial.suggest_categorical("odd", [None, float("inf"), "a"]))
        for layer in range(layers := trial.suggest_int("layers", 1, 3)):
            total += trial.suggest_int(f"units {layer}", layers, 10 * layers, step=layers)
        return total

    study = study_of()
    study.optimize(objective, n_trials=15)
    for trial in study.trials:
        for name, each in trial.distributions.items():
            assert each._contains(each.to_internal_repr(trial.params[name]))
    proposed = mirrored(study)
    assert proposed and "units 1" in study.sampler.job.spec()["encoding"]["variables"]
    for number, row in proposed.items():
        used = {k: v for k, v in study.trials[number].params.items() if k not in ("odd", "fixed")}
        assert used.items() <= row.x.items() and row.fitness == study.trials[number].value


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_failed_pruned_and_enqueued_trials_all_reach_the_job(study_of):
    def objective(trial):
        x = trial.suggest_float("x", 0, 1) + trial.suggest_float("y", 0, 1)
        trial.set_constraint("small", x - 1.5)
        if trial.number in (2, 3):
            raise optuna.TrialPruned if trial.number == 2 else ArithmeticError
        return x

    study = study_of(pruner=optuna.pruners.HyperbandPruner(max_resource=9))
    study.optimize(objective, n_trials=4, catch=ArithmeticError)
    study.enqueue_trial({"x": 0.25, "y": 0.5})
    study.enqueue_trial({"x": 0.125})
    study.optimize(objective, n_trials=3)
    rows = mirrored(study)
    assert [rows[2].error, rows[3].error] == ["Optuna pruned the trial", "The trial failed"]
    assert rows[4].given and (rows[4].fitness, rows[4].constraints) == (0.75, [-0.75])
    assert rows[5].x["x"] == 0.125 and rows[5].proposed


def test_several_objectives_on_threads_and_in_a_pickled_study(study_of):
    def objective(trial):
        return (x := trial.suggest_float("x", 0, 1)), x

    study = study_of(directions=["minimize", "maximize"])
    study.optimize(objective, n_trials=8, n_jobs=3)
    copy = pickle.loads(pickle.dumps(study))
    copy.optimize(objective, n_trials=2)
    assert len(copy.sampler.job.result().front) == len({each.params["x"] for each in copy.trials})


def test_a_study_outlasts_a_small_space(study_of):
    study = study_of()
    study.optimize(lambda trial: trial.suggest_int("n", 1, 3), n_trials=6)
    assert {trial.value for trial in study.trials[:3]} == {1, 2, 3}


def test_nothing_else_needs_optuna():
    code = "import sys, genepool.client, genepool.cli; sys.exit('optuna' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
