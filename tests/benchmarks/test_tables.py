"""Manifests as people really save them."""

import csv
import json
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import jsonl, run_readings, scores, suite

from glyphgate import GlyphgateError
from glyphgate.sample import identity

CLEAN = [("007", "NA"), ("1e3", "null"), ("c", "1.50"), ("d", 'café, "open"; now\nlate')]
ROWS = [{"id": name, "text": text} for name, text in CLEAN]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = 'id,text\n007,NA\n1e3,null\nc,1.50\nd,"café, ""open""; now\nlate"\n'


def separated(by):
    return CSV.replace(",", by).replace(f"café{by}", "café,")


FORMS = {
    "plain.csv": CSV,
    "mark.csv": "\ufeff" + CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "cr.csv": CSV.replace("\n", "\r"),
    "semicolons.csv": separated(";"),
    "hint.csv": "sep=;\n" + separated(";"),
    "tabs.tsv": separated("\t"),
    "UPPER.CSV": CSV.replace("id,text", " ID , Text "),
    "spaced.csv": separated(", "),
    "no-break.csv": CSV.replace("; now", ";\u00a0now"),
    "title.csv": "Sign prompts, spring\n,\n" + CSV,
    "gaps.csv": CSV.replace("c,1.50", "\n,\nc,1.50") + ",\n\n",
    "spare-columns.csv": CSV.replace("id,text", "id,text,,").replace("NA", "NA,,"),
    "broken-header.csv": CSV.replace("id,text", '"id","text\n"'),
    "counter.csv": ",id,text\n0,007,NA\n1,1e3,null\n2,c,1.50\n3,d" + CSV.partition("\nd")[2],
    "unended.csv": CSV.rstrip(),
    "decomposed.csv": CSV.replace("é", "e\u0301"),
    "mark.jsonl": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "keys.jsonl": LINES.replace('"id"', '"Id"').replace('"text"', '"TEXT "'),
    "list.json": "\ufeff" + json.dumps(ROWS, indent=1),
}


def written(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_a_manifest_gives_the_same_samples(name):
    loaded = suite(written(name, FORMS[name]))
    assert [sample.id for sample in loaded.samples] == [name for name, _ in CLEAN]
    assert identity(loaded.samples) == identity(suite(jsonl("clean.jsonl", ROWS)).samples)


def test_parquet():
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), "m.parquet")
    assert [(s.id, s.text) for s in suite("m.parquet").samples] == CLEAN


def test_columns_of_other_names_are_mapped_in_the_suite_file():
    written("m.csv", "File No,Wanted Text,text\n007,OPEN,a remark\n")
    written("s.toml", 'samples = "m.csv"\n[columns]\nid = "file no"\ntext = "Wanted Text"')
    (sample,) = suite("s.toml").samples
    assert (sample.id, sample.text) == ("007", "OPEN")


def test_unknown_fields_are_kept_for_the_generator():
    (sample,) = suite(jsonl("m.jsonl", [{"id": 7, "text": "a", "Style": {"b": 1}}])).samples
    assert (sample.id, sample.extra) == ("7", {"Style": {"b": 1}})


def test_decomposed_accents_score_as_composed_ones():
    path = jsonl("m.jsonl", [{"id": "a", "text": "cafe\u0301", "reading": "café"}])
    assert scores(path, readings=path)["a"].cer == 0


def test_ids_labels_and_spaces_that_look_the_same_are_the_same():
    jsonl("m.jsonl", [{"id": "e\u0301", "text": "a\u00a0b c", "subset": "e\u0301"}])
    read = jsonl("r.jsonl", [{"id": "e\u0301", "reading": "a b\u202fc"}])
    score = scores("m.jsonl", readings=read)["é"]
    assert (score.subset, score.cer) == ("é", 0)


def test_subsets_that_look_like_one_are_pointed_out():
    labels = "Signs", "signs.", "menus"
    jsonl("read.jsonl", ({"id": s, "text": "a", "reading": "a", "subset": s} for s in labels))
    assert run_readings().exits(0, "'Signs' and 'signs.'").text.count("two subsets") == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.csv", CSV.encode("cp1252"), "not UTF-8.*CSV UTF-8"),
        ("m.csv", CSV.encode("utf-16"), "not UTF-8"),
        ("m.csv", "id,text\na,one, two\n", "line 2: 3 cells.*2 headers.*double quotes"),
        ("m.csv", 'id,text\na,"open\nb,c\n', "line 2: .*quoted cell"),
        ("m.csv", 'id,text\na,"OPEN\nb,SALE\nc,12"\nd,x\n', "line 2: .*quote.*JSON Lines"),
        ("m.tsv", 'id\ttext\na\t"OPEN\nb\tSALE"\n', "line 2: .*quote.*JSON Lines"),
        ("m.csv", "id,subset,text,prompt\na,OPEN,a sign\n", "line 2: 3 cells.*4 headers.*empty"),
        ("m.csv", "id,text,\na,one, two\n", "line 2: 3 cells.*2 headers.*name every column"),
        (
            "m.csv",
            "id,text,,subset\na,one,two,x\n",
            "line 2: 4 cells.*3 headers.*name every column",
        ),
        ("m.tsv", 'id\ttext\na\t"OPEN"\n', 'line 2: .*OPEN.*"""TEXT"""'),
        ("m.csv", "id,text\na,['Fresh' 'bread']\n", r'line 2: .*a list.*\["first"'),
        ("m.csv", "name,words\na,b\n", r"no header.*\[columns\]"),
        ("m.csv", "id,text,Text\na,b,c\n", "named twice"),
        ("m.csv", "id,text\n", "no samples"),
        ("m.jsonl", "", "no samples"),
        ("m.jsonl", '{"id": "a", "text": "b"}\n{"id": "b", "te', "line 2: not valid JSON"),
        ("m.jsonl", '{"id": "a", "text": "b"}\n' * 2, "duplicate id 'a'"),
        ("m.jsonl", '{"id": "a", "text": "b", "text": "c"}', "'text'.*twice"),
        ("m.jsonl", '{"id": "a"}', "line 1: no 'text'"),
        ("m.jsonl", '{"id": "a", "text": 1.50}', "string in quotes"),
        ("m.jsonl", '{"id": "a", "text": null}', "string in quotes"),
        ("m.jsonl", '{"id": "a", "text": [{"text": "b", "box": [5, 5, 1, 9]}]}', "x1 > x0"),
        ("m.jsonl", json.dumps(ROWS, indent=1), r"JSON list.* \.json"),
        ("m.json", LINES, r"per line.* \.jsonl"),
        ("m.xlsx", b"PK", r"not a table.*\.csv"),
    ],
)
def test_what_cannot_be_read_is_named(name, content, message):
    with pytest.raises(GlyphgateError, match=f"{name}.*{message}"):
        suite(written(name, content))


fuzz = settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
cells = st.text(' a,;"\n\t|é0', max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["text", "box", "polygon", "track", "valid"]), inner)
    ),
    max_leaves=10,
)
FIELDS = "id text size subset output reference caption raw_text image_path img_name annotations"


@fuzz
@given(st.lists(cells, min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_spreadsheet_writes_is_read_back(texts, delimiter):
    with Path("m.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    with suppress(GlyphgateError) if any("\n" in text for text in texts) else nullcontext():
        assert [sample.text for sample in suite("m.csv").samples] == texts


@pytest.mark.parametrize(
    ("cell", "lines"),
    [
        ("['Fresh', \"Joe's\"]", ["Fresh", "Joe's"]),
        ('["Fresh", "bread"]', ["Fresh", "bread"]),
        ("[sic]", ["[sic]"]),
        ("Tea, 1,000\nJam, 2,000", ["Tea, 1,000\nJam, 2,000"]),
    ],
)
def test_a_cell_may_hold_several_lines(cell, lines):
    with Path("m.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows([("id", "Wanted\ntext"), ("a", cell)])
    assert suite("m.csv", columns={"text": "Wanted text"}).samples[0].texts == lines


def test_quotes_inside_a_tsvs_cell_are_text():
    assert suite(written("m.tsv", 'id\ttext\na\tSay "hi"\n')).samples[0].text == 'Say "hi"'


@fuzz
@given(st.text('id,tex;"\r\n\t\0[', max_size=40), st.sampled_from(["", "id,text,size\n"]))
def test_any_csv_gives_samples_or_our_error(text, header):
    with suppress(GlyphgateError):
        assert suite(written("m.csv", header + text)).samples


@fuzz
@given(st.dictionaries(st.sampled_from(FIELDS.split()), values), st.booleans())
def test_any_row_gives_samples_or_our_error(row, whole):
    with suppress(GlyphgateError):
        assert suite(jsonl("m.jsonl", [({"id": "a", "text": "b"} if whole else {}) | row])).samples
