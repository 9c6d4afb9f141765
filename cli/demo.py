from argparse import Namespace

from benczechmark import api
from benczechmark.cli.output import print_notes
from benczechmark.cli.rankings import print_ranking
from benczechmark.utils.errors import UserError

MODELS = ["EleutherAI/pythia-14m", "EleutherAI/pythia-70m", "HuggingFaceTB/SmolLM2-135M"]
# Small models differ most in perplexity, which a few rows are enough to show.
TASKS = "language_modeling,agree,umimeto_history,snli,belebele,sentiment_fb"


def main(flags: Namespace) -> None:
    models = flags.models or MODELS
    if len(set(models)) < max(len(models), 2):
        raise UserError("The demo takes two or more different models, or none for its own.")
    print(
        f"{len(models)} models each do a few rows of some Czech tasks. Then each pair has a duel on"
    )
    print("each task, which a model wins only if its lead is statistically significant.\n")
    # Rows that share shots count as one in a test, and the sample has too few for that.
    runs = list(api.evaluate_each(models, TASKS, data="sample", shots=0, out=flags.out))
    if failed := next((run for run in runs if run.failures), None):
        raise api.TasksFailed(failed)
    ranking = api.rank(runs, html=(report := flags.out / "report.html"), examples=True)
    print()
    print_ranking(ranking)
    print_notes(["", "Next, for a model of your own: benczechmark run MODEL"])
    print_notes([f"Open the report in a browser: {report.resolve().as_uri()}"])
