"""A made-up batch reactor behind HTTP: `python simulator.py [HOST:PORT]`.

A feed turns into the product, which decays into waste. Heat speeds up both steps.
"""

import json
import math
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADDRESS = "127.0.0.1:9000"
MOST_WASTE = 0.1
STEPS = 200
CATALYSTS = {"nickel": (1.0, 1.0), "copper": (0.6, 0.3), "platinum": (3.0, 2.5)}
"""By how much each multiplies the rates of the two steps."""


def simulate(temperature, minutes, catalyst):
    """Return the reply that the fitness protocol expects."""
    if catalyst == "platinum" and temperature > 440:
        return {"error": "The reaction ran away"}
    coldness = 1 / temperature - 1 / 400
    forming = CATALYSTS[catalyst][0] * 0.1 * math.exp(-4000 * coldness)
    decaying = CATALYSTS[catalyst][1] * 0.02 * math.exp(-7000 * coldness)
    feed, product, waste = 1.0, 0.0, 0.0
    for _ in range(STEPS):
        formed = -feed * math.expm1(-forming * minutes / STEPS)
        decayed = -product * math.expm1(-decaying * minutes / STEPS)
        feed, product, waste = feed - formed, product + formed - decayed, waste + decayed
    return {"fitness": product, "constraints": [waste - MOST_WASTE], "info": {"waste": waste}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = json.dumps(simulate(**request["x"])).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    host, port = (sys.argv[1] if len(sys.argv) > 1 else ADDRESS).split(":")
    with ThreadingHTTPServer((host, int(port)), Handler) as server:
        print(f"The simulator is at http://{host}:{server.server_port}", flush=True)
        server.serve_forever()
