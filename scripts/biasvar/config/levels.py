"""Where each key belongs, for the hint about one that stands at the wrong level."""

from biasvar.config import classes, dataset, design, estimators, figures, root, study
from biasvar.config.fields import Section
from biasvar.estimators.registry import FAMILIES

SECTIONS: dict[str, list[type[Section]]] = {
    "at the top level": [root.Config],
    "under a study's name": [study.Study],
    "under a dataset's name": [*dataset.KINDS.values()],
    "under `geometry`": [root.Geometry],
    "under `figures`": [figures.Figures],
    "under `report`": [root.Report],
    "under a study's `plot`": [figures.Plot],
    "under a study's `inputs`": [design.InputsEntry],
    "under a study's `classes`": [classes.ClassesEntry],
    "under a study's `noise`": [design.NoiseEntry],
    "under a study's `at`": [design.PointsEntry],
    "under an estimator's name": [*map(estimators.entry_class_of, FAMILIES)],
    "under `tune`": [estimators.Tune],
}


def homes_of(key: object) -> list[str]:
    homes = [
        home
        for home, sections in SECTIONS.items()
        if any(key in section.known_keys() for section in sections)
    ]
    return [*homes[:3], "under `estimators`"] if key in FAMILIES else homes[:3]
