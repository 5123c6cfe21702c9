"""Inputs with parameters, and the rows of a table as inputs."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from biasvar import BiasvarError, replay, run_study
from project import Project

LINEAR = {"least_squares": {}}
ROWS = pd.DataFrame(np.random.default_rng(0).normal(5, [1, 10, 100], (40, 3))).add_prefix("x")


def test_ar1():
    inputs = {"kind": "gaussian", "sd": 2, "ar1": [0, 0.7]}
    X, _ = replay(0, target="linear", inputs=inputs | {"ar1": 0.7}, n_train=50_000, dimension=3)
    covariance = 4 * np.array([[1, 0.7, 0.49], [0.7, 1, 0.7], [0.49, 0.7, 1]])
    assert_allclose(np.cov(X.T), covariance, rtol=0.03)
    target = {"function": "linear", "params": {"nonzero": 3}}
    keys = {"n_train": 30, "dimensions": 3, "at": 1, "snr": 1, "estimators": LINEAR}
    study = run_study(target=target, inputs=inputs, **keys).squeeze()
    assert_allclose(study.noise, [4, covariance.sum() / 3])
    assert (abs(study.mse - study.mse_exact) < 4 * study.mse_se).all()


def test_a_samplers_params_are_swept():
    def box(rng, n, p, width, dimension, token):
        return rng.uniform(-width, width, (n, p))

    inputs = {"sampler": box, "params": {"width": [1, 10], "dimension": [1, 2], "token": "hush"}}
    keys = {"target": "linear", "n_train": 9, "dimensions": 1, "replicates": 2000}
    study = run_study(inputs=inputs, **keys).squeeze()
    assert study.mse.dims == ("width", "sampler_dimension") and "hush" not in study.config
    assert (abs(study.distance - study.width / 10) < 4 * study.distance_se).all()


def test_a_tables_rows_are_drawn_with_replacement():
    keys = {"target": "linear", "inputs": {"data": ROWS, "standardize": True}, "n_train": 4000}
    X, y = replay(0, **keys)
    distinct, counts = np.unique(X, axis=0, return_counts=True)
    scaled = (ROWS - ROWS.mean()) / ROWS.std(ddof=0)
    assert_allclose(distinct, scaled.sort_values("x0"))
    assert_allclose(y, X[:, 0])
    assert 60 < counts.min() < counts.max() < 140


def test_a_table_sets_p_and_the_noise_and_says_what_it_lost():
    data = ROWS.assign(id=range(40), x1=[None, *ROWS.x1[1:]])
    keys = {"target": "linear", "inputs": {"data": data}, "n_train": 60, "snr": 2}
    with pytest.warns(UserWarning, match="not used: id. data: 1 left out"):
        study = run_study(**keys, at={"random": 40}, replicates=400)
    assert study.dimension == 3 and study.noise == pytest.approx(ROWS.x0[1:].var(ddof=0) / 2)
    # Copies of a row share the nearest place, which the formula for 1-NN does not allow for.
    assert study.variance_noise_exact.isnull() and study.variance_noise < 0.9 * study.noise
    with pytest.raises(BiasvarError, match="the table has 3 features"):
        run_study(**keys, dimensions=2)


def test_a_table_without_a_header_is_not_taken_for_one_with(tmp_path):
    np.savetxt(path := tmp_path / "x.txt", ROWS)
    with pytest.raises(BiasvarError, match="row 1 looks like data; set `header: false`"):
        replay(0, target="linear", inputs={"path": path})
    assert replay(0, target="linear", inputs={"path": path, "header": False})[0].shape == (1000, 3)
    np.savetxt(path, ROWS, header="a b c")
    assert len(np.unique(replay(0, target="linear", inputs={"path": path})[0], axis=0)) == 40


def test_an_edit_to_the_table_renews_the_study(tmp_path, monkeypatch):
    inputs = "{kind: table, path: x.csv}"
    study = f"{{target: linear, inputs: {inputs}, at: origin, n_train: 20, replicates: 50}}"
    project = Project(tmp_path, f"studies: {{s: {study}}}")
    monkeypatch.chdir(tmp_path)
    for rows in ROWS, 2 * ROWS, ROWS[["x0"]]:
        rows.to_csv("x.csv", index=False)
        assert "x.csv: 40 rows used" in project.biasvar("run")
        stored = project.open("studies/s")
        assert stored.dimension == rows.shape[1]
        assert stored.mse == run_study(**json.loads(stored.config)).mse


def test_tables_and_their_scaling_can_be_swept(tmp_path, monkeypatch):
    inputs = "{path: [2024-01.csv, 2024-02.csv], standardize: [false, true]}"
    study = f"{{target: linear, inputs: {inputs}, at: origin, n_train: 20, replicates: 50}}"
    project = Project(tmp_path, f"studies: {{s: {study}}}")
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("2024-01.csv", index=False)
    for scale in 2, 4:
        (scale * ROWS).to_csv("2024-02.csv", index=False)
        project.biasvar("run")
        stored = project.open("studies/s")
        plain, scaled = stored.mse.squeeze().transpose("standardize", "path").values
        assert plain[1] == pytest.approx(scale**2 * plain[0])
        assert scaled[1] == pytest.approx(scaled[0])
    alone = json.loads(stored.config) | {"inputs": {"path": "2024-02.csv"}}
    assert run_study(**alone).mse == plain[1]
    ROWS[["x0"]].to_csv("2024-02.csv", index=False)
    with pytest.raises(BiasvarError, match=r"01\.csv has 3, 2024-02\.csv has 1"):
        run_study(**json.loads(stored.config))
