import re
import subprocess
import sys

import pytest

from biasvar import BiasvarError
from biasvar.config import dataset, design, estimators, root, study, yaml_text
from biasvar.config.root import build_config
from biasvar.estimators.registry import FAMILIES
from project import ROOT, Project

BUMP = "studies: {s: {target: bump, %s}}"


def read(folder, text, **overrides):
    (folder / "c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return build_config(yaml_text.load(folder / "c.yaml"), overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sede: 1", "unknown key 'sede'; did you mean 'seed'?"),
        (BUMP % "replicate: 5", "studies.s: unknown key 'replicate'; did you mean 'replicates'?"),
        (
            BUMP % "n_train: 5, estimators: {knn: {k: 6}}",
            "studies.s: estimators.knn.k = 6 exceeds n_train = 5",
        ),
        (BUMP % "replicates: 1e11", "studies.s.replicates: should be less than or equal to"),
        (BUMP % "replicates: 2.5", "studies.s.replicates: should be a valid integer"),
        (BUMP % "replicates: true", "should be a number, not true"),
        (BUMP % "noise_sd: -1", "studies.s.noise_sd: should be greater than or equal to 0"),
        (BUMP % "noise_sd: .nan", "studies.s.noise_sd: should be"),
        (BUMP % "dimensions: 1..999999999999", "should hold 1 to 200 values"),
        (BUMP % "dimensions: []", "studies.s.dimensions"),
        (BUMP % "at: [0, 0]", "at has size 2"),
        (BUMP % "at: {random: 0}", "studies.s.at.random"),
        (BUMP % "inputs: {kind: gaussian, low: 0}", "`low` does not apply"),
        (BUMP % "inputs: {kind: gaussian, correlation: -0.5}", "not positive definite in 10"),
        (BUMP % "estimators: {tree: {}}", "'tree' needs a `class`"),
        (BUMP % "estimators: {}", "at least one estimator"),
        (BUMP % "replicates: 1e9, keep_predictions: true", "the limit is"),
        (
            BUMP % "estimators: {ridge: {penalty: -1}}",
            "estimators.ridge.penalty: should be great",
        ),
        (BUMP % "estimators: {ridge: {k: 1}}", "estimators.ridge: unknown key 'k'"),
        ("studies: {s: {target: bmup}}", "studies.s.target: 'bmup' should be bump, cubic"),
        ("studies: {s: {}}", "studies.s.target: is required"),
        ("studies: {../s: {target: bump}}", "'../s' is not a plain file name"),
        ("studies: {a: {target: bump}, A: {target: bump}}", "would share a file"),
        (
            "datasets: {d: {covariances: [[[1, 2], [2, 1]], [[1, 0], [0, 1]]]}}",
            "datasets.d.covariances.0: the covariance is not positive definite",
        ),
        (
            "datasets: {d: {n_per_class: 5, estimators: {knn: {k: 15}}}}",
            "k = 15 exceeds the 10 training points",
        ),
        ("datasets: {d: {kind: blobs}}", "kind 'blobs' is not one of"),
        ("datasets: {d: {kind: table, path: a.csv}}", "give either `label`"),
        ("figures: {formats: [jpg]}", "figures.formats.0"),
        (BUMP % "dimensions: 1:10", "write '1:10' as a range like 1..10"),
        (BUMP % "estimators: {knn: {k: 1:50}}", "write '1:50' as a range"),
        (BUMP % "replicates: 0x_", "studies.s.replicates: should be a valid integer"),
        (BUMP % "replicates: 1:30", "studies.s.replicates: should be a valid integer"),
        ("seed: 1\nseed: 2", "line 2: 'seed' is given twice"),
        ("seed: [1\n", "line 2"),
        ("- 1", "should be keys with values"),
        ("studies: &a [*a]", "more than 100,000 values"),
    ],
)
def test_bad_config_names_the_key_and_the_cause(tmp_path, text, message):
    with pytest.raises(BiasvarError, match=re.escape(message)):
        read(tmp_path, text)


def test_config_as_people_type_it(tmp_path):
    clean = read(
        tmp_path,
        BUMP % "replicates: 1000000, dimensions: [1, 2, 3], estimators: {knn: {k: [1]}}"
        + "\ngeometry: {}",
    )
    typed = "geometry:\r\nstudies:\r\n  s:\r\n    dimensions: 1..3\r\n"
    typed += "    replicates: 1e6\r\n    target: bump\r\n    estimators:\r\n      knn:\r\n"
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        assert read(tmp_path, typed.encode(encoding)).model_dump() == clean.model_dump()


def test_overrides_are_coerced_and_null_switches_an_entry_off(tmp_path):
    text = "geometry: {}\nstudies: {a: {target: bump}, b: {target: cubic}}"
    config = read(
        tmp_path,
        text,
        geometry=None,
        studies={"a": None, "b": {"replicates": "1e3", "noise_sd": "0.5"}},
    )
    assert config.geometry is None and list(config.studies) == ["b"]
    assert (config.studies["b"].replicates, config.studies["b"].noise_sd) == (1000, 0.5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BUMP % "replicats: 5", "did you mean 'replicates'"),
        (BUMP % "n_train: 1e9, sampler: full", "studies.s: n_train = 1,000,000,000 in 1 dim"),
        (BUMP % "replicates: 1e9, block_size: 10", "raise block_size"),
        ("studies: {s: {target: 'no.py:f'}}", "there is no file no.py"),
        ("studies: {s: {target: 'm.py:g'}}", "has no attribute 'g'"),
        ("studies: {s: {target: 'm.py:f'}}", "the target returned shape"),
        (
            BUMP
            % "estimators: {t: {class: sklearn.tree.DecisionTreeRegressor, params: {deep: 1}}}",
            "'deep'",
        ),
        (
            "datasets: {d: {kind: table, path: m.py, label: y}}",
            "datasets.d: m.py has no rows below its header",
        ),
    ],
)
def test_the_workflow_stops_before_any_job(tmp_path, text, message):
    project = Project(tmp_path, text)
    project.write("m.py", "def f(X): return X\n")
    project.write("figures/studies/s/bias_variance.png", "an earlier result")
    before, output = project.outputs(), project.run(succeeds=False)
    assert message in output and "Traceback" not in output and "jobid" not in output
    assert project.outputs() == before


def test_a_misplaced_config_is_not_ignored(tmp_path):
    (tmp_path / "config.yaml").write_text("geometry: {}")
    assert "must be config/config.yaml" in Project(tmp_path).run("-n", succeeds=False)


def test_an_override_of_the_kind_replaces_the_entry(tmp_path):
    text, override = (
        BUMP % "inputs: {kind: uniform, low: 0}",
        {"s": {"inputs": {"kind": "gaussian"}}},
    )
    assert read(tmp_path, text, studies=override).studies["s"].inputs.kind == "gaussian"


def test_every_key_is_documented():
    manual = (ROOT / "config" / "README.md").read_text(encoding="utf-8")
    sections = root.Config, root.Geometry, root.Figures, study.Study, design.InputsEntry
    sections += tuple(map(estimators.entry_class_of, FAMILIES))
    for section in (*sections, *dataset.KINDS.values()):
        for name, field in section.model_fields.items():
            assert f"`{field.alias or name}`" in manual


def test_numbers_are_decimal_and_words_mean_what_they_do_in_their_place(tmp_path):
    params = "{a: no, b: Yes, c: 'no', d: , e: None, f: [[off, 010]], g: 2020-01-01, h: {i: }}"
    text = "datasets: {params: {path: t, label: no, estimators: {m: {class: m.M, params: %s}}}}\n"
    config = read(tmp_path, text % params + BUMP % "n_train: [010]")
    table = config.datasets["params"]
    assert config.studies["s"].n_train == [10] and table.label == "no"
    meant = {"a": False, "b": True, "c": "no", "d": None, "e": None, "f": [[False, 10]]}
    assert table.estimators["m"].params == meant | {"g": "2020-01-01", "h": {"i": None}}
    assert yaml_text.load(yaml_text.dump(config.model_dump())) == config.model_dump()


ROUTED = """
geometry:
studies:
  s:
    target: bump
    n_train: [010]
    dimensions: 1
    estimators:
      least_squares:
      knn:
"""


def test_every_route_reads_a_config_alike(tmp_path):
    project = Project(tmp_path, ROUTED)
    jobs = {"compute_geometry", "simulate_block/s/least_squares", "simulate_block/s/knn"}
    assert project.jobs("data/studies/s.nc", "data/geometry.nc") > jobs
    assert project.open("studies/s").n_train == 10
    left_to_do = project.jobs("-n")
    (tmp_path / "config/config.yaml").rename(tmp_path / "other.yaml")
    assert project.jobs("-n", "--configfile", tmp_path / "other.yaml") == left_to_do
    project.configure("{}")
    study = "{target: bump, n_train: [010], dimensions: 1, estimators: {least_squares: , knn: }}"
    assert project.jobs("-n", "--config", "geometry=", f"studies={{s: {study}}}") == left_to_do
    project.write("other.yaml", "seed: 1\nseed: 2")
    twice = project.run("-n", "--configfile", tmp_path / "other.yaml", succeeds=False)
    assert "'seed' is given twice" in twice


def test_the_snakefile_serves_as_a_module(tmp_path):
    project = Project(tmp_path, "theirs: 1\nours:" + ROUTED.replace("\n", "\n  "))
    project.write(
        "Snakefile",
        f"""
configfile: "config/config.yaml"
module biasvar:
    snakefile: "{ROOT / "workflow/Snakefile"}"
    config: config["ours"]
use rule * from biasvar as biasvar_*
rule copy:
    input: "data/studies/s.csv"
    output: "copy.csv"
    shell: "cp {{input}} {{output}}"
""",
    )
    options = "copy.csv", "--cores", "2", "--snakefile", tmp_path / "Snakefile"
    project.run(*options)
    assert "least_squares,10,1," in project.read("copy.csv")
    assert project.jobs(*options) == set()


def test_the_config_imports_no_engine():
    code = "import sys, biasvar.config.root; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "biasvar.config.study" in loaded
    assert not [name for name in loaded if name.startswith(("biasvar.engine", "biasvar.pipeline"))]


def test_all_mistakes_are_listed_at_once_with_hints(tmp_path):
    text = """
n_train: 5
studies:
  a: {taget: bump, k: 3, dimensions: [1，2], replicates: 1}
  b: {target: bump, baseline: x, snr: 1, noise_sd: 1}
  target: cubic
figures: {dpi: 3, preset: poster}
"""
    with pytest.raises(BiasvarError) as caught:
        read(tmp_path, text)
    expected = [
        "`n_train` belongs under a study's name",
        "studies.a: unknown key 'taget'; did you mean 'target'?",
        "`k` belongs under an estimator's name",
        "type ',' in place of the full-width '，'",
        "studies.a.replicates",
        "studies.b: baseline 'x'",
        "studies.b: give either",
        "`target` belongs under a study's name",
        "figures.dpi",
        "figures.preset",
    ]
    lines = str(caught.value).splitlines()[1:]
    assert len(lines) == len(expected)
    assert all(words in line for words, line in zip(expected, lines, strict=True))


@pytest.mark.parametrize("text", ["seed：1", "seed：1\ngeometry: {}", "geometry: {density：5}"])
def test_a_full_width_colon_is_named(tmp_path, text):
    with pytest.raises(BiasvarError, match="type ': ' in place of the full-width '：'"):
        read(tmp_path, text)


def test_missing_files_and_names_of_all_entries_are_listed_at_once(tmp_path):
    project = Project(tmp_path, "studies: {a: {target: 'a.py:f'}, b: {target: 'b.py:f'}}")
    assert project.run(succeeds=False).count("there is no file") == 2
    for name in "ab":
        project.write(f"{name}.py", "def g(X): return X[:, 0]")
    printed = project.run(succeeds=False)
    assert "studies.a: " in printed and "studies.b: " in printed


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_a_covariance_may_be_asymmetric_by_rounding(scale):
    def checked(gap):
        matrix = [[scale, (0.3 + gap) * scale], [0.3 * scale, scale]]
        return build_config({"datasets": {"d": {"covariances": [matrix] * 2}}}).datasets["d"]

    (_, above), (below, _) = checked(2e-15).covariances[0]
    assert above == below == pytest.approx(0.3 * scale, rel=1e-12, abs=0)
    with pytest.raises(BiasvarError, match="not symmetric"):
        checked(1e-3)
