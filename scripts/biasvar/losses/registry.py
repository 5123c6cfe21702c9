"""The losses, by their names in the config."""

from biasvar.core.dotted import name_of, resolve
from biasvar.core.errors import BiasvarError
from biasvar.losses.loss import Loss

LOSSES = {
    "squared": "biasvar.losses.squared.Squared",
    "zero_one": "biasvar.losses.zero_one.ZeroOne",
    "log": "biasvar.losses.log.Log",
}


def usual_loss(has_classes: bool) -> str:
    """That of a dataset."""
    return "zero_one" if has_classes else "squared"


def loss_named(name: str) -> type[Loss]:
    found: type[Loss] = resolve(LOSSES[name])
    return found


def check_classes(loss: type[Loss], count: int) -> None:
    if count > loss.most_classes:
        name = next(name for name, dotted in LOSSES.items() if dotted == name_of(loss))
        raise BiasvarError(f"`loss: {name}` takes two classes, and there are {count}")
