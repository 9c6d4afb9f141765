"""SEACrowd's four modalities through the commands and through lm-eval."""

import base64
import csv
import io
import json
import re
import sys
from collections import defaultdict
from statistics import fmean

import lm_eval
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from lm_eval.loggers import EvaluationTracker
from PIL import Image
from sklearn.metrics import f1_score

from benczechmark.catalogue.index import catalogue
from benczechmark.evaluation.calls import Chunk
from benczechmark.evaluation.computing import score
from benczechmark.evaluation.models import load_backend
from benczechmark.leaderboard.group_means import task_means
from benczechmark.metrics import Estimate
from benczechmark.metrics.choices import read_choice
from support.data import (
    assert_same_rows,
    named,
    printed_rows,
    read_lines,
    scored,
    value,
    write_lines,
)
from support.models import Scripted, trained_tokenizer
from support.servers import chat, last_turn

SENTIMENT = "seacrowd_nusax_senti_ind"


def test_selection_by_modality_task_type_language_and_source():
    def count(pattern):
        return len(catalogue().select([f"seacrowd_{pattern}"]))

    assert [count(family) for family in ("nlu", "nlg", "asr", "vl")] == [127, 98, 15, 8]
    assert (count("sentiment"), count("nusax_senti"), count("*"), count("m3exam")) == (
        36,
        12,
        248,
        3,
    )
    thai = catalogue().select(["seacrowd_nlu_tha"])
    assert {(spec.family, spec.language) for spec in thai} == {("nlu", "tha")} and len(
        thai
    ) < count("tha")


def test_the_score_is_the_mean_weighted_f1_of_the_likeliest_labels(cli, model, tmp_path):
    for backend in ("hf", "hf-prefix"):
        cli(
            "run",
            model,
            "--tasks=seacrowd_nlu",
            "--data=sample",
            "--backend",
            backend,
            "--out",
            tmp_path / backend,
        )
    assert_same_rows(*(printed_rows(cli, tmp_path / name) for name in ("hf", "hf-prefix")))
    for task in (SENTIMENT, "seacrowd_sib200_tha", "seacrowd_xcopa_vie"):
        rows = printed_rows(cli, tmp_path / "hf", "--tasks", task)
        prompts = [[row["weighted_f1"] for row in rows if row["prompt"] == at] for at in range(3)]
        wanted = fmean(f1_score(*zip(*pairs, strict=True), average="weighted") for pairs in prompts)
        found = value(scored(cli, task, tmp_path / "hf")[str(model)], task, "weighted_f1")
        assert found == pytest.approx(wanted)
    assert len(json.loads(cli("duel", tmp_path / "hf", tmp_path / "hf-prefix", "--json").out)) == 7


def test_a_labels_likelihood_is_not_divided_by_its_length():
    lm, task = Scripted(trained_tokenizer()), named("seacrowd_sib200_tha")
    results = lm_eval.simple_evaluate(
        lm, tasks=[task.spec.name], metadata={"data": "sample"}, limit=1
    )
    lengths = [len(answer) for _, answer in lm.scored[:7]]
    (sample,) = results["samples"][task.spec.name]
    assert sample["prompts"][0]["scores"]["weighted_f1"][1] == lengths.index(min(lengths)) != 0


@pytest.mark.parametrize(
    ("answer", "choices", "chosen"),
    [
        ("Very negative.", ["negative", "very negative"], 1),
        ("**Negative**, not very negative", ["negative", "very negative"], 0),
        ("The tone is neutral.", ["negative", "neutral"], 1),
        ("It is negative or neutral.", ["negative", "neutral"], -1),
        ("non-entailment", ["entailment", "non-entailment"], 1),
        ("immoral", ["moral", "immoral"], 1),
        ("Answer: B", "ABC", 1),
        ("(c) because of b", "ABC", 2),
        ("A good choice is C.", "ABC", 2),
        ("A", "ABC", 0),
        ("A is right", "ABC", 0),
        ("Apples", "ABC", -1),
        ("", "ABC", -1),
    ],
)
def test_a_generated_label_is_read_by_whole_words(answer, choices, chosen):
    assert read_choice(answer, choices) == chosen


def test_a_chat_api_names_the_label_and_duels_a_local_model(cli, model, tmp_path):
    examples = named(SENTIMENT).examples

    def reply(request):
        (example,) = [
            example for example in examples if example.values["text"] in last_turn(request)
        ]
        return "Hard to say." if example is examples[0] else f"{example.solution(0).title()}."

    common = ("--tasks", SENTIMENT, "--data=sample", "--out")
    with chat(reply) as (address, asked):
        output = cli("run", "api", "--model-args", address, *common, tmp_path / "api").out
    assert "nothing else: negative, neutral, positive" in last_turn(asked[0])
    assert f"name no choice: {SENTIMENT} (3)" in output
    assert [row["acc"] for row in printed_rows(cli, tmp_path / "api")] == ([0] + [1] * 7) * 3
    cli("run", model, *common, tmp_path / "local")
    assert json.loads(cli("duel", tmp_path / "api", tmp_path / "local", "--json").out)[SENTIMENT][
        "significant"
    ]


def test_a_model_without_a_template_answers_with_its_first_line():
    task = named("seacrowd_ntrex_eng_tha")
    reference = task.examples[0].references[0]
    lm = Scripted(trained_tokenizer(), reply=f" {reference}\nEnglish: More.\n\nAnd more.")

    def chrf(**metadata):
        options = {"tasks": [task.spec.name], "metadata": {"data": "sample"} | metadata, "limit": 1}
        return lm_eval.simple_evaluate(lm, **options)["results"][task.spec.name]["chrf++,none"]

    assert chrf(chat=False) == pytest.approx(100)
    assert lm.prompts[-1][0].endswith("Thai:") and lm.prompts[-1][1]["until"] == ["\n\n"]


def test_speech_is_transcribed_in_its_language_and_models_duel(cli, tmp_path):
    models = {"whisper": "openai/whisper-tiny", "ctc": "facebook/wav2vec2-base-960h"}
    for name, model in models.items():
        cli("run", model, "--tasks=seacrowd_asr", "--data=sample", "--out", tmp_path / name)
    (duel,) = json.loads(cli("duel", tmp_path / "whisper", tmp_path / "ctc", "--json").out).values()
    assert duel["significant"] and duel["delta"] > 0.2
    options = {"tasks": ["seacrowd_asr"], "metadata": {"data": "sample"}, "device": "cpu"}
    results = lm_eval.simple_evaluate("hf-speech", f"pretrained={models['ctc']}", **options)
    task = "seacrowd_fleurs_ind"
    stored = value(scored(cli, task, tmp_path / "ctc")[models["ctc"]], task, "wer_normalised")
    assert results["results"][task]["wer_normalised,none"] == stored
    assert results["higher_is_better"][task]["wer_normalised"] is False


def test_a_vision_model_sees_the_image():
    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    try:
        hf_hub_download(name, "config.json")
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    task = named("seacrowd_xm3600_ind", generation={"max_gen_toks": 12})
    backend = load_backend(None, name, {}, specs=[task.spec])
    backend.lm.processor.image_processor.do_image_splitting = False  # 17 times less work.
    house, tree = (row.answer.lower() for row, _ in score(backend, Chunk(task, 0, [0, 1])))
    assert house != tree and re.search("house|rumah", house)


def test_a_chat_api_is_sent_the_image_and_prompts_are_reported_apart(cli, tmp_path):
    captions = {
        example.values["image"].image().tobytes(): example.references[1]
        for example in named("seacrowd_xm3600_tha").examples
    }

    def describe(request):
        picture, question = last_turn(request)
        content = base64.b64decode(picture["image_url"]["url"].partition(",")[2])
        pixels = Image.open(io.BytesIO(content)).tobytes()
        return captions[pixels] if question["text"].isascii() else "A picture."

    with chat(describe) as (address, asked):
        options = ("--tasks=seacrowd_xm3600_tha*", "--data=sample", "--model-args", address)
        cli("run", "m", *options, "--out", tmp_path)
    assert last_turn(asked[0])[0]["image_url"]["url"].startswith("data:image/png;base64,")
    means = scored(cli, "seacrowd_vl", tmp_path)["m"]["means"]
    english, local = (
        means[f"seacrowd_{name}_tha"]["metrics"]["cider"]["value"] for name in ("vl", "vl_local")
    )
    assert english > 4 and local == 0


def test_a_model_type_or_a_library_that_cannot_serve_is_named(cli, monkeypatch):
    run = ("run", "never-loaded", "--data=sample")
    assert "with hf-speech" in cli(*run, "--tasks=seacrowd_ind", status=1).err
    assert "with hf-multimodal" in cli(*run, "--tasks=seacrowd_vl", "--backend=hf", status=1).err
    assert "takes no text" in cli(*run, "--tasks=seacrowd_nlu", "--backend=hf-speech", status=1).err
    monkeypatch.setitem(sys.modules, "soundfile", None)
    assert "needs the package soundfile" in cli(*run, "--tasks=seacrowd_asr", status=1).err


def test_a_manual_source_says_how_to_get_it(cli, tmp_path):
    error = cli(
        "run", "never-loaded", "--tasks=seacrowd_m3exam_tha", "--data", tmp_path, status=1
    ).err
    assert (
        catalogue().tasks["seacrowd_m3exam_tha"].source.manual in error
        and "To download" not in error
    )


def test_the_graded_cases_reproduce_through_the_command(cli, references, tmp_path):
    folder, task = references / "seacrowd/data/graded", "seacrowd_ntrex_eng_khm"
    for case in json.loads((folder / "nlg/expected.json").read_text()):
        (model,) = scored(cli, task, folder / "nlg" / case["file"]).values()
        for ours, theirs in {
            "chrf": "chrf",
            "chrf++": "chrfpp",
            "rouge_l_ascii": "rougeL_mean",
        }.items():
            assert value(model, task, ours) == pytest.approx(case["computed"][theirs], abs=1e-6)
    for case in read_lines(folder / "nlu/weighted_f1_cases.jsonl"):
        (task,) = [
            n for n, s in catalogue().tasks.items() if s.vars.get("official") == case["subset"]
        ]
        lines = ["Pred,Gold"]
        for gold, counts in enumerate(case["confusion"]):
            for chosen, count in [*enumerate(counts), (-1, case["unparsed"][gold])]:
                lines += [f"{chosen},{gold}"] * count
        (tmp_path / "m.csv").write_text("\n".join(lines))
        found = value(scored(cli, task, tmp_path / "m.csv")["m"], task, "weighted_f1")
        assert found == pytest.approx(case["published"]["weighted_f1"], abs=1e-6)


@pytest.mark.parametrize(
    ("family", "column", "metric", "scale"),
    [("nlu", "weighted_f1_score", "weighted_f1", 100), ("nlg", "ROUGEL", "rouge_l", 1)],
)
def test_the_published_language_tables_follow_from_the_subsets(
    references, family, column, metric, scale
):
    def table(name):
        with (references / f"seacrowd/data/published/{name}.csv").open() as file:
            return list(csv.DictReader(file))

    specs = {spec.vars.get("official"): spec for spec in catalogue().tasks.values()}
    prompts = defaultdict(lambda: defaultdict(list))
    for row in table(family):
        prompts[row["model"]][row["dataset"]].append(scale * float(row[column]))
    for row in table(f"{family}_results_per_lang"):
        subsets = prompts[row.pop("model")].items()
        means = task_means(
            {
                specs[n].name: dict.fromkeys([metric, specs[n].metric], Estimate(fmean(v)))
                for n, v in subsets
            }
        )
        found = {
            language: means[f"seacrowd_{family}_{language}"].metrics[metric].value
            for language in row
        }
        assert found == pytest.approx({language: float(cell) for language, cell in row.items()})


def test_scoring_logs_or_printed_rows_keeps_the_label_with_the_highest_sum(cli, model, tmp_path):
    task = "seacrowd_sib200_tha"
    results = lm_eval.simple_evaluate(
        "hf", f"pretrained={model}", tasks=[task], metadata={"data": "sample"}, device="cpu"
    )
    tracker = EvaluationTracker(output_path=str(tmp_path / "logs"))
    tracker.general_config_tracker.log_experiment_args("hf", "pretrained=m", None, None, False)
    samples = results.pop("samples")
    tracker.save_results_aggregated(results, samples)
    tracker.save_results_samples(task, samples[task])
    rows = printed_rows(cli, tmp_path / "logs")
    assert any(np.argmax(row["mean_logprobs"]) != row["weighted_f1"][1] for row in rows)
    file = write_lines(tmp_path / "rows.jsonl", rows)
    for path in (tmp_path / "logs", file):
        cli("score", task, path, "--data=sample", "--out", out := tmp_path / f"of-{path.stem}")
        assert [r["weighted_f1"] for r in printed_rows(cli, out)] == [
            r["weighted_f1"] for r in rows
        ]
    write_lines(file, [row | {"weighted_f1": None} for row in rows])
    assert "summed" in cli("score", task, file, "--data=sample", status=1).err
