import subprocess
import sys
from datetime import date, timedelta

import polars as pl
import pytest
from pytest import approx

from sublens import charts
from sublens.charts.theme import to_svg

DRAWN = [
    ("cost", None),
    ("cost", ["agent_type", "week"]),
    ("cost", ["model", "run_id", "project"]),
    ("cost_change", None),
    ("cost_change", "agent_type"),
    ("cost_per_run", "agent_type"),
    ("cache_use", "agent_type"),
    ("model_mix", None),
    ("model_mix", "day"),
]


def marks(chart):
    spec = chart.to_dict(validate=False)
    return spec["datasets"][(spec if "data" in spec else spec["layer"][0])["data"]["name"]]


@pytest.mark.parametrize(("name", "by"), DRAWN)
def test_charts_draw_the_sample_and_an_empty_selection(sample, name, by):
    draw = getattr(charts, name)
    assert "role-mark" in to_svg(draw(getattr(sample, name)(by)))
    assert len(marks(draw(getattr(sample.where("2020-01-01", "2020-01-07"), name)(by)))) == 1


def test_an_unknown_cost_is_drawn_as_unknown(session, load):
    session.delegate("翻訳<b>\x1b", model="mystery")
    usage = load(session)
    picture = to_svg(charts.cost(usage.cost("agent_type")))
    assert ">unknown<" in picture and "翻訳&lt;b&gt;" in picture and "no known price" in picture
    assert "says nothing about quality" in to_svg(charts.what_if(usage.what_if("haiku")))


@pytest.mark.parametrize("by", [["day", "agent_type"], ["agent_type", "day"], ["agent_type"]])
def test_years_of_many_agents_fit_and_lose_nothing(by):
    days = pl.DataFrame({"day": [date(2024, 1, 1) + timedelta(days=n) for n in range(1000)]})
    agents = pl.DataFrame({"agent_type": [f"agent-{n}" for n in range(40)]})
    drawn = marks(charts.cost(days.join(agents, how="cross").select(*by, cost_usd=1.0)))
    assert len(drawn) <= 5000
    assert sum(mark["value"] for mark in drawn) == approx(40_000)


def test_idle_days_and_turns_with_no_time_keep_their_place():
    costs = pl.DataFrame({"day": [date(2026, 12, 1), date(2026, 12, 3), None], "cost_usd": [1.0, 2.0, None]})
    days = charts.cost(costs).to_dict(validate=False)["encoding"]["x"]["scale"]["domain"]
    assert days == ["2026-12-01", "2026-12-02", "2026-12-03", "(unknown)"]


@pytest.mark.parametrize("module", ["sublens.charts", "sublens.report.html"])
def test_the_checker_of_iris_is_put_off_but_still_works(module):
    script = f"""
import sys, {module}, jsonschema
print("rfc3987_syntax" in sys.modules, *(jsonschema.FormatChecker().conforms(iri, "iri") for iri in ("a:b", "a b")))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert (done.stdout, done.stderr) == ("False True False\n", "")
