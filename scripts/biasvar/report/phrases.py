"""Stored numbers as they stand in the report's prose and tables."""

import math

from biasvar.analysis.analysis import Analysis
from biasvar.core.terms import Place
from biasvar.text.numbers import significant, with_error
from biasvar.text.words import Words

ABOUT_ZERO = "≈ 0"


def shown(words: Words, value: float) -> str:
    return words("closing.infinite") if math.isinf(value) else significant(value)


def stated(words: Words, study: Analysis, term: str, place: Place) -> str:
    """What is known of a term, for one estimator in one cell."""
    known = study.at(term, place)
    if math.isnan(known.se):
        return words("closing.unresolved")
    if term == "bias2" and study.is_about_zero(known, study.at("mse", place).value):
        return ABOUT_ZERO
    return with_error(*known, 1) if known.se else shown(words, known.value)


def case_name(words: Words, name: str, what: str) -> str:
    """An entry that is named for its kind or its target has a name in words."""
    return words(f"report.claims.case.{what}") if name == what else name
