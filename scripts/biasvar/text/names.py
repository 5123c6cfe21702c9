"""Estimators by name. A built-in one has a name in each language; the user's keeps its label."""

from collections.abc import Mapping, Sequence

from biasvar.storage.contents import TUNED_ENTRY, Contents, Member
from biasvar.text.describe import Describer
from biasvar.text.numbers import rounded, setting
from biasvar.text.words import Words


def built_in_title(words: Words, family: str, params: Mapping[str, object], label: str) -> str:
    """A family that the catalogue has no words for goes by its label."""
    key = f"family.{family.removesuffix(TUNED_ENTRY)}.name"
    if family.endswith(TUNED_ENTRY) and key in words:
        return words("family.tuned", name=words(key)[0].lower() + words(key)[1:])
    if f"family.{family}.member" not in words:
        return label
    # A log grid gives more digits than a reader needs.
    shown = {name: setting(_rounded(value)) for name, value in params.items()}
    return words(f"family.{family}.member", **shown)


def _rounded(value: object) -> object:
    return rounded(value, 4) if isinstance(value, float) else value


class Names:
    """`inline` asks for the form that stands inside a sentence."""

    def __init__(self, words: Describer, contents: Contents) -> None:
        self._words, self._contents = words, contents
        self._members = {member.label: member for member in contents.members}
        titles = {label: self._title(member) for label, member in self._members.items()}
        # Parameters that differ only in a late digit would give two estimators one name.
        self._titles = titles if len({*titles.values()}) == len(titles) else {t: t for t in titles}

    def _title(self, member: Member) -> str:
        if member.is_built_in:
            return built_in_title(self._words, member.entry, member.params, member.label)
        return member.label

    def _cased(self, entry: str, text: str, inline: bool) -> str:
        return text[0].lower() + text[1:] if inline and self.has_words(entry) else text

    def title(self, label: str, inline: bool = False) -> str:
        return self._cased(self._members[label].entry, self._titles[label], inline)

    def entry(self, entry: str, inline: bool = False) -> str:
        if entry.endswith(TUNED_ENTRY):
            return self.title(self._contents.entries[entry][0].label, inline)
        if not self.has_words(entry):
            return entry
        return self._cased(entry, self._words(f"family.{entry}.name"), inline)

    def has_words(self, entry: str) -> bool:
        key = f"family.{entry.removesuffix(TUNED_ENTRY)}.name"
        return bool(self._contents.of_family(entry)) and key in self._words

    def run(
        self, label: str, shown: Sequence[str] = (), best: Sequence[str] = (), inline: bool = False
    ) -> str:
        """Less the parameters that are `shown` otherwise, and those at their `best`."""
        member, words = self._members[label], self._words
        varied = self._contents.varied[member.entry]
        rest = {name: member.params[name] for name in varied if name not in (*shown, *best)}
        if len(rest) == len(varied):
            return self.title(label, inline)
        text = self.entry(member.entry, inline)
        text = words("list.aside", text=text, aside=words.places(rest)) if rest else text
        chosen = [words.symbol(name) for name in varied if name in best]
        return words("family.at_best", name=text, chosen=words.listed(chosen)) if chosen else text
