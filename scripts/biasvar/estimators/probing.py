"""Trial fits that decide, once for all replicates, how a user's estimator is fitted."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from biasvar.core.arrays import Array
from biasvar.core.batch import Batch, RowSource
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.errors import BiasvarError
from biasvar.estimators.family import Estimator, InputForm
from biasvar.estimators.maker import Maker
from biasvar.usercode import global_streams

MAX_QUERY_COUNT = 500


def probe_estimators(
    estimators: Sequence[Estimator],
    class_count: int,
    table: RowSource | None,
    draw_batch: Callable[[], Batch],
    checkpoint: Checkpoint,
) -> list[Estimator]:
    """Return `estimators` with their type, and with the form in which they take any `table`.

    `draw_batch` gives the trial's rows where there is no table. It must not depend on the block.
    """
    draw_batch, results = cache(draw_batch), dict[tuple[str, str], dict[str, Any]]()

    def probe(estimator: Estimator) -> Estimator:
        if tuning := estimator.tuning:
            candidates = tuple(map(probe, tuning.candidates))
            return replace(estimator, tuning=replace(tuning, candidates=candidates))
        if not estimator.model or not (table or class_count > 2):
            return estimator
        if estimator.shares not in results:
            maker = Maker(estimator)
            checkpoint.announce(f"the trial fit of estimator {maker.label}")
            with global_streams.restored(), warnings.catch_warnings(action="ignore"):
                results[estimator.shares] = (
                    _probe_table(maker, estimator.encode, table, class_count)
                    if table
                    else {"is_regressor": _probe_regressor(maker, draw_batch)}
                )
        return replace(estimator, **results[estimator.shares])

    return list(map(probe, estimators))


def _probe_regressor(maker: Maker, draw_batch: Callable[[], Batch]) -> bool:
    """Whether a model predicts anything but class numbers, unless it declares its type."""
    if maker.kind:
        return maker.kind == "regressor"
    batch = draw_batch()
    X, class_count = batch.X[0], batch.coding.classes
    queries = np.vstack([X[:MAX_QUERY_COUNT], batch.points[0, :MAX_QUERY_COUNT]])
    try:
        predictions = maker.predict(maker.fit(X, _cycle_labels(len(X), class_count), 0), queries)
    except BiasvarError:  # a real fit reports the failure, with its replicate
        return False
    return not np.isin(predictions, range(class_count)).all()


def _cycle_labels(row_count: int, class_count: int) -> Array:
    """Return labels that ignore X, so that an average is a fraction even for distant classes."""
    y = np.arange(row_count) % class_count
    if y.sum() % row_count == 0:
        y[-1] = 0
    return y


def _list_input_forms(maker: Maker, encode: bool | None, class_count: int) -> list[InputForm]:
    """Return the forms that the estimator may get, the closest to the table first."""
    if encode and maker.selects_columns:
        raise BiasvarError(
            f"`encode: true` would shift the columns of the ColumnTransformer in {maker.label}"
        )
    is_array_model = encode is not False and not maker.has_parameters
    if encode or is_array_model:
        feature_options = [True]
    else:
        feature_options = [False] if encode is False or maker.selects_columns else [False, True]
    if is_array_model or (class_count and maker.kind == "regressor"):
        outcome_options = [True]
    elif not class_count or (encode is False and maker.kind):
        outcome_options = [False]
    else:
        outcome_options = [False, True]
    return [
        InputForm(features, outcomes)
        for outcomes in outcome_options
        for features in feature_options
    ]


def _probe_table(
    maker: Maker, encode: bool | None, table: RowSource, class_count: int
) -> dict[str, Any]:
    """Return the fields of `Estimator` for the first input form that fits and predicts."""
    forms, errors = _list_input_forms(maker, encode, class_count), dict[InputForm, BiasvarError]()
    is_untagged = bool(class_count) and not maker.kind
    fields = {"input_form": forms[0], "is_regressor": maker.kind == "regressor"}
    is_misapplied = maker.kind == "classifier" and not class_count  # which a real fit reports
    if is_misapplied or (len(forms) == 1 and not (is_untagged and class_count > 2)):
        return fields
    if len({form.encodes_features for form in forms}) > 1:
        # Otherwise a linear model would silently take declared categories 1, 2, 3 for numbers.
        table = table.rename_declared_levels()
    for rows, outcomes, queries in table.list_trial_samples():
        y = _cycle_labels(len(rows), class_count) if is_untagged else outcomes
        for form in forms:
            try:
                model = maker.fit(rows[:, None], y, 0, table, form)
                predictions = maker.predict(model, queries[:, None])
            except BiasvarError as error:
                errors[form] = error
                continue
            is_regressor = is_untagged and not np.isin(predictions, range(class_count)).all()
            fields |= {"is_regressor": is_regressor or fields["is_regressor"], "input_form": form}
            refused = ["features"] if form.encodes_features != forms[0].encodes_features else []
            if form.encodes_outcomes != forms[0].encodes_outcomes and not is_regressor:
                refused.append("labels")
            return fields | {"refused_input": " ".join(refused)}
    first, last = errors[forms[0]], errors[forms[-1]]
    message = f"estimator {maker.label} failed in a trial fit on the table: {first}"
    if forms[-1].encodes_features and str(last) != str(first):
        message += f"\nOn the encoded form, {last}"
    raise BiasvarError(message) from first.__cause__
