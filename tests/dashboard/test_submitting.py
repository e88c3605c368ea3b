"""The new-job page, keys and the API reference, in a real browser."""

import re

from playwright.sync_api import expect

from tests.support.deployment import kill_group

GENERATIONAL = {"type": "generational", "population_size": 10}


def field(page, name):
    return page.get_by_label(name, exact=True)


def start(page, api):
    """Submit the form, and return the new job's spec."""
    page.get_by_role("button", name="Start job").click()
    page.wait_for_url(re.compile("#/jobs/"))
    return api.get(f"/v1/jobs/{page.url.rsplit('/', 1)[1]}/spec")


def test_an_example_brings_its_file_and_takes_the_catalogues_operators(embedded, page, visit):
    visit("/new")
    page.get_by_role("button", name="thirty invented villages").click()
    expect(page.get_by_text("places.csv · 30 rows")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("Ready")

    field(page, "Algorithm").select_option("generational")
    offered = field(page, "Crossover").evaluate("select => [...select].map(each => each.value)")
    assert offered[1:] == [entry["type"] for entry in embedded.api.get("/v1/catalog")["crossover"]]
    field(page, "Crossover").select_option("sbx")
    expect(field(page, "Crossover")).to_have_accessible_description(re.compile("pmx"))
    page.get_by_role("button", name="Start job").click()
    expect(field(page, "Crossover")).to_be_focused()

    field(page, "Crossover").select_option("pmx")
    field(page, "Probability").fill("0.5")
    page.get_by_role("button", name="Add a mutation").click()
    field(page, "Mutation").select_option("swap")
    field(page, "Generations").fill("2")
    field(page, "Tags").fill("one\ntwo")
    spec = start(page, embedded.api)
    assert spec["algorithm"]["crossover"] == {"type": "pmx", "probability": 0.5}
    assert [mutation["type"] for mutation in spec["algorithm"]["mutation"]] == ["swap"]
    assert (spec["stop"]["generations"], spec["tags"]) == (2, ["one", "two"])


def test_a_file_is_previewed_and_can_be_read_another_way(embedded, page, visit):
    def choose(content):
        file = {"name": "mine.csv", "mimeType": "text/csv", "buffer": content}
        field(page, "Data file").set_input_files(file)

    visit("/new")
    page.get_by_role("button", name="empty form").click()
    field(page, "Fitness").select_option("curve_fit")
    choose(b"")
    expect(page.locator(".preview").get_by_role("alert")).to_be_visible()
    choose(b"t,y\n1,2\n2,4\n3,6\n4,99\n")
    expect(page.get_by_text("mine.csv · 4 rows")).to_be_visible()
    page.get_by_text("Read it another way").click()
    field(page, "Last row").fill("4")
    page.get_by_role("button", name="Read again").click()
    expect(page.get_by_text("mine.csv · 3 rows")).to_be_visible()

    field(page, "Model").fill("a * t")
    field(page, "Response").fill("y")
    field(page, "Parameters").fill('{"a": ')
    expect(field(page, "Parameters")).to_have_accessible_description(re.compile("not JSON"))
    field(page, "Parameters").fill('{"a": {"low": 0, "high": 5}}')
    field(page, "Algorithm").select_option("generational")
    field(page, "Generations").fill("1")
    dataset = start(page, embedded.api)["fitness"]["dataset"]
    assert embedded.api.get(f"/v1/datasets/{dataset}")["rows"] == 3


def test_the_json_and_the_form_edit_one_job(page, visit):
    visit("/new")
    page.get_by_role("button", name="by ask and tell").click()
    expect(page.locator(".verdict")).to_contain_text("Ready")
    source = field(page, "The job as JSON")
    source.fill("{")
    expect(page.locator(".verdict")).to_contain_text("not a job's JSON")
    source.fill('{"fitness": {"type": "sphere", "dimensions": 0}}')
    expect(field(page, "Dimensions")).to_have_attribute("aria-invalid", "true")
    field(page, "Dimensions").fill("7")
    expect(source).to_have_value(re.compile('"dimensions": 7'))
    expect(page.locator(".verdict")).to_contain_text("Ready")


def test_a_clone_has_the_same_spec_even_with_a_long_seed(embedded, page, visit):
    fitness = {"type": "sphere", "dimensions": 2}
    definition = {"fitness": fitness, "algorithm": GENERATIONAL, "stop": {"generations": 1}}
    job = embedded.api.run(definition | {"seed": 2**62 + 1})
    visit(f"/jobs/{job.id}")
    page.get_by_role("link", name="Clone").click()
    assert start(page, embedded.api) == job.get("spec")
    assert job.id not in page.url


def test_the_api_reference_renders(embedded, page):
    page.goto(f"{embedded.api.url}/docs")
    page.get_by_text("Check Liveness").click()
    expect(page.get_by_role("button", name="Try it out")).to_be_visible()


def test_a_key_is_asked_for_and_an_outage_is_shown(deploy, page):
    service = deploy(workers=0)
    key = service.command("keys", "create").strip()
    page.goto(service.api.url)
    field(page, "API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_text("did not accept that key")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Try again").click()
    field(page, "API key").fill(key)
    page.keyboard.press("Enter")
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0

    kill_group(service.server)
    page.get_by_role("radio", name="Paused").check()
    expect(page.get_by_role("status")).to_contain_text("cannot be reached")
