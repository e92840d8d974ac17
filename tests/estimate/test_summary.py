"""A summary is a frozen, typed record, and also the mapping that summary.json holds."""

import copy
import json
import pickle

import pandas as pd
import pytest

from epicausal.summaries.common import Interval
from epicausal.summaries.estimate import Summary


def test_it_reads_as_a_record_and_as_a_mapping(result):
    summary = result.summary
    assert summary.trend.early.estimate == summary["trend"]["early"]["estimate"] == dict(summary)["trend"].early.ends[0]
    assert summary.checks[0].name == summary.get("checks")[0]["name"] == "comparison"
    assert summary.group is None and "group" not in summary
    assert pd.json_normalize(summary)["average.lower"].item() == summary.average.lower


def test_json_and_pickle_give_it_back(result):
    plain = json.loads(json.dumps(result.summary))
    assert plain == result.summary
    for again in (Summary(**plain), pickle.loads(pickle.dumps(result.summary)), copy.deepcopy(result.summary)):
        assert again == plain
        assert again.trend.parts["direct"].sign == result.summary.trend.parts["direct"].sign


def test_a_modifier_has_one_interval_or_one_for_each_category(result):
    one = {"estimate": 1.0, "lower": 0.5, "upper": None}
    modifiers = result.summary.replace(modifiers={"age": one, "kind": {"estimate": one, "other": one}}).modifiers
    assert isinstance(modifiers["age"], Interval)
    assert [each.sign for each in modifiers["kind"].values()] == [1, 1]


@pytest.mark.parametrize(
    "change",
    [
        lambda summary: summary.update(scale="linear"),
        lambda summary: summary["average"].__setitem__("estimate", 0),
        lambda summary: setattr(summary.trend, "verdict", None),
        lambda summary: summary.replace(verdict=None),
    ],
)
def test_it_cannot_be_changed(result, change):
    with pytest.raises(TypeError):
        change(result.summary)
