"""Small black-box jobs for tests."""

BOX = {"type": "real", "length": 2, "low": -5, "high": 5}
GA = {"type": "generational", "population_size": 10}


def sphere(x):
    return sum(value * value for value in x)


def http_job(endpoint, stop=None, **fitness):
    return {
        "seed": 3,
        "goal": "minimize",
        "encoding": BOX,
        "fitness": {"type": "http", "url": endpoint.url} | fitness,
        "algorithm": GA,
        "stop": stop or {"evaluations": 40},
    }


def external_job(stop=None, **fitness):
    return {
        "seed": 3,
        "goal": "minimize",
        "encoding": BOX,
        "fitness": {"type": "external"} | fitness,
        "algorithm": GA,
        "stop": stop or {"evaluations": 40},
    }
