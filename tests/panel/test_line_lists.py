"""A line list is counted, and nothing else about its people leaves it."""

import numpy as np
import pandas as pd
import pytest

from epicausal import EpicausalError, read_panel
from epicausal.pipelines.data import open_groups, open_panel, open_releases

SECRETS = ("Quill", "1953", "Elm Street", "Baker")


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    onset = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(70, size=600), "D")
    columns = {
        "name": [f"Quill {number}" for number in range(600)],
        "date_of_birth": "1953-05-17",
        "home": [f"{number} Elm Street" for number in range(600)],
        "job": rng.choice(["Baker", "Nurse"], 600),
        "district": rng.choice(["Alder", "Briar"], 600),
        "onset_date": onset,
        "report_date": onset + pd.to_timedelta(rng.integers(9, size=600), "D"),
        "death_date": (onset + pd.Timedelta(days=20)).where(rng.random(600) < 0.05),
    }
    return pd.DataFrame(columns)


def by_week(people):
    return pd.crosstab(people["district"], people["onset_date"].dt.to_period("W"))


def test_only_counts_leave(people, save):
    panel = read_panel(save(people), line_list=True)
    np.testing.assert_array_equal(panel["cases"], by_week(people))
    assert set(panel.variables) == {"region", "time", "cases"}
    assert not any(secret in str(panel.to_dict()) for secret in SECRETS)


def test_times_of_day_make_no_difference(people):
    timed = people.assign(onset_date=people["onset_date"] + pd.to_timedelta(people.index, "min"))
    np.testing.assert_array_equal(read_panel(timed, line_list=True)["cases"], by_week(people))


def test_report_dates_give_releases(people):
    known = open_releases(people, counts="cases", line_list=True)[pd.Timestamp("2024-02-14")]["cases"]
    np.testing.assert_array_equal(known, by_week(people.query("report_date <= '2024-02-14'")).iloc[:, :6])


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda each: each, {}, "--line-list"),
        (lambda each: each.drop(columns=["date_of_birth", "report_date", "death_date"]), {}, "--line-list"),
        (
            lambda each: each[["name", "district", "onset_date", "job"]].assign(case=range(600), death=1),
            {},
            "--line-list",
        ),
        (lambda each: each[["district", "onset_date"]].assign(cases=1), {}, "--line-list"),
        (lambda each: each, {"line_list": True, "region": "home"}, "would identify people"),
        (lambda each: each, {"line_list": True, "time": "date_of_birth"}, "identifies a person"),
        (lambda each: each, {"line_list": True, "where": "job=Smith"}, "No row"),
        (
            lambda each: each.assign(onset_date=each["onset_date"].mask(each.index == 5, "1953-05-17")),
            {"line_list": True},
            "row 7",
        ),
        (lambda each: each.assign(cases=2), {"line_list": True}, "has counts in 'cases'"),
    ],
)
def test_no_refusal_quotes_a_person(change, options, cause, people, save):
    with pytest.raises(EpicausalError, match=cause) as refusal:
        open_panel(save(change(people)), counts="cases", **options)
    assert not any(secret in str(refusal.value) for secret in SECRETS)


def test_groups_are_counted_but_not_single_people(people):
    groups = open_groups(people, "job", counts="cases", line_list=True)
    np.testing.assert_array_equal(groups["Baker"]["cases"], by_week(people.query("job == 'Baker'")))
    with pytest.raises(EpicausalError, match="would identify people"):
        open_groups(people, "name", counts="cases", line_list=True)


def test_a_line_list_joins_a_policy(people):
    policy = pd.DataFrame({"district": ["Alder", "Briar"], "start": ["2024-02-05", ""]})
    panel = read_panel([policy, people], line_list=True)
    assert (panel["cases"].sum(), panel["policy"].sum()) == (600, 5)
