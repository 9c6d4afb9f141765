import gzip
import json
import random
import re
import time
import unicodedata
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

import benczechmark
from benczechmark.catalogue.index import catalogue
from benczechmark.contamination import corpus, index, scanning
from benczechmark.contamination.index import Index, Lengths
from benczechmark.contamination.words import Words
from support.data import named, write_lines, write_rows
from support.results import write_run
from support.slurm import call, wait_for

TASK = "benczechmark_essay"
SYLLABLES = ["pří", "liš", "žlu", "ťou", "čký", "kůň", "úpěl", "ďá", "bel", "ské", "ódy", "12"]


def words(draw, count):
    return ["".join(draw.choices(SYLLABLES, k=3)) for _ in range(count)]


def disguised(draw, listed):
    gaps = [" ", "  ", "\n", ", ", " – ", "\u00a0", "…", "”\t("]
    cased = (draw.choice([str.upper, str.title, str])(word) for word in listed)
    text = "".join(
        word[:2] + draw.choice(["", "\xad"]) + word[2:] + draw.choice(gaps) for word in cased
    )
    return unicodedata.normalize(draw.choice(["NFC", "NFD"]), text)


@pytest.mark.parametrize("seed", range(5))
def test_the_index_finds_what_a_plain_search_finds(seed):
    draw = random.Random(seed)
    texts = [words(draw, draw.randrange(30)) for _ in range(60)]
    documents = []
    for text in draw.choices(texts, k=80):
        start = draw.choice([0, draw.randrange(8)])
        part = text[start : start + draw.choice([7, 12, 13, 30])]
        documents.append(words(draw, draw.randrange(3)) + part + words(draw, draw.randrange(3)))
    expected = {
        (number, at)
        for number, text in enumerate(texts)
        for at, document in enumerate(documents)
        for start in range(len(text) - min(len(text), 13) + 1)
        if len(text) >= 8 and f" {' '.join(text[start : start + 13])} " in f" {' '.join(document)} "
    }
    searched = Words([disguised(draw, document) for document in documents])
    found, places = Index([" ".join(text) for text in texts], Lengths()).search(searched)
    assert (
        set(zip(found, searched.borders().searchsorted(places), strict=True)) == expected != set()
    )


def test_what_matches_by_chance_or_across_documents_is_not_found():
    draw = random.Random(0)
    template, own = " ".join(words(draw, 20)), words(draw, 13)
    texts = [f"{template} {n} {' '.join(words(draw, 15))}" for n in range(11)]
    texts += [" ".join(own), " ".join(map(str, range(1, 14))), "Jaké je hlavní město Austrálie?"]
    searched = Words([template, " ".join(own[:6]), " ".join(own[6:]), *texts[-2:]])
    assert not len(Index(texts, Lengths()).search(searched).texts)


def test_a_script_without_spaces_is_found_within_a_sentence():
    draw = random.Random(0)
    text, before, after = (
        "".join(draw.choices("กขคงจฉชซญดตถทนบปผพฟมยรลวสหอะาิีุู", k=90)) for _ in range(3)
    )
    spaced = " ".join(re.findall(".{1,17}", before + text + after))
    found = Index([text, text[:15], text[::-1]], Lengths()).search(Words([spaced]))
    assert set(found.texts) == {0}


@pytest.fixture
def planted(tmp_path, monkeypatch):
    """400 documents, with the test rows 0 to 19 in every twentieth, and blocks of a few each."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(corpus, "BLOCK", 5000)
    for module in (index, scanning):
        monkeypatch.setattr(module, "BATCH", 2000)
    draw = random.Random(0)
    rows = [words(draw, 13) for _ in range(30)]
    write_rows(tmp_path / "data", "essay", [{"text": " ".join(row)} for row in rows])
    documents = [
        " ".join(words(draw, draw.choice([1, 30, 900 if n % 99 == 0 else 9]))) for n in range(400)
    ]
    for number, row in enumerate(rows[:20]):
        documents[20 * number + 7] += " " + " ".join(row).upper()
    return documents


def search(*paths, **options):
    found = benczechmark.find_contamination(paths, "essay", data="data", workers=1, **options)
    return found and found[TASK]


def save(name, documents):
    form, _, packing = name.removeprefix("corpus.").partition(".")
    if form == "parquet":
        table = pyarrow.table(
            {"id": range(400), "turns": [[{"content": text}] for text in documents]}
        )
        return pyarrow.parquet.write_table(table, name, row_group_size=37)
    lines = (
        documents if form == "txt" else (json.dumps({"n": 1, "body": text}) for text in documents)
    )
    with pyarrow.output_stream(name, compression="detect") as stream:
        stream.write("\n".join(lines).encode())
    return packing


@pytest.mark.parametrize("ending", ["txt", "txt.gz", "jsonl", "json.gz", "jsonl.zst", "parquet"])
def test_each_format_gives_the_rows_and_their_lines_in_any_shares(planted, ending):
    save(name := f"corpus.{ending}", planted)
    found = search(name)
    assert (found.rows, found.flagged) == (30, list(range(20)))
    assert [(one.file, one.line) for one in found.found] == [(name, 20 * n + 8) for n in range(20)]
    *_, last = (search(name, out="shared", share=(job, 3)) for job in (2, 0, 1))
    assert last == found


@pytest.mark.parametrize("ending", ["txt", "jsonl"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1250"])
def test_files_as_windows_saves_them(planted, ending, encoding):
    lines = (
        planted if ending == "txt" else [json.dumps({"t": t}, ensure_ascii=False) for t in planted]
    )
    Path(f"corpus.{ending}").write_bytes("\r\n".join(lines).encode(encoding))
    assert search(f"corpus.{ending}").flagged == list(range(20))


@pytest.mark.parametrize("name", ["corpus.jsonl", "corpus.txt.gz"])
def test_a_search_resumes_and_a_changed_file_is_searched_anew(planted, name, monkeypatch):
    save(name, planted)
    stock, searched = scanning.search_block, []

    def search_block(block, *more):
        searched.append(block.number)
        if len(searched) == 6:
            raise KeyboardInterrupt
        return stock(block, *more)

    monkeypatch.setattr(scanning, "search_block", search_block)
    with pytest.raises(KeyboardInterrupt):
        search(name)
    assert search(name).flagged == search(name).flagged == list(range(20))
    assert len(searched) == len(set(searched)) + 1
    time.sleep(0.01)
    save(name, planted[:100])
    assert search(name).flagged == list(range(5))


def test_the_command_uses_several_processes_and_says_what_it_skips(planted, cli, monkeypatch):
    monkeypatch.setattr(corpus, "BLOCK", 8 << 20)
    Path("all/deep").mkdir(parents=True)
    for number in range(4):
        write_lines(Path(f"all/deep/{number}.JSONL"), [{"text": t} for t in planted[number::4]])
    Path("all/x.arrow").touch()
    options = ("contamination", "all", "--tasks=essay", "--data=data", "--workers=2")
    output = cli(*options, "--json")
    assert json.loads(output.out)[TASK]["flagged"] == list(range(20)) and "x.arrow" in output.err
    assert re.search(
        r"essay +30 +0 +20 +66.67 +row 0 \(text\) in all/deep/3.JSONL:2", cli(*options).out
    )


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "c.jsonl.gz",
            gzip.compress(random.Random(0).randbytes(90_000).hex().encode())[:-999],
            "Get it again",
        ),
        ("c.parquet", b"PAR1", "Get it again"),
        ("c.json", json.dumps([{"a": "b"}] * 9, indent=1).encode(), "not JSON Lines"),
        ("c.bin", random.Random(0).randbytes(9000), "Save it as UTF-8"),
    ],
    ids=["cut", "parquet", "list", "binary"],
)
def test_a_file_that_cannot_be_searched_is_never_called_clean(planted, cli, name, content, said):
    Path(name).write_bytes(content)
    assert said in cli("contamination", name, "--tasks=essay", "--data=data", status=1).err
    assert not Path("contamination/flagged.json").exists()


def test_all_five_benchmarks_are_covered(tmp_path):
    names = ["benczechmark_belebele", "livebench_spatial", "seacrowd_sib200_tha", "elitr_qa_dev_st"]
    texts = [named(name).examples[1].question(0) for name in [*names, "readme_eval"]]
    write_lines(tmp_path / "c.jsonl", [{"text": text} for text in texts])
    found = benczechmark.find_contamination(
        tmp_path / "c.jsonl",
        list(catalogue().benchmarks),
        data="sample",
        out=tmp_path,
        workers=1,
        ngram=6,
    )
    assert [name for name in [*names, "readme_eval"] if 1 not in found[name].flagged] == []
    assert not found["benczechmark_essay"].flagged


def test_a_slurm_array_gives_the_same(planted, cli, cluster):
    for number in range(3):
        write_lines(Path(f"c/{number}.jsonl"), [{"text": t} for t in planted[number::3]])
    cli("contamination", "c", "--tasks=essay", "--data=data", "--slurm", "--jobs=2", "--workers=1")
    wait_for(lambda: not call("squeue", "--noheader"))
    assert json.loads(Path("contamination/flagged.json").read_text())[TASK]["flagged"] == [
        *range(20)
    ]
    assert len(list(Path("contamination/slurm").glob("search-*.log"))) == 2


def test_rank_and_duel_leave_the_flagged_rows_out(cli, tmp_path):
    honest = [n % 2 for n in range(160)]
    write_run(tmp_path / "runs/honest", {"agree": [honest], "belebele": [honest]})
    write_run(tmp_path / "runs/leaky", {"agree": [[1] * 80 + honest[80:]], "belebele": [honest]})
    flags = tmp_path / "flags.json"
    flags.write_text(json.dumps({"benczechmark_agree": {"rows": 160, "flagged": list(range(80))}}))
    ranking = json.loads(cli("rank", tmp_path / "runs", "--without", flags, "--json").out)
    assert [(m["overall"], m["with_flagged"]["overall"]) for m in ranking["models"]] == [
        (0, 0),
        (0, 50),
    ]
    assert [(one["left_out"], one["moved"]) for one in ranking["shifts"]] == [(80, 0), (80, -0.25)]
    assert "Not checked for contamination: benczechmark_belebele." in ranking["notes"]
    pair = (tmp_path / "runs/leaky", tmp_path / "runs/honest", "--without", flags)
    assert re.search(r"agree +80 +leaky +75.00 +50.00 +-25.00", cli("duel", *pair).out)
    flags.write_text(json.dumps({"benczechmark_agree": {"rows": 160, "flagged": list(range(160))}}))
    assert "all rows are contaminated: benczechmark_agree" in cli("duel", *pair).out
    flags.write_text(json.dumps({"benczechmark_agree": {"rows": 12, "flagged": [1]}}))
    assert "other data" in cli("duel", *pair, status=1).err


def test_an_empty_corpus_is_not_called_clean(cli, tmp_path):
    (empty := tmp_path / "empty.txt").touch()
    (other := tmp_path / "other.txt").write_text("Nic tu není.", encoding="utf-8")
    options = ("--tasks=belebele", "--data=sample", "--out", tmp_path / "found")
    assert "The corpus is empty" in cli("contamination", empty, *options, status=1).err
    assert "since they are empty" in cli("contamination", empty, other, *options).err
