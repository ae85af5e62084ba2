"""How a plan or a result shows itself: a few sentences, then titled tables."""

from abc import ABC, abstractmethod
from html import escape

import polars as pl

from sublens.display import Answer, table_html
from sublens.text import printable

_LETTERS_SHOWN = 100


class Page(ABC):
    @property
    @abstractmethod
    def answer(self) -> Answer:
        """The main points, in sentences."""

    @abstractmethod
    def _tables(self) -> dict[str, pl.DataFrame]: ...

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables that have rows, by title, with long texts shortened."""
        shortened = pl.col(pl.String).map_elements(_shortened, return_dtype=pl.String)
        return {title: frame.with_columns(shortened) for title, frame in self._tables().items() if frame.height}

    def _repr_html_(self) -> str:
        tables = (f"<h4>{escape(title)}</h4>{table_html(frame)}" for title, frame in self.tables().items())
        return self.answer._repr_html_() + "".join(tables)

    def __repr__(self) -> str:
        with pl.Config(tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=_LETTERS_SHOWN + 1, tbl_width_chars=160):
            return "\n\n".join([repr(self.answer), *(f"{title}\n{frame}" for title, frame in self.tables().items())])


def _shortened(text: str) -> str:
    return printable(text[:_LETTERS_SHOWN]) + "…" * (len(text) > _LETTERS_SHOWN)
