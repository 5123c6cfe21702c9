"""Which estimators to show where there is no room for all."""

import numpy as np
import pandas as pd

from biasvar.analysis.analysis import Analysis
from biasvar.core.terms import Place
from biasvar.figures.sheet import Sheet


def best_few(
    sheet: Sheet, analysis: Analysis, term: str, cell: Place, most: int
) -> tuple[list[str], str]:
    """Each entry's best in that cell and then the next best; and a sentence if any are left out."""
    members = pd.DataFrame(analysis.contents.members).rename(columns={"label": "estimator"})
    errors = analysis.to_rank(term, members.assign(**cell))
    members, ranked = members[~np.isnan(errors)], errors[~np.isnan(errors)].argsort(kind="stable")
    labels = members["estimator"].to_numpy()
    _, firsts = np.unique(members["entry"].to_numpy()[ranked], return_index=True)
    chosen = [*dict.fromkeys([*ranked[np.sort(firsts)], *ranked])][:most]
    note = (
        sheet.words("figure.best_few", shown=most, count=len(labels)) if len(labels) > most else ""
    )
    return labels[sorted(chosen)].tolist(), note
