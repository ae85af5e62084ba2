"""Picks the content words out of English and Japanese text, without a dictionary."""

import polars as pl

# In Japanese, a run of kanji or of katakana is close to a word, and hiragana is mostly grammar.
_WORD = r"[\p{Latin}\p{Cyrillic}\p{Greek}]{3,}|\p{Han}{2,}|[\p{Katakana}ー]{2,}|\p{Hangul}{2,}|[\p{Han}][いさ]"
_FUNCTION_WORDS = """
    about after again all also and any anything are around because been before being but can could did does
    doesn doing don each for from get give gives had has have her here him his how into isn its just let lets
    like made mainly make may more most much need new next not now off okay once one only other our out over
    please same say says she should some something still such take takes tell than thanks that the their them
    then there these they this those too under use used using very want was way well were what when where
    whether which while who why will with would yeah yes you your 願い 下さ"""
_ENDINGS = r"(?:ing|ed|es|er|e|s)$"


def words_of(lowercase_text: pl.Expr) -> pl.Expr:
    """A list of each text's distinct content words."""
    return lowercase_text.str.extract_all(_WORD).list.set_difference(_FUNCTION_WORDS.split())


def is_in_text(word: pl.Expr, text: pl.Expr) -> pl.Expr:
    """Whether the text has the word in some form: "reviews" will do for "reviewing"."""
    stem = pl.when(word.str.len_chars() > 4).then(word.str.replace(_ENDINGS, "")).otherwise(word)
    plain = text.str.normalize("NFKC").str.to_lowercase()
    starts_a_word = (" " + plain.str.replace_all("[^a-z]+", " ")).str.contains(" " + stem, literal=True)
    return pl.when(word.str.contains("^[a-z]+$")).then(starts_a_word).otherwise(plain.str.contains(word, literal=True))
