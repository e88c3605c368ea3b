from playwright.sync_api import expect


def test_a_jobs_warnings_are_shown_as_text(embedded, page, visit):
    content = b"<img src=x><b>Round 7</b>\n\nname,x,y,load\na,0,0,1\nb,4,0,2\nc,4,3,3\n"
    fitness = {"type": "tsp", "dataset": embedded.api.upload(content, "table")}
    job = embedded.api.run({"fitness": fitness, "stop": {"generations": 1}})
    visit(f"/jobs/{job.id}")
    warnings = page.get_by_role("region", name="Warnings")
    expect(warnings.get_by_role("listitem")).to_have_text(job.last["warnings"])
    expect(warnings).to_contain_text("<img src=x><b>Round 7</b>")
