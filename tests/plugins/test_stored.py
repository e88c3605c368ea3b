"""Stored specs that name what is not installed."""

import json

import pytest
from pydantic import ValidationError

from genepool.spec.errors import MissingPluginError
from genepool.spec.stored import read_spec, require_plugins

ALGORITHM = {"type": "generational", "mutation": [{"type": "gone", "strength": 2}]}


def stored(**fitness):
    return json.dumps({"fitness": {"type": "http"} | fitness, "algorithm": ALGORITHM})


def test_a_missing_operator_is_shown_and_named_and_secrets_stay_masked():
    spec = read_spec(stored(url="http://127.0.0.1/", headers={"Key": "hunter22"}))
    shown = spec.model_dump_json()
    assert json.loads(shown)["algorithm"] == ALGORITHM and "hunter22" not in shown
    with pytest.raises(MissingPluginError, match="algorithm needs 'gone'"):
        require_plugins(spec)


def test_a_black_box_that_does_not_load_is_never_shown_as_it_was_stored():
    with pytest.raises(ValidationError):
        read_spec(stored(url="no address", headers={"Key": "hunter22"}))
