"""nginx in front of a service, set up as the manual says."""

import re
import signal
import socket

from tests.support.manual import ROOT
from tests.support.servers import Server, require_program

_CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {folders}
    server {{
        listen 127.0.0.1:{port};
        {location}
    }}
}}
"""
_BUFFERED = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx(Server):
    def __init__(self, service_url):
        self.program = require_program("nginx", "/usr/sbin")
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/genepool"
        manual = (ROOT / "docs/how-to/deployment.md").read_text()
        [location] = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)
        configuration = _CONFIGURATION.format(
            folders=" ".join(f"{each}_temp_path {self.folder};" for each in _BUFFERED),
            port=self.port,
            location=location.replace("http://127.0.0.1:8000", service_url),
        )
        (self.folder / "nginx.conf").write_text(configuration)

    def start(self):
        command = [self.program, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]
        self._launch(command, self._listens, ConnectionError)

    def stop(self, how=signal.SIGTERM):
        super().stop(how)

    def _listens(self):
        with socket.create_connection(("127.0.0.1", self.port)):
            return True
