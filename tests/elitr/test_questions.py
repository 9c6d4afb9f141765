"""How ELITR-Bench's questions are read and asked."""

import json
import shutil

import pytest
from lm_eval.models.huggingface import HFLM
from transformers import AutoModelForCausalLM

from benczechmark.backends.prefix.lm import PrefixLM
from benczechmark.backends.selection import wrap
from benczechmark.catalogue.benchmark import BUILT_IN
from benczechmark.catalogue.index import catalogue
from benczechmark.evaluation.calls import Chunk
from benczechmark.evaluation.computing import score
from benczechmark.evaluation.planner import Planner
from benczechmark.evaluation.task_data import load_data
from support.data import named, printed_rows
from support.models import Scripted, trained_tokenizer
from support.servers import chat, last_turn

SINGLE, MULTI = "elitr_qa_test2_st", "elitr_conv_test2_mt"
SHORT = {"max_gen_toks": 6}


def test_the_real_archives_are_read_in_place(references):
    folder = references / "elitr"
    before, expected = sorted(folder.iterdir()), json.loads((folder / "expected.json").read_text())
    specs = [spec for spec in catalogue().tasks.values() if spec.is_judged]
    assert len(specs) == 16
    for spec in specs:
        data = load_data(spec, str(folder), with_inputs=spec.source.test == "test2")
        counts = expected["counts"][f"{spec.vars['version']}_{spec.source.test}"]
        assert len(data.examples) == counts["questions"] and not data.size_warning
        assert (
            sum(example.tags["question_type"] == "who" for example in data.examples)
            == counts["question_type"]["who"]
        )
        for row in data.test.rows if spec.source.test == "test2" else []:
            assert (
                len(row["transcript"].encode()) == expected["transcripts"][row["meeting"]]["bytes"]
            )
    assert sorted(folder.iterdir()) == before


def test_a_damaged_or_partial_archive_is_named(cli, tmp_path):
    folder = shutil.copytree(BUILT_IN / "elitr/sample/elitr", tmp_path / "elitr")
    run = ("run", "never-loaded", "--tasks", SINGLE, "--data", tmp_path)
    shutil.copy(folder / "czech.zip", folder / "ELITR-minuting-corpus.zip")
    assert "has no transcript of meeting_en_test2_001" in cli(*run, status=1).err
    (folder / "data.zip").write_bytes(b"<html>")
    assert "not in the source's format" in cli(*run, status=1).err


def test_history_holds_the_models_own_answers_even_after_a_break(cli, tmp_path):
    examples = named(MULTI).examples[4:]
    transcript = examples[0].values["transcript"]

    def is_second_meeting(request):
        return transcript in request["messages"][0]["content"]

    def count_messages(requests):
        """Return the message counts of each meeting. The meetings' requests are concurrent."""
        return [
            [len(request["messages"]) for request in requests if is_second_meeting(request) == flag]
            for flag in (False, True)
        ]

    def run(max_message_counts, status):
        def reply(request):
            if len(request["messages"]) > max_message_counts[is_second_meeting(request)]:
                return 400, {}
            return f"About {last_turn(request)[-20:]}"

        with chat(reply) as (address, asked):
            options = ("--data=sample", "--markers", "--model-args", address, "--out", tmp_path)
            cli("run", "m", "--tasks", MULTI, *options, status=status)
        return asked

    interrupted_requests = run(max_message_counts=(3, 1), status=1)
    resumed_requests = run(max_message_counts=(7, 7), status=0)
    # The two meetings take their turns together.
    assert [len(request["messages"]) for request in interrupted_requests[:4]] == [1, 1, 3, 3]
    assert count_messages(resumed_requests) == [[5, 7], [3, 5, 7]]
    rows = printed_rows(cli, tmp_path)[4:]
    last_request = list(filter(is_second_meeting, resumed_requests))[-1]
    turns = [turn["content"] for turn in last_request["messages"]]
    assert turns[1::2] == [row["answer"] for row in rows[:3]]
    assert turns[2::2] == [
        f"QUESTION: {example.values['question']} ANSWER:" for example in examples[1:]
    ]
    assert "".join(turns).count(transcript) == 1
    stored = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert "German and Polish" not in stored and examples[0].values["question"] not in stored


def test_no_job_gets_part_of_a_meeting():
    for part in Planner([named(MULTI)], None, 5).shares:
        assert part.get(MULTI, []) in ([], [0, 1, 2, 3], [4, 5, 6, 7])


def test_czech_questions_ask_for_czech_answers():
    english, czech = (named(name).parts(0, [0])[0] for name in (SINGLE, "elitr_czech_qa_test2_st"))
    assert czech.description.removeprefix(english.description).count("Czech") == 1
    assert "meteostanice" in czech.question


@pytest.mark.parametrize("name", [SINGLE, MULTI])
@pytest.mark.parametrize("sampling", [False, True])
def test_hf_prefix_gives_stock_answers_and_reads_a_transcript_once(model, name, sampling):
    module, task = (
        AutoModelForCausalLM.from_pretrained(model),
        named(name, generation=SHORT, sampling=sampling),
    )
    counts, tokenizer = [], trained_tokenizer()
    stock, ours = (wrap(kind(module, tokenizer=tokenizer), {}) for kind in (HFLM, PrefixLM))
    assert ours.lm.engine

    def answers(backend, task, doc_ids):
        return {row.doc_id: row.answer for row, _ in score(backend, Chunk(task, 0, doc_ids))}

    expected = answers(stock, task, list(range(8)))
    module.get_input_embeddings().register_forward_pre_hook(
        lambda _, given: counts.append(given[0].numel())
    )
    assert answers(ours, task, list(range(8))) == expected
    transcripts = sum(len(tokenizer.encode(task.examples[i].description(0))) for i in (0, 4))
    assert sum(counts) < 1.5 * transcripts
    assert answers(ours, task, [6]) == {6: expected[6]}
    reseeded = named(name, generation=SHORT, sampling=sampling, seed=7)
    assert (answers(ours, reseeded, list(range(8))) != expected) == sampling


@pytest.mark.parametrize("name", [SINGLE, "readme_eval"])
def test_what_does_not_fit_is_refused_with_the_length_that_would(cli, model, tmp_path, name):
    def run(length, *more, status=0):
        options = (f"--model-args=max_length={length}", "--gen-kwargs=max_gen_toks=2", *more)
        out = ("--out", tmp_path / f"{length}{len(more)}")
        return cli("run", model, "--tasks", name, "--data=sample", *options, *out, status=status)

    needed = int(run(100, status=1).err.partition(" need ")[2].split()[0])
    assert "--allow-truncation" in run(needed - 1, status=1).err and not any(tmp_path.iterdir())
    run(needed)
    run(needed - 1, "--allow-truncation")
    whole, cut = (
        printed_rows(cli, tmp_path / folder) for folder in (f"{needed}0", f"{needed - 1}1")
    )
    assert not any(row["truncated"] for row in whole) and 0 < sum(
        row["truncated"] for row in cut
    ) < len(cut)


def test_a_cut_takes_the_end_of_the_transcript_and_nothing_else():
    lm, task = (
        Scripted(trained_tokenizer(), reply="Dunno."),
        named(MULTI, length=480, allow_truncation=True, generation=SHORT),
    )
    ((row, (seen,)),) = score(wrap(lm, {}), Chunk(task, 0, [3]))
    assert row.truncated and len(lm.tokenizer.encode(seen, add_special_tokens=False)) <= 480 - 6
    assert (
        "(PERSON1) Morning." in seen and "writes a note" not in seen and "careful assistant" in seen
    )
    assert seen.count("Dunno.") == 3 and all(
        example.values["question"] in seen for example in task.examples[:4]
    )
