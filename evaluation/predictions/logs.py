"""Takes the answers out of lm-eval's output, so that `score` can grade them."""

from collections.abc import Iterable
from pathlib import Path

from benczechmark.evaluation.predictions.prediction import Numbers, Prediction
from benczechmark.runs.folder import StoredTask
from benczechmark.runs.results import GENERATE, JUDGE, OFFICIAL


def logged_answers(model: str, path: Path, tasks: Iterable[StoredTask]) -> list[Prediction]:
    answers = []
    for stored in tasks:
        protocol = stored.info.signature.protocol
        # The official protocol reads its data otherwise, and so has other checksums.
        signed = None if protocol["protocol"] == OFFICIAL else protocol.get("data")
        answers += [
            Prediction(
                str(path),
                model,
                row.answer,
                references=None if row.gold is None else [str(row.gold)],
                key=row.key,
                doc_id=row.doc_id,
                task=stored.info.name,
                prompt=row.prompt,
                mean_logprobs=row.mean_logprobs,
                pair=[row.gold, row.choice],
                verdicts={name: v for name, v in row.scores.items() if name.startswith(JUDGE)},
                numbers=Numbers.LABELS,
                signed=signed,
                reply=row.reply,
                cut=row.cut,
                is_reply=protocol["protocol"] == GENERATE,
            )
            for row in stored.rows.values()
        ]
    return answers
