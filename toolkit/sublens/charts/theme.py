"""The look that all charts share, and how they reach a notebook without the network."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias
from zlib import crc32

import altair as alt
import polars as pl
import vl_convert

from sublens.prices import family, price_key
from sublens.text import printable

Chart: TypeAlias = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart

WIDTH = 560
NO_TITLE = alt.Undefined
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, SKY, RED, PINK, YELLOW = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#56b4e9",
    "#d55e00",
    "#cc79a7",
    "#f0e442",
)
GREY, LIGHT_GREY, INK = "#8a929b", "#d5d9de", "#1f2933"

_PALETTE = (BLUE, ORANGE, GREEN, SKY, RED, PINK, "#332288", "#999933", "#882255", YELLOW)
_FIXED = {
    "completed": BLUE,
    "failed": RED,
    "max_turns": ORANGE,
    "stopped": PINK,
    "refused": INK,
    "unfinished": GREY,
    # Told triggers are warm and chosen ones are blue.
    "mention": "#882255",
    "named": RED,
    "instructed": ORANGE,
    "primed": YELLOW,
    "requested": SKY,
    "auto": BLUE,
    "told": ORANGE,
    "chosen": BLUE,
    "(main thread)": GREY,
    "(internal)": LIGHT_GREY,
    "(unknown)": "#b4bac1",
    "(other)": "#5f6b76",
    "Explore": GREEN,
    "Plan": PINK,
    "general-purpose": SKY,
}
# A family has one hue, and its versions are shades of it.
_FAMILY_SHADES: dict[str, tuple[str, ...]] = {
    "opus": ("#0072b2", "#003f66", "#56b4e9", "#a6d5f2"),
    "sonnet": ("#e69f00", "#8f6200", "#f5c95c", "#d55e00"),
    "haiku": ("#009e73", "#005c43", "#7fd4bb", "#44aa99"),
    "fable": ("#cc79a7", "#882255", "#e8b9d3", "#aa4499"),
    "mythos": ("#332288", "#8877dd", "#bbb0f0", "#5544aa"),
}
# The first ships with vl-convert, which measures text three times as fast with it. Arial has the same widths.
_FONT = "'Liberation Sans', Arial, 'Hiragino Sans', 'Noto Sans CJK JP', 'Yu Gothic', sans-serif"


def colors(names: Iterable[str]) -> alt.Scale:
    """A colour scale for agents, models, outcomes or triggers, in the order given.

    A name has the same colour in every chart, unless another name in the same chart has claimed it.
    """
    domain = list(dict.fromkeys(names))
    chosen = {name: _FIXED[name] for name in domain if name in _FIXED}
    for name in sorted(set(domain) - chosen.keys()):
        shades = _FAMILY_SHADES.get(family(name) or "") if re.search(r"\d", name) or name in _FAMILY_SHADES else None
        if shades:
            version = [int(number) for number in re.findall(r"\d+", price_key(name))]
            start = (sum(version) + 1) % len(shades) if version else 0
        else:
            shades, start = _PALETTE, crc32(name.encode()) % len(_PALETTE)
        candidates = [*shades[start:], *shades[:start], *_PALETTE]
        chosen[name] = next((color for color in candidates if color not in chosen.values()), candidates[0])
    return alt.Scale(domain=domain, range=[chosen[name] for name in domain])


def title(text: str, subtitle: str | list[str] = "") -> alt.Title:
    return alt.Title(printable(text), subtitle=subtitle or alt.Undefined)


def drawable(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Only these columns, since a chart carries its data, with no control characters and NULL names shown."""
    text = pl.col(pl.String).str.replace_all(r"[\x00-\x1f\x7f-\x9f]", " ").fill_null("(unknown)")
    return frame.select(columns).with_columns(text)


def empty(heading: str, reason: str = "Nothing to show in this selection.") -> Chart:
    """Stands in for a chart that has no data, and says why."""
    note = alt.Chart(pl.DataFrame({"note": [reason]})).mark_text(align="left", x=0, color=GREY, fontSize=13)
    chart: Chart = note.encode(text="note:N").properties(title=title(heading), width=WIDTH, height=36)
    return chart


def to_svg(chart: Chart) -> str:
    return _svg(chart.to_dict(validate=False))


def _svg(spec: dict[str, Any]) -> str:
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def _render(spec: dict[str, Any], **_: object) -> dict[str, Any]:
    """JupyterLab draws the live chart with its own Vega-Lite 5; anywhere else shows the picture."""
    live = spec | {"$schema": "https://vega.github.io/schema/vega-lite/v5.json"}
    return {"application/vnd.vegalite.v5+json": live, "image/svg+xml": _svg(spec), "text/plain": "<chart>"}


@alt.theme.register("sublens", enable=True)
def _theme() -> alt.theme.ThemeConfig:
    label: Any = {"labelColor": INK, "titleColor": "#52606d", "labelFontSize": 12, "titleFontSize": 12}
    label |= {"titleFontWeight": "normal", "labelLimit": 260}
    return {
        "config": {
            # A light card stays readable in JupyterLab's dark theme and in print.
            "background": "white",
            "padding": 12,
            "font": _FONT,
            "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": 220, "step": 22},
            "title": {
                "anchor": "start",
                "color": INK,
                "subtitleColor": "#52606d",
                "fontSize": 15,
                "offset": 12,
            },
            "axis": label | {"gridColor": "#eceff2", "domainColor": LIGHT_GREY, "tickColor": LIGHT_GREY},
            "axisBand": {"ticks": False, "labelPadding": 6},
            "legend": label,
            "header": label,
            "mark": {"color": BLUE},
            "text": {"color": INK},
            "range": {"category": list(_PALETTE)},
        }
    }


alt.renderers.register("sublens", _render)
alt.renderers.enable("sublens")
