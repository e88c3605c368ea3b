"""Pruning: the loss reached for a budget of training steps, beside Optuna's pruners."""

import statistics
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import optuna

import genepool
from benchmarks.bench import Bench, Section, Table
from benchmarks.learning_curves import EPOCHS, FAMILIES, VARIABLES, Training, training

TRIALS = 50
STEPS = TRIALS * EPOCHS

METHOD = """
Each trial is a made-up training of {epochs} epochs with eight settings, whose validation loss
scatters by 0.003 between epochs. In the first family the curves hardly cross. In the others they
do: at random, or because the settings that end best start slowly. Every epoch is a step, and a
search is cut off when its steps are spent. Figures are how far the best finished trial's loss,
without its scatter, is above the optimum: the geometric mean of {seeds} instances, which are the
same for all. The rule's constants were chosen on other instances of these families.

Trials run one at a time, in this process. Genepool uses `auto`, with `stop.evaluations` at
{trials} without pruning and three times that with it. Optuna {version} uses its default sampler,
and each pruner with its defaults, but for Hyperband's being told the number of epochs.
"""


class OutOfStepsError(Exception):
    pass


class Budget:
    def __init__(self, train: Training, steps: int) -> None:
        self._train, self._steps_left = train, steps
        self.best = float("inf"), float("inf")
        """The best finished trial's loss, and its true distance from the optimum."""

    def epochs(self, x: dict[str, Any]) -> Iterator[float]:
        losses, gap = self._train(x)
        for epoch, loss in enumerate(losses, 1):
            if not self._steps_left:
                raise OutOfStepsError
            self._steps_left -= 1
            if epoch == EPOCHS:
                self.best = min(self.best, (loss, gap))
            yield loss


def measure(bench: Bench) -> Section:
    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    seeds = range(30 if bench.thorough else 8)
    pruners = optuna.pruners
    hyperband = partial(pruners.HyperbandPruner, max_resource=EPOCHS)
    searches = [
        ("Genepool, no pruning", STEPS, partial(_genepool, prunes=False)),
        ("Genepool, no pruning", STEPS // 2, partial(_genepool, prunes=False)),
        ("Genepool, pruning", STEPS // 2, partial(_genepool, prunes=True)),
        ("Optuna, no pruning", STEPS, partial(_optuna, pruners.NopPruner)),
        ("Optuna, median", STEPS // 2, partial(_optuna, pruners.MedianPruner)),
        (
            "Optuna, successive halving",
            STEPS // 2,
            partial(_optuna, pruners.SuccessiveHalvingPruner),
        ),
        ("Optuna, Hyperband", STEPS // 2, partial(_optuna, hyperband)),
    ]
    rows: list[list[Any]] = [
        [name, steps, *(_gap(search, steps, family, seeds) for family in FAMILIES)]
        for name, steps, search in searches
    ]
    method = METHOD.format(
        epochs=EPOCHS, seeds=len(seeds), trials=TRIALS, version=optuna.__version__
    )
    return Section("Pruning", method, [Table(["Search", "Steps", *FAMILIES], rows)])


def _gap(search: Callable[[Budget, int], None], steps: int, family: str, seeds: range) -> str:
    gaps = []
    for seed in seeds:
        budget = Budget(training(family, seed), steps)
        with suppress(OutOfStepsError):
            search(budget, seed)
        gaps.append(budget.best[1])
    return f"{statistics.geometric_mean(gaps):.4f}"


def _genepool(budget: Budget, seed: int, *, prunes: bool) -> None:
    job = {
        "seed": seed,
        "goal": "minimize",
        "encoding": {"type": "mixed", "variables": VARIABLES},
        "fitness": {"type": "external", "concurrency": 1},
        "stop": {"evaluations": 3 * TRIALS if prunes else TRIALS},
    }
    genepool.optimize(job, budget.epochs if prunes else lambda x: list(budget.epochs(x))[-1])


def _optuna(pruner: Callable[[], optuna.pruners.BasePruner], budget: Budget, seed: int) -> None:
    def objective(trial: optuna.Trial) -> float:
        x = {name: _suggest(trial, name, each) for name, each in VARIABLES.items()}
        for epoch, loss in enumerate(budget.epochs(x), 1):
            trial.report(loss, epoch)
            if epoch < EPOCHS and trial.should_prune():
                raise optuna.TrialPruned
        return loss

    sampler = optuna.samplers.TPESampler(seed=seed)
    # Hyperband draws its brackets from the study's name.
    optuna.create_study(study_name=str(seed), sampler=sampler, pruner=pruner()).optimize(objective)


def _suggest(trial: optuna.Trial, name: str, variable: dict[str, Any]) -> Any:
    if variable["type"] == "categorical":
        return trial.suggest_categorical(name, variable["choices"])
    suggest = trial.suggest_float if variable["type"] == "real" else trial.suggest_int
    return suggest(name, variable["low"], variable["high"], log=variable.get("log", False))
