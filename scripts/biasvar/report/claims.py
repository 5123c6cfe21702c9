"""Common claims. Each is split into parts, and each part is judged by one rule on shown numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from biasvar.analysis.analysis import Analysis, Places
from biasvar.analysis.gaps import is_clear
from biasvar.analysis.trends import course
from biasvar.report.phrases import case_name
from biasvar.report.stored import Results, dimension_studies, of_kind
from biasvar.text.describe import Describer
from biasvar.text.names import Names
from biasvar.text.numbers import significant, with_error


class Part(NamedTuple):
    holds: bool
    failure: str  # the key of the sentence to say if it does not
    case: str
    evidence: str


class Claim(NamedTuple):
    text: str
    verdict: str
    failures: list[str]
    evidence: list[str]


def claims(words: Describer, results: Results) -> list[Claim]:
    judges = {"k": _error_grows_with_k, "p": _variance_grows, "edge": _edge, "stable": _stability}
    parts_by_claim = {key: list(judge(words, results)) for key, judge in judges.items()}
    return [_claim(words, key, parts) for key, parts in parts_by_claim.items() if parts]


def _claim(words: Describer, key: str, parts: list[Part]) -> Claim:
    failed = [part for part in parts if not part.holds]
    verdict = "true" if not failed else "false" if len(failed) == len(parts) else "partly"
    failures = [
        words(
            f"report.claims.{key}.{failure}",
            cases=words.joined([part.case for part in failed if part.failure == failure]),
        )
        for failure in dict.fromkeys(part.failure for part in failed)
    ]
    text, evidence = words(f"report.claims.{key}.claim"), {part.evidence: None for part in parts}
    return Claim(text, words(f"report.claims.{verdict}"), failures, [*evidence])


def _followed(
    words: Describer, case: str, analysis: Analysis, name: str, places: Places
) -> tuple[str, str]:
    """The course of a term along the last column of `places`, and a sentence with the numbers."""
    (kind, turn), (values, se) = course(analysis, name, places), analysis.known(name, places)
    dim = places.columns[-1]
    points = {
        key: words(
            "report.claims.point",
            value=with_error(values[i], se[i]),
            place=words.place(dim, places[dim].tolist()[i]),
        )
        for key, i in {"first": 0, "turn": turn, "last": -1}.items()
    }
    term = words(f"verdict.term.{name.removeprefix('curve_')}")
    return kind, words(f"report.claims.course.{kind}", case=case, term=term, **points)


def _error_grows_with_k(words: Describer, results: Results) -> Iterator[Part]:
    for name, fit in of_kind(results, "fit").items():
        if "bayes_error" in fit.result and fit.result.sizes.get("k", 0) > 1:
            case = case_name(words, name, fit.contents.keys["kind"])
            words, places = words.about(fit.contents), fit.places("curve_test_error")
            for term in "train_error", "test_error":
                trend, evidence = _followed(words, case, fit, f"curve_{term}", places)
                failure = "dips" if (term, trend) == ("test_error", "dips") else term
                yield Part(trend == "rises", failure, case, evidence)


def _variance_grows(words: Describer, results: Results) -> Iterator[Part]:
    """It is usually said of the bump, so the cubic counts only where there is none."""
    studies = dimension_studies(results)
    of_bump = {
        name: pair for name, pair in studies.items() if pair[0].contents.keys["target"] == "bump"
    }
    for name, (study, places) in (of_bump or studies).items():
        case = case_name(words, name, study.contents.keys["target"])
        for term, claimed in ("bias2", "level"), ("variance", "rises"):
            if np.isfinite(study.known(term, places).value).all():
                trend, evidence = _followed(words, case, study, term, places)
                is_collapse = of_bump and (term, trend) == ("variance", "peaks")
                yield Part(trend == claimed, "collapse" if is_collapse else term, case, evidence)


def _edge(words: Describer, results: Results) -> Iterator[Part]:
    for geometry in (analysis.result for analysis in of_kind(results, "geometry").values()):
        if 10 in geometry["dimension"]:
            edge = geometry["edge_length"].sel(dimension=10, fraction=0.01).item()
            evidence = words("report.claims.edge.evidence", edge=significant(edge, 4))
            yield Part(round(100 * edge) == 63, "differs", "", evidence)


def _stability(words: Describer, results: Results) -> Iterator[Part]:
    """Its sentences are about the votes on a generated dataset."""
    for name, resamples in of_kind(results, "resamples").items():
        contents = resamples.contents
        has_votes = {"bias", "variance_hurts"} <= set(contents.terms.names())
        if contents.grid or not has_votes or not contents.of_family("least_squares"):
            continue
        for member in contents.of_family("knn")[:4]:
            estimator = Names(words, contents).title(member.label)
            dataset = case_name(words, name, contents.keys["kind"])
            case = words("report.claims.stable.case", estimator=estimator, name=dataset)
            both = pd.DataFrame({"estimator": [member.label, "least_squares"]})
            shown, holds = {}, {}
            for term in "loss", "variance", "bias":
                is_above, is_below = is_clear(resamples.gaps(term, both, both[::-1]))
                holds[term] = is_above if term == "variance" else is_below
                shown[term] = list(map(with_error, *resamples.known(term, both), strict=True))
            evidence = words("report.claims.stable.evidence", case=case, **shown)
            yield from (Part(holds[term], term, case, evidence) for term in holds)
