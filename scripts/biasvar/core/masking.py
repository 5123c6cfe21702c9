"""The one rule for what is a secret, and its masking in values and in text."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

MASK = "***"
SHORTEST_QUOTED = 4  # a shorter secret would be found inside ordinary words and numbers

# These are matched against a name's words, in lower case and joined by `_`.
_SURELY_SECRET = re.compile(
    r"(password|passwd|passphrase|passcode|secret|credential)s?(_|$)"
    r"|(^|_)(api|access|auth|private)_?(keys?|token)(_|$)"
)
_USUALLY_SECRET = re.compile(r"(token|(^|_)(pass|pwd|auth|authorization|cookie)|_key)$")
_INNOCENT = re.compile(
    r"(^|_)(n|num|max|min|per|pad|bos|eos|unk|sep|cls|mask|start|end|stop|sort|group|cache|primary"
    r"|join|label|target|column|rng|prng|random|low|high|band|first|second|single|two|forward"
    r"|backward)_(token|pass|key)$"
)
_IN_URL = re.compile(r"(?<=://)[^\s/:@]*:(?P<secret>[^\s/'\"]+)@")
_BEARER = re.compile(r"\bBearer (?P<secret>[\w.~+/=*-]{3,})")
_NAMED_IN_TEXT = re.compile(
    r"""(?<![\w-])(?=(?P<name>[\w-]+)(?:
        ['"]?\ *[=:]\ *b?(?P<quote>['"])(?P<quoted>.+?)(?P=quote)
        | (?:=|\ =\ )(?P<assigned>[^\s'"&;,)\\]+)
        | :\ (?P<last>[^\s'"]+)$  # a longer text after a colon only describes the name
    ))""",
    re.VERBOSE | re.MULTILINE,
)


@lru_cache(maxsize=4096)
def is_secret_name(name: object) -> bool:
    """Whole words decide, in any style of spelling.

    >>> [is_secret_name(name) for name in ("apiKey", "HF_TOKEN", "max_tokens", "key")]
    [True, True, False, False]
    """
    words = "_".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))).lower()
    if _SURELY_SECRET.search(words):
        return True
    return bool(_USUALLY_SECRET.search(words)) and not _INNOCENT.search(words)


def masked(value: object, name: object = "") -> Any:
    """Without its secrets. Values of a list that differ only in those are numbered.

    >>> masked({"user": "ann", "token": ["a", "b"]})
    {'user': 'ann', 'token': ['***1', '***2']}
    """
    return _replaced(value, is_secret_name(name), lambda _: MASK)


def secrets_in(value: object, name: object = "") -> list[str]:
    """What `masked` would hide, as text."""
    found: list[str] = []

    def noted(secret: object) -> str:
        if isinstance(secret, Mapping):
            found.extend(secrets_in(list(secret.values()), "secret"))
        elif isinstance(secret, bytes):
            found.append(secret.decode(errors="replace"))
        elif isinstance(secret, str | int | float):
            found.append(str(secret))
        return MASK

    _replaced(value, is_secret_name(name), noted)
    return list(dict.fromkeys(found))


def _replaced(value: Any, is_secret: bool, mask_of: Callable[[object], str]) -> Any:
    if type(value) in (list, tuple):
        parts = [_replaced(part, is_secret, mask_of) for part in value]
        changed = [repr(new) for new, old in zip(parts, value, strict=True) if new is not old]
        if len(set(changed)) < len(changed):
            parts = [
                _replaced(part, is_secret, _numbered(mask_of, number))
                for number, part in enumerate(value, 1)
            ]
        is_same = all(new is old for new, old in zip(parts, value, strict=True))
        return value if is_same else type(value)(parts)
    if isinstance(value, bool | None) or (isinstance(value, str) and not value):
        return value  # a switch, or a secret that is not set
    if is_secret:
        return mask_of(value)
    if isinstance(value, dict | frozendict):
        new = {key: _replaced(part, is_secret_name(key), mask_of) for key, part in value.items()}
        return value if all(new[key] is value[key] for key in value) else new
    return _replaced_in_text(value, mask_of) if isinstance(value, str) else value


def _numbered(mask_of: Callable[[object], str], number: int) -> Callable[[object], str]:
    return lambda secret: f"{mask_of(secret)}{number}"


def masked_text(text: str, secrets: Iterable[str] = ()) -> str:
    """Without these secrets, and without any that the text itself names.

    >>> masked_text("no hunter2 at ftp://ann:abc@host/?token=def", ["hunter2"])
    'no *** at ftp://ann:***@host/?token=***'
    """
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_QUOTED:
            text = text.replace(secret, MASK).replace(repr(secret)[1:-1], MASK)
    return _replaced_in_text(text, lambda _: MASK)


def _replaced_in_text(text: str, mask_of: Callable[[object], str]) -> str:
    parts, done = [], 0
    for start, end in sorted(_secret_spans(text)):
        if start >= done:
            parts += [text[done:start], mask_of(text[start:end])]
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    for pattern in _IN_URL, _BEARER:
        yield from (found.span("secret") for found in pattern.finditer(text))
    for found in _NAMED_IN_TEXT.finditer(text):
        is_switch = (found["assigned"] or found["last"]) in ("None", "True", "False")
        if is_secret_name(found["name"]) and not is_switch:
            yield max(map(found.span, ("quoted", "assigned", "last")))


def masked_config(config: object) -> Any:
    """Secrets lie under `params`. The name of a study or of an estimator makes none."""
    if isinstance(config, list):
        return [masked_config(part) for part in config]
    if not isinstance(config, dict):
        return config
    shown = {}
    for key, part in config.items():
        if key in ("studies", "datasets", "estimators"):
            shown[key] = {name: masked_config(entry) for name, entry in part.items()}
        else:
            shown[key] = masked(part) if key == "params" else masked_config(part)
    return shown


def refuse_masked(name: str, value: object) -> None:
    """A stored config must not run with asterisks for a password."""
    if any(re.fullmatch(rf"{re.escape(MASK)}\d*", secret) for secret in secrets_in(value, name)):
        raise ValueError(f"`{name}` was masked when this config was stored; give its real value")
