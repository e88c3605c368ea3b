"""Generated fleets that mix every feature, and a checker that shares no code with the product."""

import math
import random

import pytest

FEATURES = (
    *("capacity", "measures", "pickups", "shipments", "windows", "several_windows", "soft"),
    *("mixed", "skills", "limits", "open", "breaks", "reloads", "releases", "prizes"),
    *("matrix", "missing_roads", "balance", "speed"),
)
SLACK = 1e-6


def fleet(size, seed=0, features=("capacity",)):
    chance, has = random.Random(seed), set(features).__contains__
    points = [[chance.randint(0, 100), chance.randint(0, 100)] for _ in range(size + 2)]
    on_matrix = has("matrix") or has("missing_roads")
    places = list(range(size + 2)) if on_matrix else points

    def amount(low, high):
        numbers = [chance.randint(low, high) for _ in range(2)]
        return dict(zip(("kg", "m3"), numbers, strict=True)) if has("measures") else numbers[0]

    def some(feature, share=0.4):
        return has(feature) and chance.random() < share

    def stop(index):
        opens = chance.randint(0, 400)
        windows = [[opens, opens + chance.randint(20, 200)]]
        if some("several_windows", 0.7):
            windows = [[start, start + 25] for start in chance.sample(range(0, 600, 40), 3)]
        is_timed = has("windows") or has("several_windows") or has("soft")
        return {
            "name": f"s{index}",
            "location": places[index + 2],
            "delivery": amount(0, 9),
            "pickup": amount(0, 9) if some("pickups") else None,
            "service": chance.randint(0, 15),
            "windows": windows if is_timed and chance.random() < 0.8 else [],
            "late_cost": chance.choice([0.2, 3]) if some("soft") else None,
            "release": chance.randint(0, 150) if some("releases") else None,
            "prize": chance.randint(0, 60) if some("prizes") else None,
            "skills": chance.sample(["cold", "crane"], 1) if some("skills", 0.3) else [],
        }

    def vehicle(index):
        made = {"count": max(size // (6 if has("mixed") else 3), 1), "start": places[0]}
        if has("capacity") or has("measures") or has("reloads"):
            made["capacity"] = amount(12, 20) if has("reloads") else amount(25, 45)
        if has("mixed"):
            made |= {"name": f"kind {index}", "start": places[index], "end": places[0]}
            made |= {"fixed_cost": chance.randint(0, 80), "distance_cost": chance.choice([1, 1.5])}
            made |= {"time_cost": chance.choice([0, 0.3]), "shift": [chance.randint(0, 60), 700]}
        if has("skills"):
            made["skills"] = [["cold"], ["crane", "cold"]][index]
        if has("limits"):
            made |= {"max_distance": 300, "max_duration": chance.randint(200, 400)}
        if some("open", 0.7):
            made |= {"open": True, "end": None}
        if has("breaks"):
            made["breaks"] = [
                {"window": [100, chance.randint(100, 200)], "duration": 30},
                {"window": [300, 360], "duration": 15},
            ]
        if has("reloads"):
            made |= {"count": max(made["count"] // 2, 1), "reloads": places[index:2]}
            made |= {"reload_time": 5 * index, "max_reloads": chance.choice([None, 2])}
        return made

    def matrix(factor):
        def cell(a, b):
            is_missing = a is not b and some("missing_roads", 0.1)
            return None if is_missing else round(math.dist(a, b) * factor * chance.uniform(1, 1.3))

        return [[cell(a, b) for b in points] for a in points]

    problem = {"type": "vehicle_routing", "stops": [stop(index) for index in range(size)]}
    problem["vehicles"] = [vehicle(index) for index in range(1 + has("mixed"))]
    if has("shipments"):
        ends = [problem["stops"][at : at + 2] for at in range(0, size // 2, 2)]
        for pair in ends:
            pair.sort(key=lambda each: min(each["windows"], default=[0]))
            pair[1]["windows"] = [[opens, closes + 400] for opens, closes in pair[1]["windows"]]
        problem["shipments"] = [
            {"pickup": a["name"], "delivery": b["name"], "amount": amount(1, 8)} for a, b in ends
        ]
    if on_matrix:
        problem |= {"distances": matrix(1), "durations": matrix(0.8)}
    elif has("speed"):
        problem["speed"] = 75
    if has("balance"):
        problem["balance"] = {"of": chance.choice(["distance", "duration", "stops"]), "weight": 3}
    return problem


def mixed_fleet(size, seed):
    chance = random.Random(-seed)
    return fleet(size, seed, [each for each in FEATURES if chance.random() < 0.5])


def check_plan(problem, best, report):
    """Hold the report's timetable to every rule, and the fitness to the plan's true cost."""
    stops = {stop.get("name", at): stop for at, stop in enumerate(problem["stops"])}
    vehicles = [each for each in problem["vehicles"] for _ in range(each.get("count", 1))]
    routes = {route["index"]: route for route in report["routes"]}
    assert len(best["x"]) == len(vehicles)
    assert set(routes) == {number for number, entries in enumerate(best["x"]) if entries}
    served = [entry for entries in best["x"] for entry in entries if not isinstance(entry, dict)]
    left_out = [each["stop"] for each in report["left_out"]]
    assert sorted(served + left_out) == sorted(stops)

    cost, extents = 0.0, [0.0]
    for number, route in routes.items():
        vehicle, entries, visits = vehicles[number], best["x"][number], route["visits"]
        _check_loads(problem, stops, vehicle, entries, visits)
        totals = _check_times(problem, stops, vehicle, entries, visits)
        cost += vehicle.get("fixed_cost", 0) + vehicle.get("distance_cost", 1) * totals["distance"]
        cost += vehicle.get("time_cost", 0) * totals["duration"] + totals["lateness"]
        extents.append(totals[problem.get("balance", {}).get("of", "stops")])
        assert route["distance"] == pytest.approx(totals["distance"]) and not route["broken"]
    cost += problem.get("balance", {}).get("weight", 0) * max(extents)
    cost += sum(stops[name].get("prize") or 0 for name in left_out)
    assert best["fitness"] == pytest.approx(cost) and report["cost"] == pytest.approx(cost)

    optional = {name for name, stop in stops.items() if stop.get("prize") is not None}
    for shipment in problem.get("shipments", []):
        ends = {shipment["pickup"], shipment["delivery"]}
        optional |= ends if ends & optional else set()
    missing = len(set(left_out) - optional)
    assert best["constraints"][:2] == [missing, 0] and (not missing or not best["feasible"])


def _numbers(amount, missing=0.0):
    if isinstance(amount, dict):
        return [amount["kg"], amount["m3"]]
    return [missing] * 2 if amount is None else [amount, amount]


def _check_loads(problem, stops, vehicle, entries, visits):
    shipped = {}
    for shipment in problem.get("shipments", []):
        ends = [
            entries.index(shipment[end])
            for end in ("pickup", "delivery")
            if shipment[end] in entries
        ]
        assert len(ends) != 1 and ends == sorted(ends)
        shipped[shipment["pickup"]] = _numbers(shipment["amount"])
        shipped[shipment["delivery"]] = [-each for each in _numbers(shipment["amount"])]
    reloads = [at for at, entry in enumerate(entries) if isinstance(entry, dict)]
    assert vehicle.get("max_reloads") is None or len(reloads) <= vehicle["max_reloads"]
    visits = [visit for visit in visits if visit["type"] != "break"]
    for measure in range(2):
        aboard = 0.0
        for first, end in zip([-1, *reloads], [*reloads, len(entries)], strict=True):
            trip = entries[first + 1 : end]
            loads = [aboard + sum(_numbers(stops[name].get("delivery"))[measure] for name in trip)]
            for name in trip:
                stop, change = stops[name], shipped.get(name, [0, 0])[measure]
                assert set(stop.get("skills", [])) <= set(vehicle.get("skills", []))
                assert visits[first + 1]["begin"] >= (stop.get("release") or 0) - SLACK
                aboard += change
                change += _numbers(stop.get("pickup"))[measure]
                loads.append(loads[-1] + change - _numbers(stop.get("delivery"))[measure])
            assert max(loads) <= _numbers(vehicle.get("capacity"), math.inf)[measure]
            shown = [_numbers(visit["load"])[measure] for visit in visits[first + 1 : end + 1]]
            assert shown == pytest.approx(loads)


def _leg(problem, origin, destination):
    if "distances" in problem:
        return problem["distances"][origin][destination], problem["durations"][origin][destination]
    distance = math.dist(origin, destination)
    return distance, distance * 60 / problem.get("speed", 60)


def _check_times(problem, stops, vehicle, entries, visits):
    targets = [
        {"location": vehicle["reloads"][entry["reload"]], "service": vehicle.get("reload_time", 0)}
        if isinstance(entry, dict)
        else stops[entry]
        for entry in entries
    ]
    names = [entry for entry in entries if not isinstance(entry, dict)]
    assert [visit["stop"] for visit in visits if visit["type"] == "stop"] == names
    if not vehicle.get("open"):
        targets.append(
            {"location": vehicle["start"] if vehicle.get("end") is None else vehicle["end"]}
        )
    here, left = vehicle["start"], visits[0]["departure"]
    free, paused, distance, lateness, rests = left, 0.0, 0.0, 0.0, []
    for visit in visits[1:]:
        assert visit["begin"] >= free - SLACK
        assert visit["wait"] == pytest.approx(visit["begin"] - visit["arrival"], abs=SLACK)
        free = visit["departure"]
        if visit["type"] == "break":
            rests.append((visit["begin"], free - visit["begin"]))
            paused += free - visit["begin"]
            continue
        target, begin = targets.pop(0), visit["begin"]
        length, travel = _leg(problem, here, target["location"])
        assert length is not None and travel is not None
        assert begin + SLACK >= visit["arrival"] >= left + travel + paused - SLACK
        assert free == pytest.approx(begin + target.get("service", 0))
        windows = target.get("windows") or [[0, math.inf]]
        if not any(opens - SLACK <= begin <= closes + SLACK for opens, closes in windows):
            late = begin - max(closes for _, closes in windows)
            assert late > 0 and visit["late"] == pytest.approx(late, abs=SLACK)
            lateness += late * target["late_cost"]
        here, left, paused, distance = target["location"], free, 0.0, distance + length
    start, (earliest, latest) = visits[0]["departure"], vehicle.get("shift", [0, math.inf])
    assert not targets and earliest - SLACK <= start and free <= latest + SLACK
    for rest in vehicle.get("breaks", []):
        opens, closes = rest["window"]
        assert not start <= closes < free - SLACK or any(
            opens - SLACK <= begin <= closes + SLACK and length == pytest.approx(rest["duration"])
            for begin, length in rests
        )
    assert distance <= vehicle.get("max_distance", math.inf) + SLACK
    assert free - start <= vehicle.get("max_duration", math.inf) + SLACK
    return {
        "distance": distance,
        "duration": free - start,
        "lateness": lateness,
        "stops": len(names),
    }
