"""Making sure that a job runs the code, and reads the files, that its stamp will name."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from biasvar.core.digests import Signature, file_digest, signature
from biasvar.core.errors import BiasvarError
from biasvar.pipeline import scratch_files, stamp
from biasvar.pipeline.changes import Changes
from biasvar.pipeline.stamp import Observed, Order
from biasvar.planning.syntax import parse
from biasvar.usercode.states import in_words
from biasvar.usercode.tracing import Trace


class Guard:
    """Stops a job whose code or files are not, or are no longer, those that were planned."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._signatures: dict[str, Signature | None] = {}
        self._trace: Trace | None = None
        self._inherited: Observed = {}
        self._changes = Changes()
        self._check_planned_files()

    def _check_planned_files(self) -> None:
        """A new time or link only tells that the content must be looked at again."""
        for path, (bytes_digest, syntax_digest) in self._order.on_disk.items():
            latest = signature(path)
            if latest and latest == self._signatures.get(path):
                continue
            self._signatures[path], content = latest, file_digest(path)
            if content != bytes_digest and not (
                content and syntax_digest and parse(Path(path)).syntax_digest == syntax_digest
            ):
                raise changed_error(path)

    def watch_user_code(self) -> None:
        order = self._order
        covered = [*order.on_disk, *order.inputs, *order.reusable.values()]
        self._trace = Trace(covered, scratch_files.record_write)
        self._trace.watch_texts(_texts_of_params(order.description["settings"]))

    def unwatched(self) -> AbstractContextManager[None]:
        return self._trace.paused() if self._trace else nullcontext()

    def changed_since(self, observed: str | None) -> list[str]:
        with self.unwatched():
            return self._changes.since(observed)

    def inherit(self, observed: str | None) -> None:
        """Work that is taken over from another job depends on what that job read."""
        with self.unwatched():
            self._inherited |= stamp.load_observed(observed)

    def observed(self) -> str | None:
        """Check that nothing has changed, and store what the user's code has read so far."""
        with self.unwatched():
            self._check_planned_files()
            if not self._trace:
                return stamp.store_observed(self._inherited)
            states = self._trace.states()
            for name, before in (self._inherited | self._trace.changed).items():
                has_changed = name in self._trace.changed or states.get(name, before) != before
                if has_changed and not scratch_files.is_written_by_code(name, before):
                    raise changed_error(in_words(name))
            return stamp.store_observed(self._inherited | states)


def _texts_of_params(settings: object, is_param: bool = False) -> Iterator[str]:
    """The strings that the config hands to the user's target and estimators."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _texts_of_params(value, is_param or key in ("arguments", "target_params"))
    elif isinstance(settings, list):
        for value in settings:
            yield from _texts_of_params(value, is_param)
    elif is_param and isinstance(settings, str):
        yield settings


def changed_error(what: str) -> BiasvarError:
    path = Path(what)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else what
    return BiasvarError(f"{shown} changed while the run was working; run it again")
