"""Random sequencing problems, and the public ones."""

import json

import numpy as np

from genepool.spec.tasks import build_task
from tests.support.offline import spec_of
from tests.support.shared_data import DATA


def tour(size, seed=0, closed=True):
    points = np.random.default_rng(seed).random((size, 2))
    return {"type": "tsp", "coordinates": points.tolist(), "closed": closed}


def one_way_tour(size, seed=0, closed=True):
    matrix = np.random.default_rng(seed).integers(1, 100, (size, size))
    return {"type": "tsp", "matrix": matrix.tolist(), "closed": closed}


def path(size, seed=0):
    return tour(size, seed, closed=False)


def one_way_path(size, seed=0):
    return one_way_tour(size, seed, closed=False)


def flow_shop(size, seed=0):
    return {"type": "flow_shop", "times": np.random.default_rng(seed).random((size, 4)).tolist()}


def qap(size, seed=0):
    flows, distances = np.random.default_rng(seed).integers(-3, 10, (2, size, size)).tolist()
    return {"type": "qap", "flows": flows, "distances": distances}


def schedule(size, seed=0):
    chance = np.random.default_rng(seed)
    columns = chance.integers(1, [20, 8 * size, 5], (size, 3)).tolist()
    jobs = [
        {"name": f"job {index}", "duration": duration, "due": due, "weight": weight}
        for index, (duration, due, weight) in enumerate(columns)
    ]
    names = chance.permutation([job["name"] for job in jobs]).tolist()
    pairs = np.sort(chance.integers(0, size, (size // 2, 2))).tolist()
    return {
        "type": "schedule",
        "jobs": jobs,
        "setup": chance.integers(0, 10, (size, size)).tolist(),
        "precedences": [[names[first], names[last]] for first, last in pairs if first < last],
    }


PROBLEMS = [tour, one_way_tour, path, one_way_path, flow_shop, qap, schedule]


def job(fitness, stop, **settings):
    algorithm = {"type": "eax" if fitness["type"] == "tsp" else "memetic", **settings}
    return {"fitness": fitness, "algorithm": algorithm, "stop": stop}


def instance_of(fitness, datasets=None):
    return build_task(spec_of({"fitness": fitness}, datasets), (datasets or {}).get).instance


def best_known(folder, name):
    return json.loads((DATA / folder / "optima.json").read_text())[name]


def taillard(name, data=DATA):
    rows = (data / "flowshop" / f"{name}.fsp").read_text().splitlines()[3:]
    return {"type": "flow_shop", "times": np.loadtxt(rows).T.tolist()}


def qaplib(name, data=DATA):
    size, *numbers = (data / "qaplib" / f"{name}.dat").read_text().split()
    flows, distances = np.array(numbers, float).reshape(2, int(size), int(size)).tolist()
    return {"type": "qap", "flows": flows, "distances": distances}
