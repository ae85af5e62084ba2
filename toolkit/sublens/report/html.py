"""The report as HTML that needs nothing but itself."""

from dataclasses import dataclass
from importlib.resources import files

import polars as pl
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from sublens import charts
from sublens.charts import theme
from sublens.report import opening
from sublens.report.contents import Contents
from sublens.report.findings import Finding
from sublens.report.sections import sections
from sublens.report.wording import pieces, plain
from sublens.text import printable

# Two fit side by side on a desk or on paper, and one on a phone with its labels still legible.
_CHART_WIDTH = 420


@dataclass(frozen=True)
class _Figure:
    title: str
    subtitle: str
    svg: Markup


def to_html(contents: Contents, findings: list[Finding], *, is_page: bool) -> str:
    """A whole page, or only the part that a notebook shows."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"rich": _rich, "plain": plain}
    folder = files("sublens.report")
    return environment.from_string((folder / "page.html.j2").read_text(encoding="utf-8")).render(
        is_page=is_page,
        style=Markup((folder / "page.css").read_text(encoding="utf-8")),
        title=opening.title(contents),
        subtitle=opening.subtitle(contents),
        notes=opening.notes(contents),
        headlines=opening.headlines(contents),
        basis=opening.basis(contents),
        verdict=opening.verdict(contents, findings),
        findings=findings,
        sections=sections(contents),
        draw=_figure,
    )


def _rich(sentence: str) -> Markup:
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(text) if is_name else text for text, is_name in pieces(sentence)
    )


def _figure(chart_name: str, frame: pl.DataFrame) -> _Figure:
    """The title moves out of the picture, so that it can wrap."""
    chart = getattr(charts, chart_name)(frame)
    heading = chart.title.to_dict(validate=False)
    subtitle = heading.get("subtitle", "")
    chart.title, chart.width, chart.padding = theme.NO_TITLE, _CHART_WIDTH, 4
    chart.autosize = {"type": "fit-x", "contains": "padding"}
    chart.config = {
        "legend": {"orient": "bottom", "columns": 2, "labelLimit": 120, "labelFontSize": 11},
        "axisY": {"labelLimit": 130},
        "axisX": {"labelOverlap": "parity", "labelSeparation": 8},
    }
    return _Figure(
        heading["text"],
        subtitle if isinstance(subtitle, str) else " ".join(subtitle),
        Markup(printable(theme.to_svg(chart))),
    )
