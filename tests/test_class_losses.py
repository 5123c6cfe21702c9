"""Log loss near a probability of 1, and 0-1 loss where errors are rare."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

from biasvar import BiasvarError, plot, replay, resample_dataset, run_study
from text_boxes import drawn_texts

LOG = {"loss": "log", "dimensions": 1, "n_train": 40, "replicates": 20}


@pytest.mark.parametrize("model", [GaussianNB(), LinearDiscriminantAnalysis()], ids=repr)
@pytest.mark.parametrize("x", [-400, -15, 15, 400])
def test_log_loss_is_finite_where_a_probability_rounds_to_one(model, x):
    keys = LOG | {"target": lambda X: 0.01 + 0.98 * (X[:, 0] > 0), "at": x}
    study = run_study(**keys, estimators={"model": model}).squeeze()
    logits = []
    for replicate in range(20):
        model.fit(*replay(replicate, **keys))
        if isinstance(model, GaussianNB):
            logits.append(np.diff(model.predict_joint_log_proba([[x]])).item())
        else:
            logits.append(model.decision_function([[x]]).item())
    assert np.abs(logits).max() > 40
    truth, logits = study.truth.item(), np.array(logits)
    expected = truth * np.logaddexp(0, -logits) + (1 - truth) * np.logaddexp(0, logits)
    assert_allclose(study.loss, expected.mean(), rtol=1e-3)
    assert_allclose(study.loss, study.noise + study.bias + study.variance)


def test_table_terms_do_not_depend_on_which_class_is_second():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], 100)
    data = pd.DataFrame({"x": rng.normal(size=200) + 8 * y, "y": y})
    keys = {"label": "y", "loss": "log", "resamples": 40, "estimators": {"bayes": GaussianNB()}}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # x gives y away
        variances = [
            resample_dataset(data=data.assign(y=labels), **keys).variance for labels in (y, 1 - y)
        ]
    assert 0 < np.min(variances) <= np.max(variances) < 1e-3


def test_infinite_disagreement_withholds_the_split_with_its_reason():
    iris = load_iris(as_frame=True).frame.query("target > 0")
    with pytest.warns(UserWarning, match="log loss of least_squares.* is not split"):
        terms = resample_dataset(data=iris, label="target", loss="log")
    assert np.isfinite(terms.loss).any()
    assert terms.bias_and_noise.isnull().all() and terms.variance.isnull().all()
    with warnings.catch_warnings(action="error"):
        text = " ".join(t.get_text().replace("\n", " ") for t in drawn_texts(plot(terms)))
    assert "is not split, since a fit gives" in text
    assert "+ inf" not in text and "no room" not in text


class LogisticPath:
    def __init__(self, C, arrange):
        self.values, self.arrange = C, arrange

    def fit(self, X, y):
        self.fits = [LogisticRegression(C=value).fit(X, y) for value in self.values]

    def predict(self, X):
        return np.column_stack([fit.predict(X) for fit in self.fits])

    def predict_proba(self, X):
        return self.arrange([fit.predict_proba(X) for fit in self.fits])


def run_path(values, arrange, loss="log"):
    path = {"class": LogisticPath, "params": {"C": values, "arrange": arrange}, "path": "C"}
    estimators = {"path": path, "single": {"class": LogisticRegression, "params": {"C": values}}}
    keys = {"classes": {}, "dimensions": 2, "n_train": 30, "replicates": 4, "at": {"random": 9}}
    return run_study(**keys, loss=loss, estimators=estimators)


@pytest.mark.parametrize(("loss", "error"), [("log", "loss"), ("squared", "mse")])
@pytest.mark.parametrize("values", [[0.1, 1], [0.1, 1, 10]])
@pytest.mark.parametrize(
    "arrange",
    [list, lambda p: np.stack(p, 1), lambda p: np.stack(p, 2), lambda p: np.stack(p, 1)[..., 1]],
)
def test_path_scores_its_probabilities(arrange, values, loss, error):
    assert_allclose(*run_path(values, arrange, loss)[error].values.reshape(2, -1))


def test_path_with_probabilities_of_another_shape_is_refused():
    with pytest.raises(BiasvarError, match=r"predict_proba returned shape \(9, 2\), not \(9, 3, 2"):
        run_path([0.1, 1, 10], lambda probabilities: probabilities[0])


def run_distant_classes(distance, **keys):
    classes, estimators = {"means": [[0, 0], [distance, 0]]}, {"least_squares": {}}
    return run_study(classes=classes, dimensions=2, n_train=200, estimators=estimators, **keys)


@pytest.mark.parametrize("distance", [5, 6, 7])
def test_zero_one_terms_add_up_and_loss_se_is_the_scatter(distance):
    losses, errors = [], []
    for seed in range(30):
        study = run_distant_classes(distance, replicates=1000, seed=seed).squeeze()
        parts = study.noise + study.bias + study.variance_hurts - study.variance_helps
        assert_allclose(parts, study.loss, rtol=1e-9)
        assert study.bias_se < study.loss
        losses.append(study.loss.item())
        errors.append(study.loss_se.item())
    assert 0.7 < np.mean(errors) / np.std(losses, ddof=1) < 1.5


def test_auto_stops_early_for_distant_classes():
    study = run_distant_classes(7, replicates="auto", max_replicates=20_000)
    assert study.stopped_short == 0 and study.loss_se <= 0.01 * study.loss
