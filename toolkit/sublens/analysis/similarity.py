"""How alike texts are, by their runs of letters. It needs no word breaks and no model, so it suits Japanese."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

Vectors: TypeAlias = Any  # a scipy.sparse.csr_array with one row of length 1 per text

JAPANESE = r"[\p{Hiragana}\p{Katakana}\p{Han}]"
# What is asked for comes first; pasted logs and code follow it.
_LETTERS_READ = 400
_HASH_BITS = 20
_MIXER = np.uint32(0x9E3779B1)
_FIRST_WIDE_LETTER = 0x3000


def normalised(text: pl.Expr) -> pl.Expr:
    return text.str.slice(0, _LETTERS_READ).str.normalize("NFKC").str.to_lowercase()


def vectorise(texts: pl.Series) -> Vectors:
    """TF-IDF over runs of four letters, or of two in scripts where a letter says more."""
    from scipy import sparse

    words = " " + normalised(pl.lit(texts)).str.replace_all(r"[^\p{L}\p{M}]+", " ").str.strip_chars() + " \n"
    joined = pl.select(words.str.join("")).item() + "\n" * 3
    letters = np.frombuffer(joined.encode("utf-32-le"), dtype=np.uint32)
    is_end, is_wide = letters == ord("\n"), letters >= _FIRST_WIDE_LETTER
    pairs = (letters[:-1] * _MIXER + letters[1:]) * _MIXER
    fours = (pairs[:-2] * _MIXER + pairs[2:]) * _MIXER
    is_pair = is_wide[:-3] & is_wide[1:-2]
    stops = is_end | is_wide
    is_kept = is_pair | ~(stops[:-3] | stops[1:-2] | stops[2:-1] | stops[3:])
    columns = (np.where(is_pair, pairs[:-2], fours)[is_kept] >> (32 - _HASH_BITS)).astype(np.int32)
    row_starts = np.append(0, np.cumsum(is_kept, dtype=np.int32)[is_end[:-3]])
    counts = (np.ones(len(columns), np.float32), columns, row_starts)
    vectors = sparse.csr_array(counts, shape=(len(texts), 1 << _HASH_BITS))
    vectors.sum_duplicates()
    text_counts = np.bincount(vectors.indices)[vectors.indices]
    vectors.data = (1 + np.log(vectors.data)) * np.log(1 + len(texts) / text_counts)
    vectors.data /= np.repeat(_lengths(vectors), np.diff(vectors.indptr))
    return vectors


@dataclass(frozen=True)
class Likeness:
    """Cosines, with a row for each text and a column for each group."""

    scores: NDArray[np.float64]
    is_member: NDArray[np.bool_]


def likeness(vectors: Vectors, rows: pl.Series, groups: pl.Series, group_count: int) -> Likeness:
    """Compares each text with the mean of each group. Text `rows[i]` is in group `groups[i]`.

    A text is left out of its own group, or it would always resemble it. Means keep the time in proportion
    to the number of texts, and let what a group's texts share outweigh what each is about.
    """
    from scipy import sparse

    places = (groups.to_numpy(), rows.to_numpy())
    membership = sparse.csr_array((np.ones(len(rows), bool), places), shape=(group_count, vectors.shape[0]))
    sums = membership.astype(float) @ vectors
    is_member = membership.toarray().T
    own = is_member * _lengths(vectors)[:, None]
    products = (vectors @ sums.T).toarray() - own
    squared_lengths = _lengths(sums) ** 2 - 2 * products * own - own
    return Likeness(np.where(products > 1e-9, products / np.sqrt(np.maximum(squared_lengths, 1e-9)), 0), is_member)


def _lengths(vectors: Vectors) -> NDArray[np.float64]:
    lengths: NDArray[np.float64] = np.sqrt(vectors.power(2).sum(axis=1))
    return lengths
