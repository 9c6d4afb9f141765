"""AUROC on real rows of SST-2 in each precision, with float32 logits and with rounded ones."""

import argparse
import tempfile
from pathlib import Path

from benczechmark.evaluation.models import load_backend

from .shots import auroc, english_tasks
from .tables import print_header, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="data/ of github.com/tonyzhaozh/few-shot-learning")
    parser.add_argument("--model", default="EleutherAI/pythia-70m")
    parser.add_argument("--rows", type=int, default=320)
    parser.add_argument("--shots", type=int, default=3)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--backends", nargs="+", default=["hf-prefix", "hf"])
    options = parser.parse_args()
    print_header("Backend", "Precision", "AUROC", "With rounded logits")
    with tempfile.TemporaryDirectory() as directory:
        spec = english_tasks(options.data, Path(directory), options.rows)["SST-2"]
        for name in options.backends:
            for dtype in ("float32", "float16", "bfloat16"):
                backend = load_backend(name, options.model, {"dtype": dtype, "batch_size": 8})
                variants = [backend, backend.with_rounded_logits()][: 1 + backend.upcasts_logits]
                scores = (
                    auroc(variant, spec, options.shots, options.seeds) for variant in variants
                )
                print_row(name, dtype, *scores)


if __name__ == "__main__":
    main()
