"""Standings in words, for the report and for the closing lines."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from biasvar.analysis.analysis import Analysis
from biasvar.analysis.ranking import Standing, ranked
from biasvar.analysis.tuning import tuned_in_first_cell
from biasvar.core.arrays import Array
from biasvar.core.terms import Place
from biasvar.report.phrases import shown, stated
from biasvar.storage.contents import Contents
from biasvar.text import describe
from biasvar.text.describe import Describer
from biasvar.text.names import Names
from biasvar.text.numbers import number, rounded, significant, with_error

MOST_ROWS = 4
Title = Callable[[str, bool], str]  # of a label, and whether it stands inside a sentence


class Verdict(NamedTuple):
    """About one cell, or about several with the same outcome."""

    term: str  # the key of the error that is compared
    where: str
    best: str = ""
    error: str = ""
    remark: str = ""
    has_rivals: bool = False
    tied: Sequence[str] = ()  # all of them, where the remark names only the first
    measure: str = ""  # the name of the error, for a column
    in_full: str = ""  # the error with its standard error, for a sentence
    inline: str = ""  # `best`, as it stands inside a sentence


def of_fit(words: Describer, fit: Analysis) -> list[Verdict]:
    term = "test_error" if describe.has_test_set(fit.contents.keys) else "cv_error"
    (standing,), words = ranked(fit, "test_error"), words.about(fit.contents)
    verdicts = [
        _of_one(
            words, term, "", standing.among_methods(fit.contents), Names(words, fit.contents).title
        )
    ]
    if "best_k" in fit.result and (of_k := ranked(fit, "curve_cv_error")[0]).runner_up:
        error = with_error(*(fit.result[f"best_k_error{end}"].item() for end in ("", "_se")))
        tied = words.listed([f"k = {k}" for k in of_k.tied], 1)
        remark = words("verdict.k_ties", other=tied) if tied else ""
        verdicts.append(Verdict("best_k_error", "", f"k = {of_k.best}", error, remark))
    return [_named(words, verdict) for verdict in verdicts]


def _named(words: Describer, verdict: Verdict) -> Verdict:
    return verdict._replace(measure=words(f"closing.term.{verdict.term}"))


def of_study(words: Describer, study: Analysis) -> list[Verdict]:
    """A few cells get one each. Of many, the question is which method wins, at its best setting."""
    contents, total = study.contents, study.terms.error
    words, standings = words.about(contents), ranked(study, total)
    names, verdicts = Names(words, contents), []
    groups = [[standing] for standing in standings]
    if len(contents.members) == 1:
        groups = groups[-1:]
    elif len(groups) > MOST_ROWS:
        groups = _by_outcome(standings, contents)
    for group in groups[:MOST_ROWS]:
        where = _where(words, group, len(standings), contents)
        if len(group) > 1:
            verdicts.append(_of_group(words, total, where, group, contents))
            continue
        verdict = _of_one(words, total, where, group[0].among_methods(contents), names.title)
        if not verdict.has_rivals and math.isfinite(group[0].error.se):
            parts = _parts(words, study, group[0].cell | {"estimator": group[0].best})
            verdict = verdict._replace(remark=words.sentences([verdict.remark, parts]))
        verdicts.append(verdict)
    verdicts = [_named(words, verdict) for verdict in verdicts]
    verdicts += (verdict for entry in contents.tuned for verdict in _of_tuned(words, study, entry))
    if left := sum(map(len, groups[MOST_ROWS:])):
        verdicts.append(Verdict("", words("verdict.other_cells", count=left)))
    return verdicts


def _of_tuned(words: Describer, study: Analysis, entry: str) -> Iterator[Verdict]:
    """In the first cell, which its figures show too."""
    contents = study.contents
    names = Names(words, contents)
    tuned = tuned_in_first_cell(study, entry)
    if tuned and math.isfinite(tuned.cost.value + tuned.cost.se):
        at_best = words(
            "verdict.tuned",
            other=names.title(tuned.best, inline=True),
            error=with_error(*tuned.best_error, 1),
            gap=with_error(*tuned.cost),
        )
        term, error = study.terms.error, significant(tuned.error.value)
        measure = words("closing.term.tuned", term=words(f"closing.term.{term}"))
        yield Verdict(
            term,
            words.places(tuned.cell),
            names.title(tuned.label),
            error,
            words.sentences([at_best, _choices(words, contents, entry, tuned.each["chosen"])]),
            measure=measure,
            in_full=with_error(*tuned.error, 1),
            inline=names.title(tuned.label, inline=True),
        )


def _choices(words: Describer, contents: Contents, entry: str, chosen: Array) -> str:
    low, high = np.quantile(chosen, [0.25, 0.75], method="nearest")
    if (parameter := contents.tuned_parameter(entry)) and low < high:
        ends = {"low": number(rounded(low, 3)), "high": number(rounded(high, 3))}
        return words("verdict.choices", key=words.symbol(parameter), **ends)
    shares = {label: np.mean(chosen == value) for label, value in contents.choices(entry).items()}
    usual = max(shares, key=lambda label: shares[label])
    title = Names(words, contents).title(usual, inline=True)
    return words("verdict.usual_choice", setting=title, share=shares[usual])


def _by_outcome(standings: list[Standing], contents: Contents) -> list[list[Standing]]:
    """The largest group first."""
    kind, groups = contents.methods, defaultdict[object, list[Standing]](list)
    for standing in standings:
        others = standing.among_methods(contents)
        state = math.isinf(standing.error.value), math.isnan(standing.error.se)
        outcome = bool(others.rivals), bool(others.tied), bool(others.unresolved)
        groups[kind[standing.best], state, outcome].append(standing)
    return sorted(groups.values(), key=len, reverse=True)


def _where(words: Describer, group: list[Standing], cells: int, contents: Contents) -> str:
    swept = [dim for dim, values in contents.grid.items() if len(values) > 1]
    values = {dim: [*dict.fromkeys(standing.cell[dim] for standing in group)] for dim in swept}
    is_whole_product = math.prod(map(len, values.values())) == len(group)
    text = words.clauses(f"{words.symbol(dim)} = {words.values(values[dim])}" for dim in swept)
    if len(group) == 1 or (is_whole_product and len(text) <= 24):
        return text
    if len(group) == cells:
        return words("verdict.all_cells", count=cells)
    example = words.places({dim: group[0].cell[dim] for dim in swept})
    return words("verdict.some_cells", count=len(group), total=cells, example=example)


def _of_one(words: Describer, term: str, where: str, standing: Standing, title: Title) -> Verdict:
    verdict = Verdict(term, where, title(standing.best, False), inline=title(standing.best, True))
    if math.isnan(standing.error.se):
        remark = words("verdict.estimate", error=significant(standing.error.value))
        return verdict._replace(error=words("closing.unresolved"), remark=remark)
    tied, unresolved = (
        [title(label, True) for label in labels] for labels in (standing.tied, standing.unresolved)
    )
    remarks = []
    if standing.runner_up:
        gap = standing.rivals[standing.tied[0]] if tied else standing.gap
        amount = with_error(*gap) if gap.se > 0 else significant(gap.value)
        other = words.listed(tied, 1) or title(standing.runner_up, True)
        remarks.append(words(f"verdict.{'ties' if tied else 'leads'}", other=other, gap=amount))
    if unresolved:
        remarks.append(words("verdict.unresolved", others=words.listed(unresolved, 2)))
    error = shown(words, standing.error.value)
    return verdict._replace(
        error=error,
        remark=words.sentences(remarks),
        has_rivals=bool(standing.rivals),
        tied=tied,
        in_full=with_error(*standing.error, 1) if standing.error.se else error,
    )


def _of_group(
    words: Describer, term: str, where: str, group: list[Standing], contents: Contents
) -> Verdict:
    kind, names = contents.methods, Names(words, contents)

    def title(labels: list[str], inline: bool = True) -> str:
        """Of estimators that may differ from cell to cell."""
        entries = {member.entry for member in contents.members if member.label in labels}
        if len({*labels}) == 1:
            return names.title(labels[0], inline)
        if len({kind[label] for label in labels}) > 1:
            return words("verdict.runner_up")
        return names.run(labels[0], best=contents.varied[entries.pop()], inline=inline)

    winners = [standing.best for standing in group]
    verdict = Verdict(term, where, title(winners, inline=False), inline=title(winners))
    if math.isnan(group[0].error.se):
        return verdict._replace(
            error=words("closing.unresolved"), remark=words("verdict.estimates")
        )
    group = [standing.among_methods(contents) for standing in group]
    remarks = []
    if group[0].tied:
        other = title([standing.tied[0] for standing in group])
        remarks.append(words("verdict.ties_in_all", other=other))
    elif group[0].rivals:
        gap = significant(min(standing.gap.value for standing in group))
        other = title([str(standing.runner_up) for standing in group])
        remarks.append(words("verdict.leads_in_all", other=other, gap=gap))
    if group[0].unresolved:
        remarks.append(words("verdict.some_unresolved"))
    errors = [standing.error.value for standing in group]
    least, most = shown(words, min(errors)), shown(words, max(errors))
    error = least if least == most else f"≤ {most}"
    in_full = words("verdict.about", error=most) if any(s.error.se for s in group) else most
    in_full = in_full if least == most else words("verdict.at_most", error=in_full)
    remark, has_rivals = words.sentences(remarks), bool(group[0].rivals)
    return verdict._replace(error=error, remark=remark, has_rivals=has_rivals, in_full=in_full)


def _parts(words: Describer, study: Analysis, place: Place) -> str:
    parts = [stated(words, study, part, place) for part in study.terms.names("part")]
    is_exact = study.result[f"{study.terms.error}_exact"].sel(place).notnull()
    return words("verdict.parts_exact" if is_exact else "verdict.parts", parts=parts)


def sentence(words: Describer, verdict: Verdict) -> str:
    """For the report."""
    if not verdict.term:
        return words("verdict.see_table", where=verdict.where)
    if verdict.term == "best_k_error":
        return words.sentences(
            [words("verdict.choice_of_k", best=verdict.best, error=verdict.error), verdict.remark]
        )
    key, best = ("lowest", verdict.best) if verdict.has_rivals else ("only", verdict.inline)
    term = words(f"verdict.term.{verdict.term}")
    text = words(f"verdict.{key}", term=term, best=best, error=verdict.in_full or verdict.error)
    text = words("verdict.at", where=verdict.where, text=text) if verdict.where else text
    tied = words("verdict.all_tied", others=words.listed(verdict.tied, 12))
    return words.sentences([text, verdict.remark, tied if len(verdict.tied) > 1 else ""])
