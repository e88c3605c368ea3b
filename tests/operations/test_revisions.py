"""A correction or a new space that no worker has taken in survives a crash."""

from sqlalchemy import select

from genepool.jobs import control, corrections
from genepool.jobs.service import Service
from genepool.settings import ServiceSettings
from genepool.store.cipher import Cipher
from genepool.store.tables import jobs
from tests.service.test_ask_and_tell import ask, tell
from tests.service.test_corrections import change, drive
from tests.support.deployment import SECRET_KEY, kill_group
from tests.support.jobs import BOX, external_job, sphere
from tests.support.local import Silent


def test_a_crash_only_delays_a_correction_and_a_new_space(deploy, mode):
    deployment = deploy(mode, workers=1, lease_seconds=2)
    job = deployment.api.submit(external_job({"evaluations": 12}))
    typo, out = ask(job, count=2)
    tell(job, {"id": typo["id"], "fitness": -785, "x": [2, 2]})
    assert job.result()["best"]["fitness"] == -785
    for command in filter(None, (deployment.server, deployment.worker)):
        kill_group(command)

    # The changes are committed, but their wake-ups and their answers are lost.
    service = Service(ServiceSettings(), deployment.database, Silent(), Cipher(SECRET_KEY))
    with service.database.read() as connection:
        project = connection.execute(select(jobs.c.project)).scalar_one()
    fix, narrow = {"fitness": 78.5}, {"encoding": BOX | {"low": 1}}
    corrections.replace(service, project, job.id, typo["id"], corrections.Correction(**fix))
    control.resume(service, project, job.id, control.Resumption(**narrow))

    deployment.start()
    assert len(change(job, "PUT", typo["id"], fix)["replaced"]) == 1
    job.post("resume", narrow)
    assert tell(job, {"id": out["id"], "fitness": 99})["rejected"] == []
    later = [each["x"] for each in drive(job)]
    assert len(later) == 10 and min(map(min, later)) >= 1
    assert job.last["best_fitness"] == min(map(sphere, later))
