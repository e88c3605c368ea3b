"""Black boxes: ask and tell beside Optuna, HTTP throughput, and how busy the slots stay."""

import tempfile
import time
from typing import Any

import optuna
import urllib3

from benchmarks.bench import Bench, Section, Table
from benchmarks.caller import ask_and_tell, black_box_job
from benchmarks.servers import started
from tests.support.api import Api, eventually

METHOD = """
The black box is a sphere in 10 variables, and every evaluation is committed before it counts.
Times run from the submission to the job's end, with compiled kernels. The service, the endpoint and
the caller share the machine's cores. "Default" is `auto`, whose surrogate model spends CPU time to
save evaluations; "GA" is `steady_state` for ask and tell and `generational` for HTTP.

Optuna runs in this process on a SQLite file, with its default sampler and with its cheapest, the
random one. The ratio is to the faster of the two. A slot is busy while the endpoint has its call.
"""

DEFAULT, STEADY = {"type": "auto"}, {"type": "steady_state"}


def measure(bench: Bench) -> Section:
    url = bench.stack.enter_context(started("endpoint"))
    tpe, cheapest = _optuna(optuna.samplers.TPESampler()), _optuna(optuna.samplers.RandomSampler())
    services = [bench.deploy().api, bench.deploy(on_celery=True).api]
    rows: list[list[Any]] = [["Optuna, default sampler: trials a second", round(tpe), ""]]
    rows.append(["Optuna, random sampler: trials a second", round(cheapest), ""])

    def row(name: str, figure: Any) -> None:
        rows.append([name, *map(figure, services)])

    def against_optuna(rate: float) -> str:
        return f"{rate:,.0f} ({rate / max(tpe, cheapest):.1f}x)"

    for api in services:
        for algorithm in (DEFAULT, STEADY, {"type": "generational"}):
            _ask_and_tell(api, algorithm, 100, 1500)
    for label, algorithm in ("default", DEFAULT), ("GA", STEADY):
        for count, total in (1, 1000), (100, 30_000):
            name = f"Ask and tell, {count} at a time, {label}: candidates a second"
            row(
                name,
                lambda api, a=algorithm, c=count, t=total: against_optuna(
                    _ask_and_tell(api, a, c, t)
                ),
            )
    for label, algorithm in (
        ("default", DEFAULT),
        ("GA", {"type": "generational", "population_size": 1000}),
    ):
        name = f"HTTP, 64 single calls at once, {label}: calls a second"
        row(name, lambda api, a=algorithm: _throughput(api, url, a, 15_000, concurrency=64))
        name = f"HTTP, 4 batches of 250 at once, {label}: candidates a second"
        row(name, lambda api, a=algorithm: _throughput(api, url, a, 60_000, batch_size=250))
    row("4 slots busy, 0.2 s a call, default", lambda api: _busy(api, url, "even", 160))
    name = "8 slots busy, one call in ten 20 times slower, `asynchronous`"
    row(name, lambda api: _busy(api, url, "uneven", 1500, concurrency=8, asynchronous=True))
    row(
        "50 slow jobs at once: those that progress; a built-in job's wait",
        lambda api: _crowd(api, url),
    )
    return Section(
        "Black boxes", METHOD, [Table(["What", "SQLite", "PostgreSQL and Celery"], rows)]
    )


def _optuna(sampler: optuna.samplers.BaseSampler, trials: int = 200) -> float:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        study = optuna.create_study(storage=f"sqlite:///{folder}/study.db", sampler=sampler)
        started_at = time.perf_counter()
        for _ in range(trials):
            trial = study.ask()
            study.tell(trial, sum(trial.suggest_float(f"x{i}", -5, 5) ** 2 for i in range(10)))
        return trials / (time.perf_counter() - started_at)


def _ask_and_tell(api: Api, algorithm: dict, count: int, evaluations: int) -> float:
    started_at = time.perf_counter()
    job = ask_and_tell(api, algorithm, count, evaluations)
    return job.last["evaluations"] / (time.perf_counter() - started_at)


def _throughput(api: Api, url: str, algorithm: dict, evaluations: int, **settings: Any) -> int:
    started_at = time.perf_counter()
    job = api.run(
        black_box_job({"type": "http", "url": f"{url}/instant"} | settings, algorithm, evaluations)
    )
    return round(job.last["evaluations"] / (time.perf_counter() - started_at))


def _busy(api: Api, url: str, latency: str, evaluations: int, **settings: Any) -> str:
    urllib3.request("GET", f"{url}/busy")
    started_at = time.perf_counter()
    api.run(
        black_box_job({"type": "http", "url": f"{url}/{latency}"} | settings, DEFAULT, evaluations)
    )
    slot_seconds = (time.perf_counter() - started_at) * settings.get("concurrency", 4)
    return f"{urllib3.request('GET', f'{url}/busy').json() / slot_seconds:.0%}"


def _crowd(api: Api, url: str) -> str:
    built_in = {"fitness": {"type": "onemax", "length": 50}, "algorithm": {"type": "generational"}}
    built_in["stop"] = {"generations": 5}
    for _ in range(4):
        api.run(built_in)
    jobs = [
        api.submit(black_box_job({"type": "http", "url": f"{url}/slow"}, DEFAULT, 1000))
        for _ in range(50)
    ]
    eventually(lambda: jobs[0].status()["evaluations"])
    before = [job.status()["evaluations"] for job in jobs]
    started_at = time.perf_counter()
    api.run(built_in)
    waited = time.perf_counter() - started_at
    time.sleep(5)
    moving = sum(
        job.post("cancel")["evaluations"] > count for job, count in zip(jobs, before, strict=True)
    )
    return f"{moving}; {waited:.2f} s to its result"
