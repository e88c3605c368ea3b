"""The list, a job's page and the comparison, in a real browser."""

import json
import random
from pathlib import Path

import pytest
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = '<a href="/x">b</a>'
SPHERE = {
    "fitness": {"type": "sphere", "dimensions": 3},
    "algorithm": {"type": "generational", "population_size": 20},
    "stop": {"generations": 60},
}
EXTERNAL = {
    "goal": "minimize",
    "encoding": {"type": "real", "length": 2, "low": 0, "high": 1},
    "fitness": {"type": "external"},
    "algorithm": {"type": "generational", "population_size": 10},
    "stop": {"evaluations": 30},
}


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.press("Enter")


def figure(page, title):
    """Return a plot's traces by name, and its layout."""
    card(page, title).locator(".main-svg").first.wait_for()
    traces, layout = card(page, title).locator(".plot").evaluate("plot => [plot.data, plot.layout]")
    return {trace.get("name"): trace for trace in reversed(traces)}, layout


def score_to_the_end(job, fitness):
    while (asked := job.post("ask", {"count": 1000, "wait": 5}))["status"] != "succeeded":
        results = [
            {"id": each["id"], "fitness": fitness(each["x"])} for each in asked["candidates"]
        ]
        if results:
            job.post("tell", {"results": results})


def test_the_list_filters_follows_and_leads_to_a_comparison(embedded, page, visit):
    done = embedded.api.run(SPHERE | {"name": MARKUP, "tags": ["filtered"]})
    waiting = embedded.api.submit(EXTERNAL | {"name": "waiting", "tags": ["filtered"]})
    visit("/")
    page.get_by_label("Filter by tag").fill("filtered")
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text(["waiting", MARKUP])
    expect(rows).to_have_count(2)

    tick = page.get_by_label("Compare waiting")
    tick.press("Space")
    score_to_the_end(waiting, sum)
    expect(rows.first).to_contain_text("Succeeded")
    expect(tick).to_be_focused()

    page.get_by_role("radio", name="Failed").check()
    expect(page.get_by_text("No job matches")).to_be_visible()
    page.get_by_role("radio", name="All").check()
    page.get_by_label(f"Compare {MARKUP}").check()
    press(page, "Compare (2)")
    expect(page.locator(".legendtext")).to_have_text(["waiting", MARKUP])
    expect(page.get_by_text("may not be comparable")).to_be_visible()
    traces, _ = figure(page, "Best so far")
    ends = {trace["y"][-1] for trace in traces.values()}
    assert ends == {done.last["best_fitness"], waiting.status()["best_fitness"]}


def test_convergence_follows_the_axis_and_the_run(embedded, page, visit):
    job = embedded.api.run(SPHERE | {"runs": 3, "seed": 1})
    visit(f"/jobs/{job.id}")
    traces, layout = figure(page, "Convergence")
    assert {"Best so far", "Mean", "Spread", "Diversity", "Other runs"} <= set(traces)
    assert traces["Best so far"]["y"][-1] == job.last["best_fitness"]
    assert layout["yaxis"]["type"] == "log"
    expect(card(page, "Runs").locator("tbody tr")).to_have_count(3)

    worst = max(job.result()["runs"], key=lambda run: run["best"]["fitness"])
    page.get_by_role("radio", name="Evaluations").check()
    page.get_by_label("Run", exact=True).select_option(str(worst["run"]))
    page.wait_for_function(
        """([x, y]) => document.querySelector(".plot").data.some(
            (trace) => trace.name === "Best so far" && trace.x.at(-1) === x && trace.y.at(-1) === y
        )""",
        arg=[worst["evaluations"], worst["best"]["fitness"]],
    )


def test_every_control_works_by_keyboard(embedded, page, visit):
    job = embedded.api.submit(EXTERNAL)
    visit(f"/jobs/{job.id}")
    expect(page.get_by_text("No candidate has a score")).to_be_visible()
    press(page, "Pause")
    expect(page.locator(".badge")).to_have_text("Paused")
    page.keyboard.press("Enter")  # the same button now resumes
    job.until(lambda status: status["status"] == "running")
    press(page, "Cancel")
    expect(page.locator(".badge")).to_have_text("Cancelled")

    press(page, "Extend")
    limit = page.get_by_role("dialog").get_by_label("Evaluations")
    limit.fill("0")
    limit.press("Enter")
    expect(limit).to_have_attribute("aria-invalid", "true")
    limit.fill("20")
    limit.press("Enter")
    expect(page.get_by_text("of 20", exact=True)).to_be_visible()
    score_to_the_end(job, sum)
    expect(page.get_by_text("It spent its budget of 20 evaluations")).to_be_visible()

    page.get_by_text("Download", exact=True).press("Enter")
    with page.expect_download() as download:
        press(page, "Evaluations (CSV)")
    assert len(download.value.path().read_text().splitlines()) == 21

    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").press("Enter")
    expect(page.get_by_role("heading", name="Jobs", exact=True)).to_be_visible()
    visit(f"/jobs/{job.id}")
    expect(page.get_by_text("No such job")).to_be_visible()


def test_candidates_are_scored_by_hand_across_visits(embedded, page, visit):
    job = embedded.api.submit(EXTERNAL | {"stop": {"evaluations": 2}})
    visit(f"/jobs/{job.id}")
    scores = card(page, "Score candidates").get_by_label("Fitness")
    for count in (1, 2):
        press(page, "Ask for a candidate")
        expect(scores).to_have_count(count)
    visit("/")
    visit(f"/jobs/{job.id}")
    shown = json.loads(page.locator(".candidate code").first.inner_text())
    scores.first.fill("1,5")
    scores.first.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("no comma")
    scores.first.fill("-1.5")
    scores.first.press("Enter")
    expect(scores).to_have_count(1)
    press(page, "No score")
    assert job.until(lambda status: status["status"] == "succeeded")["failures"] == 1
    assert (job.result()["best"]["x"], job.last["best_fitness"]) == (shown, -1.5)


def test_a_large_result_is_not_polled(embedded, page, visit):
    job = embedded.api.submit(EXTERNAL | {"encoding": EXTERNAL["encoding"] | {"length": 10_000}})

    def score(fitness):
        [candidate] = job.post("ask", {"wait": 60})["candidates"]
        job.post("tell", {"results": [{"id": candidate["id"], "fitness": fitness}]})
        job.until(lambda status: status["best_fitness"] == fitness)

    score(2)
    reads = []
    page.on("request", lambda request: reads.append(request.url.endswith(f"{job.id}/result")))
    visit(f"/jobs/{job.id}")
    figure(page, "Evaluations")
    score(1)
    expect(card(page, "Evaluations")).to_contain_text("2 evaluations")
    assert sum(reads) == 1
    expect(page.get_by_text("The result is large")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("The result is large")).to_be_hidden()


def test_a_failed_job_says_why(embedded, page, visit):
    job = embedded.api.submit(EXTERNAL | {"stop": {"evaluations": 1}})
    [candidate] = job.post("ask", {"wait": 60})["candidates"]
    job.post("tell", {"results": [{"id": candidate["id"], "error": MARKUP}]})
    visit(f"/jobs/{job.id}")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    expect(card(page, "Evaluations").get_by_role("cell", name=MARKUP)).to_be_visible()


@pytest.mark.parametrize(
    ("example", "title", "trace", "count"),
    [
        ("tour", "Tour", None, lambda result: len(result["best"]["x"]) + 1),
        ("fleet", "Routes", "Depots", lambda result: 2 * len(result["report"]["routes"])),
        ("curve-fit", "Fit", "Residual", lambda result: len(result["report"]["residuals"])),
        ("wavelengths", "Chosen columns", "Chosen", lambda result: len(result["best"]["x"])),
        ("flow-shop", "Timetable", "Jobs", lambda result: len(result["report"]["timetable"])),
        ("schedule", "Timetable", "Late", lambda result: len(result["report"]["late"])),
        ("knapsack", "Packing", "Packed", lambda result: result["report"]["count"]),
        ("schemata", "Schema counts", "11111**********", lambda _: 4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_problem_gets_its_picture(embedded, page, visit, example, title, trace, count):
    definition = json.loads((EXAMPLES / f"{example}.json").read_text())
    if file := definition["fitness"].get("dataset"):
        content = (EXAMPLES / file.removeprefix("@")).read_bytes()
        definition["fitness"]["dataset"] = embedded.api.upload(content, "table")
    definition.setdefault("algorithm", {"type": "generational"})
    job = embedded.api.run(definition | {"stop": {"generations": 3}})
    visit(f"/jobs/{job.id}")
    traces, _ = figure(page, title)
    assert len(traces[trace]["x"]) == count(job.result())


@pytest.mark.parametrize(("problem", "per_member"), [("zdt1", 1), ("dtlz2", 4)])
def test_a_front_is_drawn_whole(embedded, page, visit, problem, per_member):
    job = embedded.api.run(
        {"fitness": {"type": problem, "dimensions": 5}, "stop": {"generations": 3}}
    )
    visit(f"/jobs/{job.id}")
    [trace] = figure(page, "Pareto front")[0].values()
    assert len(trace["x"]) == per_member * job.last["front_size"]
    assert "Hypervolume" in figure(page, "Convergence")[0]


def test_names_stay_text_in_plots_and_fit_a_phone(embedded, page, visit):
    variables = {
        MARKUP: {"type": "real", "low": 0, "high": 1},
        "kind": {"type": "categorical", "choices": ["<b>x</b>", "&amp;"]},
    }
    encoding = {"type": "mixed", "variables": variables}
    job = embedded.api.submit(EXTERNAL | {"name": "w" * 200, "encoding": encoding, "seed": 1})
    score_to_the_end(job, lambda x: x[MARKUP])
    page.set_viewport_size({"width": 360, "height": 740})
    visit(f"/jobs/{job.id}")
    plot = card(page, "Evaluations").locator(".plot")
    for words in (MARKUP, "<b>x</b>", "&amp;"):
        expect(plot).to_contain_text(words)
    expect(card(page, "Best candidate")).to_contain_text(MARKUP)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.set_viewport_size({"width": 1280, "height": 800})


def test_names_stay_text_when_hovered_and_the_theme_reaches_the_plots(embedded, page, visit):
    cities = {"coordinates": [[0, 0], [4, 3], [0, 3]], "labels": [MARKUP, "%{x}", "c"]}
    fitness = {"type": "tsp", **cities}
    job = embedded.api.run(SPHERE | {"fitness": fitness, "stop": {"generations": 0}})
    visit(f"/jobs/{job.id}")
    light = figure(page, "Tour")[1]["paper_bgcolor"]
    for at, name in enumerate(job.result()["best"]["x"]):
        card(page, "Tour").locator(".point").nth(at).hover(force=True)
        expect(page.locator(".hovertext")).to_have_text(name)
    press(page, "Switch between light and dark")
    assert figure(page, "Tour")[1]["paper_bgcolor"] != light
    press(page, "Switch between light and dark")


def test_a_large_job_puts_a_bounded_amount_on_the_page(embedded, page, visit):
    lots = random.Random(1)
    cities = [[lots.random(), lots.random()] for _ in range(4000)]
    small = {"type": "generational", "population_size": 2}
    fitness = {"type": "tsp", "coordinates": cities}
    tour = embedded.api.run({"fitness": fitness, "algorithm": small, "stop": {"generations": 3000}})
    visit(f"/jobs/{tour.id}")
    assert len(figure(page, "Tour")[0][None]["x"]) == 4001
    assert len(figure(page, "Convergence")[0]["Mean"]["x"]) <= 800
    assert page.locator("*").count() < 2000

    large = {"type": "generational", "population_size": 500}
    box = embedded.api.submit(
        EXTERNAL | {"algorithm": large, "runs": 2, "stop": {"evaluations": 2000}}
    )
    score_to_the_end(box, sum)
    visit(f"/jobs/{box.id}")
    for run in "10":
        page.get_by_label("Run", exact=True).select_option(run)
        caption = f"600 evaluations of run {run}, sampled from 1,000"
        expect(card(page, "Evaluations")).to_contain_text(caption)
