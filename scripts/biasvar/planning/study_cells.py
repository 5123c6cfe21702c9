"""From a study's keys to the problem of each of its cells."""

from itertools import product
from typing import Any

import numpy as np

from biasvar.config.fields import each_of
from biasvar.config.study import Study
from biasvar.core.masking import masked
from biasvar.core.terms import Place
from biasvar.engine.grid import Cell
from biasvar.losses.registry import LOSSES, loss_named
from biasvar.problems import inputs
from biasvar.problems.noise import Noise, SignalToNoise
from biasvar.problems.queries import RandomPoints, TestPoints, TrainingPoints
from biasvar.problems.random_design import EVERY_REPLICATE, RandomDesign
from biasvar.problems.response import Response
from biasvar.problems.signal import exact_variance, noise_sd_for
from biasvar.problems.targets import is_built_in
from biasvar.usercode.tuples import with_tuples

KEYWORDS = "target", "sampler", "test_sampler"  # the parts that go to a function


def study_cells(study: Study, seed: int) -> list[Cell[RandomDesign]]:
    places = (
        dict(zip(study.axes, values, strict=True)) for values in product(*study.axes.values())
    )
    # The cells share these, so that each is read once.
    tables = {
        (path, standardize): inputs.TableRows(source, standardize)
        for path, source in study.inputs.sources.items()
        for standardize in each_of(study.inputs.standardize)
    }
    return [Cell(place, _design(study, seed, place, tables)) for place in places]


def _design(
    study: Study, seed: int, place: Place, tables: dict[tuple[str, bool], inputs.TableRows]
) -> RandomDesign:
    # Among keywords, a list inside a list is one value, meant as it is.
    parts = {
        part: {k: v[0] if isinstance(v, list) and part in KEYWORDS else v for k, v in keys.items()}
        for part, keys in study.parts.items()
    }
    for name, (part, key) in study.swept.items():
        # The place holds a secret's mask, and the design its value.
        parts[part][key] = study.parts[part][key][study.axes[name].index(place[name])]
    p, target, params = place["dimension"], study.target_function, parts["target"]
    drawn: inputs.Inputs
    if study.classes:
        drawn = target = study.classes.distribution(p, seed)
    elif tables:
        drawn = tables[parts["inputs"]["path"], parts["inputs"]["standardize"]]
    else:
        drawn = _inputs(parts["inputs"], parts["sampler"])
    shifted = _inputs(parts["test_inputs"], parts["test_sampler"]) if parts["test_inputs"] else None
    response = Response(
        target,
        _with_tuples(params),
        _noise_level(parts["level"], target, params, drawn, p),
        Noise(**parts["noise"]),
        has_classes=bool(study.classes) or loss_named(study.loss).needs_classes,
    )
    return RandomDesign(
        seed=seed,
        given=response,
        inputs=drawn,
        at=_test_points(study.at, drawn, shifted, p),
        n_train=place["n_train"],
        dimension=p,
        loss=LOSSES[study.loss],
        is_fixed=study.design == "fixed",
        with_train_error=study.train_error,
        stored_below=EVERY_REPLICATE if study.keep_predictions else study.stored_replicates,
        whole_sets_only=study.sampler == "full",
        replay_keys=_replay_keys(study, seed, place, parts),
    )


def _noise_level(
    level: dict[str, Any], target: Any, params: dict[str, Any], drawn: inputs.Inputs, p: int
) -> Any:
    if not level["snr"]:
        return level["noise_sd"]
    if is_built_in(target) and isinstance(drawn, inputs.Uniform | inputs.Gaussian):
        variance = exact_variance(target, params, drawn, p)
        if variance is not None:
            return noise_sd_for(level["snr"], variance)
    return SignalToNoise(level["snr"])


def _with_tuples(params: dict[str, Any]) -> dict[str, Any]:
    return {name: with_tuples(value) for name, value in params.items()}


def _inputs(keys: dict[str, Any], params: dict[str, Any]) -> inputs.Inputs:
    if keys["kind"] == "custom":
        return inputs.Custom(keys["sampler"], _with_tuples(params))
    return inputs.KINDS[keys["kind"]](**{k: v for k, v in keys.items() if k != "kind"})


def _test_points(
    at: Any, drawn: inputs.Inputs, shifted: inputs.Inputs | None, p: int
) -> TestPoints:
    if at == "training":
        return TrainingPoints()
    if not isinstance(at, dict):
        return (tuple(at) if isinstance(at, list) else (0.0 if at == "origin" else at,) * p,)
    if "random" in at:
        return RandomPoints(at["random"], shifted)
    if "points" in at:
        return tuple(map(tuple, at["points"]))
    assert isinstance(drawn, inputs.Uniform | inputs.Gaussian)
    low, high = drawn.span
    return tuple(
        (x, *[(low + high) / 2] * (p - 1)) for x in np.linspace(low, high, at["grid"]).tolist()
    )


def _replay_keys(study: Study, seed: int, place: Place, parts: dict[str, Any]) -> str:
    """The arguments with which `replay` finds this cell, less those that have their defaults."""
    params, of_sampler = (
        {k: [v] if isinstance(v, list) else v for k, v in masked(parts[part]).items()}
        for part in KEYWORDS[:2]
    )
    target = {"function": study.target_function, "params": params} if params else study.target
    drawn = (
        study.inputs.model_dump() | parts["inputs"] | ({"params": of_sampler} if of_sampler else {})
    )
    keys = {"seed": seed, "target": target, "inputs": drawn, **parts["level"]}
    if study.classes:
        keys = {"seed": seed, "classes": {k: v for k, v in study.classes if v is not None}}
    keys |= {"noise": parts["noise"], "design": study.design, "loss": study.loss}
    keys |= {"n_train": place["n_train"], "dimension": place["dimension"]}
    usual = {"snr": None, "noise": {"kind": "gaussian"}, "design": "random", "loss": "squared"}
    return ", ".join(f"{k}={_as_code(v)}" for k, v in keys.items() if v != usual.get(k, ...))


def _as_code(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_as_code(part)}" for key, part in value.items()) + "}"
    return str(getattr(value, "__name__", repr(value)))
