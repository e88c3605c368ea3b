#!/usr/bin/env bash
# Minimizes (x - 1)^2 + (y + 2)^2 through ask and tell, with curl and jq.
set -euo pipefail
api=${GENEPOOL_URL:-http://127.0.0.1:8000}/v1/jobs

call() {
  curl --silent --show-error --fail-with-body --retry 5 --retry-connrefused \
    --header "Authorization: Bearer ${GENEPOOL_API_KEY:-}" "$@"
}

# The key lets curl repeat this request without making a second job.
job=$(call "$api" --header "Idempotency-Key: $(date +%s)-$$-$RANDOM" --data '{
  "name": "ask and tell in curl",
  "seed": 1,
  "goal": "minimize",
  "encoding": {"type": "real", "length": 2, "low": -5, "high": 5},
  "fitness": {"type": "external", "concurrency": 10},
  "stop": {"evaluations": 100}
}' | jq -r .id)

while true; do
  asked=$(call "$api/$job/ask" --data '{"count": 10, "wait": 10}')
  [ "$(jq -r .status <<<"$asked")" = running ] || break
  # Your own measurement goes here.
  results=$(jq '{results: [.candidates[] |
    {id, fitness: (pow(.x[0] - 1; 2) + pow(.x[1] + 2; 2))}]}' <<<"$asked")
  call "$api/$job/tell" --data "$results" | jq '.rejected[]' >&2
done

call "$api/$job/result" | jq .best
