import gzip
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from biasvar import BiasvarError
from biasvar.config.dataset import TableEntry
from biasvar.planning.stages import points_settings
from biasvar.tables.table import read_table

CASES = Path(__file__).parent / "cases"
CLEAN = "kind,note,length,mass\nb,x,1.5,1200\na,y,-2.25,30\nb,z,3,4000.5\na,w,0.5,7\n"
VALUES = [[1.5, 1200], [-2.25, 30], [3, 4000.5], [0.5, 7]]
HEADER, *ROWS = CLEAN.splitlines()


def read(folder, content, **keys):
    (folder / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    table = TableEntry(**{"path": str(folder / "t.csv"), "label": "kind"} | keys)
    return read_table(points_settings(table, 0))


def numbered(first):
    return "\n".join([first + HEADER, *(f"{i},{row}" for i, row in enumerate(ROWS))])


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace(",", ";")
    .replace(".", ",")
    .replace("1200", "1.200")
    .replace("4000", "4.000"),
    "quoted thousands": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Survey, by kind; 2024\nkind,,,\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "spaces": CLEAN.replace(",", " , "),
    "case": CLEAN.replace("kind", "KIND"),
    "pandas": numbered(","),
    "pandas twice": numbered("Unnamed: 0,"),
    "write.csv": numbered('"",'),
    "write.table": numbered(""),
    "fenced": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "lined up": CLEAN.replace(",", "   "),
    "minus": CLEAN.replace("-", "−"),
    "comments": "# kind, note, length and mass\n#made in May\n"
    + CLEAN.replace("\nb", '\n# 5" up\nb'),
    "numpy": "# made in May\n# " + CLEAN.replace(",", " "),
    "numpy with commas": "# " + CLEAN,
    "numpy without a space": "#" + CLEAN,
    "numpy with units": "# " + CLEAN.replace("\n", "\n# in mm and g\n", 1),
    "a column called #": numbered("#,"),
    "# in a cell": CLEAN.replace(",x,", ',"x\n# y",'),
    "spaces and tabs": "kind\tlength mass\tnote\n"
    + "".join('{0}   {2}  {3}\t"no {1}"\n'.format(*row.split(",")) for row in ROWS),
    "total": CLEAN + "Total,,2.75,5237.5\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them(tmp_path, content):
    table = read(tmp_path, content)
    assert table["feature"].values.tolist() == ["length", "mass"]
    assert_array_equal(table["train_x"], VALUES)
    assert table["class"].values[table["train_y"]].tolist() == list("baba")


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["Adélie", "Müller"], "cp1252"),
        (["恶性", "良性"], "gbk"),
        (["女", "男"], "gbk"),
        (["低", "高"], "gbk"),
        (["décédé", "vivant"], "cp1252"),
        (["décédé", "vivant"], "utf-8"),
        (["ação", "opção"], "utf-8"),
        (["臺北", "高雄"], "utf-16"),
        (["5 °C", "9 °C"], "cp1252"),
        (["Tuë Lôtü", "é"], "utf-8"),
    ],
)
def test_encodings(tmp_path, labels, encoding):
    text = "kind,x\n" + "".join(f"{labels[i % 2]},{i}\n" for i in range(200))
    assert read(tmp_path, text.encode(encoding))["class"].values.tolist() == labels


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [
        (["臺北", "高雄"], "big5"),
        (["みかん", "りんご"], "shift_jis"),
        (["болен", "здоров"], "cp1251"),
    ],
)
def test_other_encodings_get_a_note_and_are_read_once_set(tmp_path, labels, encoding):
    content = ("kind,x\n" + "".join(f"{labels[i % 2]},{i}\n" for i in range(200))).encode(encoding)
    assert "set `encoding`" in read(tmp_path, content).notes
    assert read(tmp_path, content, encoding=encoding)["class"].values.tolist() == labels


def test_missing_column_error_names_the_guessed_encoding(tmp_path):
    content = "класс,x\nда,1\nнет,2\n".encode("cp1251")
    with pytest.raises(BiasvarError, match=r"no column 'класс'.* read as \w+, so set `encoding`"):
        read(tmp_path, content, label="класс")


@pytest.mark.parametrize(
    ("name", "label", "classes"),
    [
        ("cp1252_labels.csv", "statut", "décédé"),
        ("cp1252_as_cyrillic.csv", "état", ""),
        ("gbk_as_cp1252.csv", "y", "低 高"),
    ],
)
def test_tables_with_few_non_ascii_words(tmp_path, name, label, classes):
    table = read(tmp_path, (CASES / name).read_bytes(), label=label)
    assert set(classes.split()) <= set(table["class"].values) and table.outcome == label


def test_comments_among_the_rows_are_named(tmp_path):
    assert "#" not in read(tmp_path, "# made in May\n" + CLEAN).notes
    notes = read(tmp_path, CLEAN.replace("\nb,z", "\n# b,z")).notes
    assert "the rows 4 begin with #" in notes


def test_arff_without_data(tmp_path):
    with pytest.raises(BiasvarError, match="without a line @data"):
        read(tmp_path, "@relation r\n@attribute kind {a,b}\n")


def test_a_guessed_encoding_is_named_and_can_be_set(tmp_path):
    content = "kind,x\nè,1\né,5\nè,7\n".encode("cp1252")
    assert "if names look garbled, set `encoding`" in read(tmp_path, content).notes
    table = read(tmp_path, content, encoding="cp1252")
    assert table["class"].values.tolist() == ["è", "é"] and "garbled" not in table.notes


@pytest.mark.parametrize(
    ("name", "rows"),
    [("merged.xlsx", 60), ("first_row_gap.xlsx", 23), ("date_and_empty_row.xlsx", 24)],
)
def test_workbooks_with_merged_cells_and_gaps(tmp_path, name, rows):
    assert read(tmp_path, (CASES / name).read_bytes()).sizes["train_row"] == rows


def test_a_workbook_with_only_a_header(tmp_path):
    pd.DataFrame(columns=["kind", "x"]).to_excel(path := tmp_path / "t.xlsx", index=False)
    with pytest.raises(BiasvarError, match="no rows below its header"):
        read(tmp_path, path.read_bytes())


def test_a_merged_title_and_a_header_of_two_rows(tmp_path):
    book = openpyxl.Workbook()
    rows = [["kind"], ["kind", "size"], [None, "length", "mass"]]
    rows += [[kind, *values] for kind, values in zip(["a", None, "b", None], VALUES, strict=True)]
    for row in [*rows, [], ["Total", 2.75, 5237.5]]:
        book.active.append(row)
    for cells in "A1:C1", "A2:A3", "B2:C2", "A4:A5", "A6:A7":
        book.active.merge_cells(cells)
    book.save(path := tmp_path / "t.xlsx")
    table = read(tmp_path, path.read_bytes())
    assert table["feature"].values.tolist() == ["length", "mass"]
    assert_array_equal(table["train_x"], VALUES)
    assert_array_equal(table["train_y"], [0, 0, 1, 1])


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, version):
    frame = pd.read_csv(io.StringIO(CLEAN)).astype({"kind": "category"})
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=version)
    table = read(tmp_path, path.read_bytes())
    assert_array_equal(table["train_x"], VALUES)
    assert table["class"].values[table["train_y"]].tolist() == list("baba")


def test_arff(tmp_path):
    header = "% made up\n@RELATION t\n@attribute kind {a,b}\n@attribute 'a code' {1,2}\n"
    rows = "@attribute x real\n@data\na,1,0.5\nb,2,?\n?,1,2\nb,?,3\n"
    table = read(tmp_path, header + rows)
    assert table["feature"].values.tolist() == ["a code=NA", "a code=1", "a code=2", "x"]
    assert_array_equal(table["train_x"], [[0, 1, 0, 0.5], [0, 0, 1, np.nan], [1, 0, 0, 3]])


@pytest.mark.parametrize(
    "content",
    [
        "@attribute kind {a,b, c}\n@attribute x real\n@data\na,1\nb , 2\n c,3 % last\n",
        "@attribute kind {a,b,c}\n@attribute x real\n@data\na,1\n'b',2\n\"c\",'3'\n",
        "@attribute 'kind'\t{a,b,c}\n@ATTRIBUTE \"x\" NUMERIC [1, 3]\n@DATA\na\t1\nb 2\nc,3,\n",
        "@attribute kind string\n@attribute x integer\n@attribute d date 'yyyy-MM-dd'\n@data\n"
        "a,1,2020-01-03\nb,2,'2020-01-01'\nc,3,?\n",
    ],
)
def test_arff_spellings(tmp_path, content):
    table = read(tmp_path, "@relation t\n" + content)
    assert table["class"].values.tolist() == ["a", "b", "c"]
    assert table["train_x"].to_pandas().to_dict("list") == {"x": [1, 2, 3]}


def test_arff_quoted_values_keep_their_commas_and_quotes(tmp_path):
    header = "@relation t\n@attribute kind {'5%, é','it\\'s'}\n@attribute x real\n@data\n"
    table = read(tmp_path, header + "'5%, é',1\n'it\\'s',5\n")
    assert table["class"].values.tolist() == ["5%, é", "it's"]
    for rows, cause in ("a,1,2\n", "has 3 values, not 2"), ("{1 2}\n", "sparse ARFF"):
        with pytest.raises(BiasvarError, match=cause):
            read(tmp_path, header + rows)


def test_category_with_a_level_for_each_row_is_a_name(tmp_path):
    content = (CASES / "arff_name_column.arff").read_bytes()
    table = read(tmp_path, content, label="y")
    assert table["feature"].values.tolist() == ["a", "b"] and "not used: name." in table.notes
    assert read(tmp_path, content, label="y", categorical=["name"]).sizes["feature"] == 61


def test_stata_labels_may_repeat_or_cover_some_values(tmp_path):
    frame = pd.DataFrame({"kind": [1, 2, 3] * 8, "age": [*range(20, 66, 2), 98]})
    labels = {"kind": {1: "no", 2: "yes", 3: "yes"}, "age": {98: "Refused"}}
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, value_labels=labels)
    table = read(tmp_path, path.read_bytes())
    assert table["class"].values[table["train_y"]].tolist() == ["no", "yes", "yes"] * 8
    assert_array_equal(table["train_x"][:, 0], frame.age)
    assert "age is read as numbers, since only 98 (Refused) have labels" in table.notes
    assert read(tmp_path, path.read_bytes(), gaps=["Refused"])["train_x"].max() == 64


@pytest.mark.parametrize("version", [114, 118])
def test_truncated_stata_file_is_refused_or_has_all_rows(tmp_path, version):
    frame = pd.read_csv(io.StringIO(CLEAN)).astype({"kind": "category"})
    frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=version)
    content, refused_count = path.read_bytes(), 0
    for length in range(20, len(content), 7):
        try:
            assert_array_equal(read(tmp_path, content[:length])["train_x"], VALUES)
        except BiasvarError:
            refused_count += 1
    assert refused_count > len(content) / 8


def test_parquet_index_is_a_column_and_a_list_column_is_not_used(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.read_csv(io.StringIO(CLEAN)).assign(tags=[[1, 2], [], [3], None])
    frame.set_index(["kind", "length"]).to_parquet(path := tmp_path / "t.parquet")
    table = read(tmp_path, path.read_bytes())
    assert_array_equal(table["train_x"], VALUES)
    assert "not used: note, tags." in table.notes


@pytest.mark.parametrize(("name", "what"), [("t.sav", "SPSS"), ("t.RData", "write.csv")])
def test_other_formats_are_named(tmp_path, name, what):
    with pytest.raises(BiasvarError, match=f"{name} is .*{what}"):
        read(tmp_path, "", path=str(tmp_path / name))


def test_a_wide_table(tmp_path):
    values = np.random.default_rng(0).integers(99, size=(4, 1500)) / 8
    frame = pd.DataFrame(values).add_prefix("g").assign(kind=list("abab"), name=list("wxyz"))
    assert_array_equal(read(tmp_path, frame.to_csv(index=False))["train_x"], values)


@pytest.mark.parametrize("delimiter", ",; ")
def test_a_header_longer_than_a_cell_may_be(tmp_path, delimiter):
    values = np.random.default_rng(0).integers(99, size=(4, 300)) / 8
    frame = pd.DataFrame(values).add_prefix("g" * 500).assign(kind=list("abab"))
    text = "# A comment\n" + frame.to_csv(index=False, sep=delimiter)
    assert_array_equal(read(tmp_path, text)["train_x"], values)


@pytest.mark.slow
def test_all_of_this_without_pyarrow():
    """With it, pandas keeps text in another type and has other regular expressions."""
    files = [__file__, str(Path(__file__).with_name("test_columns.py"))]
    code = "import sys, pytest; sys.modules['pyarrow'] = None; sys.exit(pytest.main(sys.argv[1:]))"
    run = subprocess.run([sys.executable, "-c", code, "--quick", *files], capture_output=True)
    assert run.returncode == 0, run.stdout.decode()


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("data")
    for row in (
        ["A title"],
        [],
        ["kind", "length", "mass"],
        *([i % 2, *v] for i, v in enumerate(VALUES)),
    ):
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert_array_equal(read(tmp_path, path.read_bytes())["train_x"], VALUES)
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(BiasvarError, match="set `sheet` to one of: data, data Copy"):
        read(tmp_path, path.read_bytes())
    assert_array_equal(read(tmp_path, path.read_bytes(), sheet="Data")["train_x"], VALUES)


def test_what_was_used_and_left_out_is_reported(tmp_path):
    notes = read(tmp_path, CLEAN + "\na,v,NA,1\n,u,1,2\n", missing="drop").attrs["notes"]
    assert "Features: length, mass." in notes
    assert "not used: note." in notes
    assert "2 left out for missing values." in notes and "the rows left out are 7, 8." in notes


def test_labels_sort_by_value_and_test_columns_match_by_name(tmp_path):
    (tmp_path / "test.csv").write_text("B,extra,Kind,a\n20,0,10.0,1\n")
    table = read(tmp_path, "kind,a,b\n10,1,2\n9,3,4\n", test_path=str(tmp_path / "test.csv"))
    assert table["class"].values.tolist() == ["9", "10"]
    assert_array_equal(table["test_x"], [[1, 20]])
    assert table["test_y"] == [1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Title\n" + CLEAN.replace("30", "heavy"),
            "t.csv, row 4, column 'mass': 'heavy' is not a number",
        ),
        (CLEAN.replace("30", "inf"), "row 3, column 'mass': 'inf' is infinite"),
        (CLEAN.replace("30", "3_0"), "'3_0' is not a number"),
        (CLEAN.replace("1.5", '"1,5"'), "row 2, column 'length': '1,5' is not a number"),
        (
            "Title\n" + CLEAN.replace("kind", "sort"),
            "no column 'kind'; found: sort, note, length, mass",
        ),
        (CLEAN.replace("\nb", "\na"), "single class, 'a'"),
        ("", "t.csv is empty"),
        (HEADER, "no rows below its header"),
        (CLEAN.replace("mass", "length"), "more than one column is called 'length'"),
        (CLEAN.replace("1.5", "1,5"), "row 2: 5 cells, but the header has 4"),
        (CLEAN.replace(",y,", ',"y,'), "row 3: a quotation mark is not closed"),
        ("kind;x\na;1,200\nb;3,400\n", "row 2, column 'x': '1,200' may hold a decimal mark"),
        ("kind,x,z\na,1.5 mm,1\nb,2 mm,5\n", "row 2, column 'x': '1.5 mm' is not a number"),
        ("kind,note\na,x\nb,y\n", "no numeric column"),
        (bytes(range(256)) * 4, "t.csv is not text"),
    ],
)
def test_bad_tables_get_one_clear_message(tmp_path, content, message):
    with pytest.raises(BiasvarError, match=message):
        read(tmp_path, content)


def test_an_ambiguous_mark_can_be_settled(tmp_path):
    assert read(tmp_path, "kind;x\na;1,200\nb;3,400\n", decimal=",")["train_x"][0] == 1.2
