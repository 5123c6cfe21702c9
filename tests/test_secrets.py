"""Nothing that is named like a secret reaches a file that people mail."""

import base64
import gzip
import json
import re
import shutil
import warnings
from collections import namedtuple
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from biasvar import BiasvarError, fit_dataset, replay, run_study
from biasvar.pipeline.sources import excerpt
from project import Project

pytestmark = pytest.mark.xdist_group("secrets")
KEYS = {"target": "cubic", "n_train": 10, "dimensions": 1, "replicates": 2}
PLANTED = "hush|8675309"  # every secret here holds one of these
MODEL = '''
import os, warnings
import numpy as np

PASSWORD = 8675309

def wave(X, token, url, max_tokens, api_key="hush-default"):
    """Reads postgres://ann:hush-doc@db/x."""
    assert url == "postgres://ann:hush-url@db/x"
    return X[:, 0] + {"hush-t1": 1, "hush-t2": 2}[token] * bool(PASSWORD)

class Model:
    API_KEY = "hush-class"
    def __init__(self, password, login=None, inner=None, tokenizer="", token="hush-init"):
        self.word, self.token = password, token
    def fit(self, X, y):
        word = self.word
        warnings.warn(f"{word} {self.API_KEY} {self.token} {os.environ['DB_PASS']} in {__file__}")
        self.level = len(word)
    def predict(self, X):
        return np.full(len(X), self.level)
'''
CONFIG = """
studies:
  secret:
    target:
      function: m.py:wave
      params: {token: [hush-t1, hush-t2], url: "postgres://ann:hush-url@db/x", max_tokens: 4321}
    n_train: 10
    dimensions: [1, 2]
    replicates: 4
    estimators: &every
      token:
        class: m.py:Model
        params:
          password: [hush-a, hush-bb]
          tokenizer: wordpiece
          login: {user: ann, Authorization: hush-dict}
          inner: {class: m.py:Model, params: {password: 86753091}}
datasets:
  d: {n_per_class: 10, n_test: 10, folds: 2, resamples: 2, estimators: *every}
figures: {dpi: 30, formats: [svg]}
"""


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    project = Project(home / "work", CONFIG)
    project.write("m.py", MODEL)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("DB_PASS", "hush-env")
        project.printed = project.biasvar("run")
        yield project


def every_text(path):
    """Its name and bytes, NumPy's wide text, and the files and tables that a page embeds."""
    content = path.read_bytes()
    parts = [path.name.encode(), content.replace(b"\0", b"")]
    for packed in re.findall(rb'(?:data-packed="|base64,)([\w+/]+=*)', content):
        unpacked = base64.b64decode(packed)
        parts.append(gzip.decompress(unpacked) if unpacked[:2] == b"\x1f\x8b" else unpacked)
    return b"\n".join(parts).decode(errors="replace")


def test_no_byte_of_an_output_holds_a_secret_or_the_home_path(planted):
    leak = re.compile(f"{PLANTED}|{re.escape(str(Path.home()))}")
    assert len(planted.outputs()) > 15 and not leak.search(planted.printed)
    assert [n for n in planted.outputs() if leak.search(every_text(planted.folder / n))] == []


def test_the_code_gets_real_values_and_the_outputs_keep_innocent_ones(planted):
    study = planted.open("studies/secret").isel(n_train=0, dimension=0, point=0)
    labels = ["token(password=***1)", "token(password=***2)"]
    assert study.estimator.values.tolist() == labels
    assert study.truth.to_series().to_dict() == {"***1": 1, "***2": 2}
    assert study.mean_prediction.sel(token="***1").values.tolist() == [6, 7]
    assert study.first_warnings[0, 0] == "UserWarning: *** *** *** *** in ~/work/m.py"
    assert len(list(planted.folder.glob("figures/datasets/d/token*.png"))) == 2
    page = planted.read("figures/report.html")
    assert all(shown in page for shown in ("wordpiece", "4321", "ann:***@db", "m.py:Model"))
    with pytest.raises(BiasvarError, match=r"`\w+` was masked when this config was stored"):
        run_study(**json.loads(study.config))


def test_snakemakes_own_report_holds_no_secret(planted):
    page = planted.folder / "snakemake.html"
    planted.run("--report", page, "--configfile", planted.folder / "config/config.yaml")
    assert not re.search("hush-", every_text(page))


def test_a_changed_secret_makes_results_stale_without_being_quoted(planted, tmp_path):
    shutil.copytree(planted.folder, tmp_path / "copy")
    project = Project(tmp_path / "copy")
    assert project.jobs("-n") == set()
    project.configure(CONFIG.replace("hush-a,", "hush-c,").replace("t1, hush-t2", "t2, hush-t1"))
    printed = project.run("-n")
    for job in "summarize_study secret", "fit_dataset d", "resample_dataset d", "write_report":
        assert re.search(f"{job}.* is stale", printed)
    assert not re.search(PLANTED, printed)


class Anything:
    def __init__(self, **given):
        vars(self).update(given)

    def fit(self, X, y):
        if hasattr(self, "says"):
            warnings.warn(self.says, stacklevel=1)

    def predict(self, X):
        return np.zeros(len(X))


def with_params(**params):
    return run_study(**KEYS, estimators={"e": {"class": Anything, "params": params}})


def stored(result):
    return str(result.to_dict())


def test_the_rule_tells_secrets_from_innocent_names():
    secret = "password DB_PASS pwd passwd password2 dbpassword token hfToken HF_TOKEN apiKey APIKEY"
    secret += " OPENAI_KEY x-api-key api_key_prod aws_secret_access_key client_secret credentials"
    innocent = "max_tokens tokenizer key n_passes author token_pattern pad_token sort_key low_pass"
    innocent += " bypass monkey secretion keys n_token key_dim"
    study = with_params(**dict.fromkeys(f"{secret} auth {innocent}".split(), "x"))
    params = json.loads(study.config)["estimators"]["e"]["params"]
    assert {name for name in params if params[name] == "x"} == set(innocent.split())
    assert with_params(use_token=True, password=None).use_token == "True"


@dataclass
class Login:
    user: str
    password: str

    def __repr__(self):
        return f"{self.user}/{self.password}"


@pytest.mark.parametrize(
    "value",
    [
        Login("ann", "hush"),
        namedtuple("Pair", "user token")("ann", "hush"),
        Anything(user="ann", inner=Anything(token=b"hush")),
        partial(Login, "ann", "hush"),
        ({"user": "ann", "secret": ["hush"]},),
        frozendict(user="ann", token="hush"),
        frozendict(user="ann", token=8675309),
        frozendict(user="ann", secret=["hush"]),
        "https://ann@host/x?page=1&api_key=hush",
        "Server=db;User=ann;Password=hush;",
        [{"user": "ann", "token": "hush1"}, {"user": "ann", "token": "hush2"}],
        ["ftp://ann:hush1@host", "ftp://ann:hush@2@host"],
        [{"class": Anything, "params": {"user": "ann", "token": f"hush{i}"}} for i in (1, 2)],
    ],
)
def test_a_secret_inside_another_value_is_masked(value):
    study = with_params(given=value)
    assert "ann" in study.config and "hush" not in stored(study)
    assert len(set(study.estimator.values)) == (2 if isinstance(value, list) else 1)


@dataclass
class Service(Anything):
    token: str

    def __call__(self, X, login=None):
        return np.full(len(X), len(login.password if login else self.token))


@pytest.mark.parametrize(
    "keys",
    [
        {"target": Service("hush")},
        {"target": {"function": Service(""), "params": {"login": Login("ann", "hush")}}},
        {"noise_sd": Service("hush")},
        {"inputs": partial(lambda rng, n, p, token: rng.random((n, p)), token="hush")},
        {"estimators": {"e": Service("hush")}},
    ],
)
def test_an_object_is_masked_in_every_role(keys):
    study = run_study(**KEYS | keys)
    assert "***" in study.config and "hush" not in stored(study)


def test_objects_from_python_are_masked():
    def target(X, token):
        return X[:, 0] + len(token)

    estimators = {"e": Anything(api_key="hush")}
    study = run_study(**KEYS | {"target": partial(target, token="hush")}, estimators=estimators)
    assert study.truth == 4
    assert "hush" not in stored(study) + stored(fit_dataset(n_test=10, estimators=estimators))
    with pytest.raises(BiasvarError, match="`token` was masked"):
        replay(0, **KEYS | {"target": {"function": target, "params": {"token": "***"}}})


@pytest.mark.filterwarnings("always")
@pytest.mark.parametrize(
    ("says", "stored"),
    [
        ("in /srv/ann lee/a.csv, /srv/ann leeds", "in ~/a.csv, /srv/ann leeds"),
        ("in /home/bob/a and '/Users/bob'", "in ~/a and '~'"),
        (r"in C:\Users\Bob Lee\a and c:/users/bob/a", r"in ~\a and ~/a"),
        (r"in 'C:\\Users\\Bob\\a'", r"in '~\\a'"),
        ("sent Bearer hush0123 to https://host/home/x", "sent Bearer *** to https://host/home/x"),
        ("." * 495 + " hush-long", "." * 495 + " ***"),
    ],
)
def test_a_stored_warning_keeps_no_home_path_or_secret(monkeypatch, recwarn, says, stored):
    monkeypatch.setattr(Path, "home", lambda: Path("/srv/ann lee"))
    assert with_params(says=says, token="hush-long").first_warnings == f"UserWarning: {stored}"


SOURCE = """
def connect(user, password): pass
def get_token(): return "hush1"
class Model:
    é = "ü"; API_KEY: str = ("hush2"
        "hush3")
    def __init__(self, key="shown1", token="hush4", *, secret=b"hush5", max_tokens=512):
        self.token = token or f"hush6{key}"
        user, self.pwd = "shown2", 8675309
        self.headers = {"X-Api-Key": "hush7", "author": "shown3"}
        self.headers["Authorization"] = "hush8"
        found = os.environ.get("X_TOKEN", "hush9"), os.getenv("Y_TOKEN", default="hushA")
        api_key = os.environ["SHOWN4"] or os.environ.get("SHOWN5", "hushB")
        connect("shown6", "hushC"), login(password="hushD", token=get_token())
        assert token != "hushE"  # password: hushF
        print("postgres://shown7:hushG@db", "it was hush4", f"{key} hush4", t"{key} hush4")
        self.cookie = t"hushH{key}"
"""


def test_the_source_listing_masks_each_way_of_naming_a_secret():
    code = excerpt(SOURCE, "Model")[1]
    assert not re.search(PLANTED, code) and len(re.findall("(?i)shown", code)) == 7
    assert all(
        words in code for words in ("max_tokens=512", '"X_TOKEN", "***"', "token=get_token()")
    )
