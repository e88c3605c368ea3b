"""The service's parts in the test's own process, where it can watch them and set their clock."""

from genepool.jobs import submission
from genepool.jobs.service import Service
from genepool.settings import ServiceSettings
from genepool.spec.definition import Job
from genepool.store.schema import migrate
from genepool_worker.compute import ComputeHost
from genepool_worker.worker import Worker
from tests.support.deployment import SECRET_KEY


class Silent:
    def notify(self, queue, times=1):
        pass

    def is_reachable(self):
        return True


class LocalService:
    """Nothing runs until the test says so."""

    def __init__(self, url, **settings):
        self.settings = ServiceSettings(database_url=url, secret_key=SECRET_KEY, **settings)
        self.worker = Worker(self.settings, "compute", Silent())
        self.database = self.worker.database
        migrate(self.database)
        self.service = Service(self.settings, self.database, Silent(), self.worker.cipher)

    def submit(self, definition, project="default"):
        return submission.submit(self.service, project, Job.model_validate(definition), None)

    def run(self, definition, project="default"):
        job = self.submit(definition, project)
        ComputeHost(self.worker).wake()
        return self.now(job)

    def now(self, job):
        return self.service.job(job.project, job.id)

    def close(self):
        self.worker._held.clear()
        self.service.reserve.release()
        self.database.engine.dispose()
