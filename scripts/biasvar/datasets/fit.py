"""Fitting a dataset: errors, the choice of k, coefficients and decision maps."""

from dataclasses import replace

import numpy as np
import xarray as xr

from biasvar.core.arrays import Array, last_lowest
from biasvar.core.batch import Coding
from biasvar.core.checkpoint import Checkpoint
from biasvar.core.terms import Role, Term, Terms, terms_as_attrs
from biasvar.datasets.choosing_k import losses_of_choosing
from biasvar.datasets.maps import Maps
from biasvar.datasets.points import groups_of
from biasvar.datasets.predictions import TRAINING, FitInputs, predict_all, prepare_inputs
from biasvar.datasets.row_losses import usual_losses
from biasvar.datasets.settings import FitSettings
from biasvar.datasets.validation import Validation, plan_validation
from biasvar.engine.assembly import with_estimators
from biasvar.engine.cross_validation import mean_loss
from biasvar.engine.fitting import Fitter
from biasvar.estimators.family import Estimator, by_family
from biasvar.losses.registry import usual_loss
from biasvar.storage.results import Variable, Variables, new_result, variable
from biasvar.text.notes import Note, as_attributes, list_input_notes, note, notes_of

ROUNDED = 1e-6  # of the outcome's variance: an error that rounding the table could explain


def fit_points(
    points: xr.Dataset, settings: FitSettings, checkpoint: Checkpoint, threads: int = 1
) -> xr.Dataset:
    coding, listed = Coding(points.sizes.get("class", 0)), settings.estimators
    # The curve holds the listed values of its parameter, so one search serves both.
    on_curve = {estimator.label for estimator in settings.curve}
    estimators = [e for e in listed if e.label not in on_curve] + settings.curve
    standardize, groups = bool(settings.standardize), groups_of(points)
    fitter = Fitter(estimators, coding, standardize, settings.seed, checkpoint, threads, groups)
    validation = plan_validation(points, settings.folds, settings.seed)
    maps = Maps(points, len(listed), settings.seed) if coding.classes else None
    map_points = maps.places if maps else points["train_x"].values[:0]
    all_inputs = prepare_inputs(fitter, points, map_points, settings)
    parts = [predict_all(inputs, settings, validation) for inputs in all_inputs]
    values = xr.concat([part.drop_dims("mapped") for part in parts], "estimator")
    values = values.sel(estimator=[estimator.label for estimator in estimators])
    on_map = xr.concat([part["on_map"] for part in parts], "mapped")
    method = "test" if "test_y" in points else validation.method
    errors = _errors(values, points, coding, validation)
    n_train = points.sizes["train_row"]
    attrs = {"outcome": points.attrs["outcome"], "n_train": n_train, "test_method": method}
    roles: dict[str, Role] = {"test_error": "total", "train_error": "measure"}
    terms = Terms(Term(name, errors[name].long_name, role) for name, role in roles.items())
    attrs |= terms_as_attrs(usual_loss(bool(coding.classes)), terms)

    labels = [estimator.label for estimator in listed]
    listed_values, listed_errors = values.sel(estimator=labels), errors.sel(estimator=labels)
    variables = {
        name: points[name].variable for name in ("feature", "class") if name in points.dims
    }
    for name in "train_error", "test_error", "test_error_se", "test_error_jackknife":
        variables[name] = listed_errors[name].variable
    variables["test_error_gap_se"] = _gap_se(variables, "test_error")
    if settings.curve:
        variables |= _curve(settings.curve, errors)
        variables["curve_cv_error_gap_se"] = _gap_se(variables, "curve_cv_error")
    if "best_k" in variables:
        variables |= _best_k_error(
            replace(fitter, estimators=settings.curve), variables, values, points, validation
        )
    variables |= _measures(all_inputs, labels)
    notes = _notes(settings, points, variables, validation)
    probed = [estimator for inputs in all_inputs for estimator in inputs.fitter.estimators]
    notes += list_input_notes({estimator.label: estimator.refused_input for estimator in probed})
    if unmapped := on_map["mapped"][on_map.isnull().any("map_point")].values.tolist():
        notes.append(note("no_map", unmapped))
    attrs |= as_attributes(notes)
    if linear := next((e for e in listed if e.family_class.has_coefficients), None):
        variables |= _coefficients(fitter, linear, points)
        attrs["coefficients_of"] = linear.label
    if maps:
        held_out = listed_values["test" if "test_y" in points else "validated"].values
        variables |= _confusion(coding.decide(held_out), points, validation)
        variables |= maps.variables(
            on_map.sel(mapped=labels).values.T, listed_values["fitted"].values, coding
        )
    return with_estimators(new_result("fit", settings.provenance.attrs | attrs, variables), listed)


def _notes(
    settings: FitSettings, points: xr.Dataset, variables: Variables, validation: Validation
) -> list[Note]:
    of_table, errors = notes_of(points.attrs), variables["test_error"].values
    if validation.splits:
        # The splitter decides what is held out together, and in what order.
        of_table = [n for n in of_table if n["key"] not in ("time_order", "copies", "groups")]
        of_table += [note("split_groups")] if validation.leaks_groups else []
    is_open = "class" not in points.dims and all(known["key"] != "telltale" for known in of_table)
    if is_open and errors.min() <= ROUNDED * points["train_y"].values.var():
        of_table.append(note("no_error", estimator=settings.estimators[errors.argmin()].label))
    choices = []
    for position, estimator in enumerate(settings.estimators):
        if tuning := estimator.tuning:
            chosen = tuning.candidates[tuning.values.index(variables["chosen"].values[position])]
            choices.append(note("chosen", estimator=estimator.label, setting=chosen.label))
    return [*of_table, *settings.notes, *choices]


def _errors(
    values: xr.Dataset, points: xr.Dataset, coding: Coding, validation: Validation
) -> xr.Dataset:
    def compute_losses(name: str, outcomes: Array) -> Array:
        losses = usual_losses(coding, np.nan_to_num(values[name].values), outcomes)
        return np.where(np.isnan(values[name].values), np.nan, losses)

    words, y = "error rate" if coding.classes else "mean squared error", points["train_y"].values
    training = compute_losses("fitted", y).mean(0)
    validated = validation.compute_error(compute_losses("validated", y[validation.rows]), training)
    tested, method = validated, validation.method
    if "test_y" in points:
        tested, method = mean_loss(compute_losses("test", points["test_y"].values)), "test"
    variables = {"train_error": variable("estimator", training, f"training {words}")}
    for name, error, long_name in (
        ("test_error", tested, f"{method} {words}"),
        ("cv_error", validated, "cross-validation error on the training rows"),
    ):
        if coding.classes:  # by the rule of three, a rate of zero is not certain
            rows = (
                len(np.unique(validation.rows)) if error is validated else values.sizes["test_row"]
            )
            error = error.with_se(np.where(error.value == 0, 1.5 / rows, error.se))
        variables[name] = variable("estimator", error.value, long_name)
        variables[f"{name}_se"] = variable("estimator", error.se, "its standard error")
        pairing = "moves whose products give the covariances of these errors"
        variables[f"{name}_jackknife"] = variable("estimator group", error.moves.T, pairing)
    return xr.Dataset(variables, {"estimator": values["estimator"]})


def _gap_se(variables: Variables, name: str) -> Variable:
    """Of each error less the lowest. It is paired, since all are scored on the same rows."""
    errors, moves = variables[name], variables[f"{name}_jackknife"].values
    se = np.linalg.norm(moves - moves[last_lowest(errors.values)], axis=1)
    return variable(errors.dims, se, "standard error of the gap to the lowest error")


def _curve(curve: list[Estimator], errors: xr.Dataset) -> Variables:
    """Errors against k, and the k that cross-validation on the training rows chooses."""
    family = curve[0].family_class
    ks = np.array([estimator.params[str(family.curve_parameter)] for estimator in curve])
    errors = errors.sel(estimator=[estimator.label for estimator in curve])
    variables = {"k": variable("k", ks, "number of neighbours")}
    for name, values in errors.rename_dims(estimator="k").items():
        variables[f"curve_{name}"] = variable(values.dims, values, f"k-NN: {values.long_name}")
    error = errors["cv_error"].values
    if not np.isnan(error).all():
        # On a tie the larger k, which is the steadier fit.
        best = ks[last_lowest(error)]
        variables["best_k"] = variable("", best, "k with the least cross-validation error")
    return variables


def _best_k_error(
    fitter: Fitter, curve: Variables, values: xr.Dataset, points: xr.Dataset, validation: Validation
) -> Variables:
    """The least of the cross-validated errors is too low, so it is never reported."""
    best = curve["k"].values == curve["best_k"].values
    error, se = curve["curve_test_error"].values[best], curve["curve_test_error_se"].values[best]
    if "test_y" not in points:
        X, y = points["train_x"].values, points["train_y"].values
        validated = values["validated"].sel(estimator=[e.label for e in fitter.estimators]).values
        losses = losses_of_choosing(fitter, X, y, validation, validated)
        found = validation.compute_error(losses, curve["curve_train_error"].values[best])
        error, se = found.value, found.se if found.value else se
    return {
        "best_k_error": variable("", error[0], "error of choosing k and then predicting"),
        "best_k_error_se": variable("", se[0], "its standard error"),
    }


def _measures(all_inputs: list[FitInputs], labels: list[str]) -> Variables:
    """The user's, and what a tuned estimator chose, from the fit to all training rows."""
    variables: Variables = {}
    for fitter, X, y, *_ in all_inputs:
        for group in (group for group in by_family(fitter.estimators) if group[0].kept_measures):
            measures = fitter.measures(group, X, y, TRAINING)
            for name in sorted({term.name for term in group[0].kept_measures} - {"cv_error"}):
                empty = variable("estimator", np.full(len(labels), np.nan), name)
                indices = [labels.index(estimator.label) for estimator in group]
                variables.setdefault(name, empty).data[indices] = measures[name]
    return variables


def _coefficients(fitter: Fitter, estimator: Estimator, points: xr.Dataset) -> Variables:
    X, y = points["train_x"].values, points["train_y"].values
    table = fitter.coefficients(estimator, X, y)
    # The fit itself, since a large offset in a feature costs the coefficients their digits.
    rss = fitter.residual_sum_of_squares(estimator, X, y)
    dims, columns = ("class", slice(None)) if fitter.coding.classes > 2 else ("", 0)
    terms = ["intercept", *points["feature"].values]
    long_name = f"{estimator.title.lower()} coefficients, in the features' own units"
    return {
        "term": variable("term", terms, "term of the linear model"),
        "coefficients": variable(f"term {dims}", table[:, columns], long_name),
        "rss": variable(dims, rss[columns], "residual sum of squares"),
    }


def _confusion(predicted: Array, points: xr.Dataset, validation: Validation) -> Variables:
    outcomes = points["test_y"] if "test_y" in points else points["train_y"][validation.rows]
    truth, classes = outcomes.values, points["class"]
    count = len(classes)
    counts = [np.bincount(truth * count + guesses, minlength=count**2) for guesses in predicted.T]
    table = np.reshape(counts, (-1, count, count)).astype(np.int32)
    return {
        "predicted_class": variable("predicted_class", classes, "predicted class label"),
        "confusion": variable("estimator class predicted_class", table, "held-out rows"),
    }
