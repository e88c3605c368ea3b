"""The Compose file, without a container engine: its commands run as local processes."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from genepool.settings import ServiceSettings
from tests.support.api import Api, eventually
from tests.support.deployment import Deployment, clean_environment
from tests.support.jobs import http_job
from tests.support.servers import Redis, require_program

ROOT = Path(__file__).parents[2]
TEXT = (ROOT / "docker-compose.yml").read_text()
SERVICES = yaml.safe_load(re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", TEXT))["services"]


class ComposeDeployment(Deployment):
    def __init__(self, folder, addresses):
        super().__init__(folder)
        self.on_celery = True
        self.addresses = addresses | {"8000": str(self.port), "/data/": f"{folder}/"}

    def localized(self, text):
        return re.sub("|".join(self.addresses), lambda found: self.addresses[found[0]], text)

    def launch(self, command, *_):
        service = SERVICES["api" if command == "serve" else command]
        given = {name: self.localized(text or "") for name, text in service["environment"].items()}
        self.environment = clean_environment() | given
        assert service["command"][0] == "genepool"
        return super().launch(*map(self.localized, service["command"][1:]))


@pytest.fixture(scope="module")
def composed(tmp_path_factory, postgres):
    postgres.new_database(SERVICES["postgres"]["environment"]["POSTGRES_DB"])
    with Redis() as broker:
        addresses = {
            "postgres:5432": f"127.0.0.1:{postgres.port}",
            "redis:6379": f"127.0.0.1:{broker.port}",
        }
        with ComposeDeployment(tmp_path_factory.mktemp("compose"), addresses) as deployment:
            [key] = re.findall(r"gp_\w+", deployment.log)
            deployment.api = Api(deployment.api.url, key)
            yield deployment


def test_compose_accepts_the_file():
    checked = subprocess.run(
        [require_program("docker-compose"), "--file", ROOT / "docker-compose.yml", "config"],
        capture_output=True,
        text=True,
    )
    assert checked.returncode == 0, checked.stderr
    services = yaml.safe_load(checked.stdout)["services"]
    assert set(services) == {"api", "worker", "postgres", "redis"}
    assert [name for name, service in services.items() if "ports" in service] == ["api"]


def test_every_setting_can_be_given():
    names = {f"GENEPOOL_{name.upper()}" for name in ServiceSettings.model_fields}
    assert set(SERVICES["api"]["environment"]) == set(SERVICES["worker"]["environment"]) == names


def test_it_needs_the_key_that_it_printed_and_then_runs_a_job(composed):
    assert Api(composed.api.url).request("GET", "/v1/jobs").status == 401
    job = composed.api.run({"fitness": {"type": "sphere", "dimensions": 2}, "seed": 1})
    assert job.last["status"] == "succeeded"


def test_the_api_and_the_workers_share_a_secret_key_on_a_volume(composed):
    for service in (SERVICES["api"], SERVICES["worker"]):
        assert service["environment"]["GENEPOOL_SECRET_KEY_FILE"] == "/data/genepool.key"
        assert "secret-key:/data" in service["volumes"]
    assert (composed.folder / "genepool.key").exists()


def test_its_workers_refuse_to_call_loopback(composed, serve):
    endpoint = serve(lambda call: 1)
    job = composed.api.run(http_job(endpoint) | {"webhook": {"url": endpoint.url}})
    assert job.last["status"] == "failed"
    assert "GENEPOOL_ALLOWED_TARGETS" in job.last["error"]
    [refusal, *_] = eventually(lambda: composed.events("a webhook failed"))
    assert (refusal["job_id"], refusal["reason"]) == (job.id, "the address is not allowed")
    assert endpoint.calls == []


def test_the_images_health_check_passes_whatever_the_proxy(composed, serve):
    [check] = re.findall(r"^ +CMD (.+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    program, *arguments = map(composed.localized, json.loads(check))
    proxy = serve(lambda call: 1)
    environment = {"http_proxy": proxy.url}
    subprocess.run([composed.program.with_name(program), *arguments], env=environment, check=True)
    assert proxy.calls == []
