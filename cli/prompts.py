from argparse import Namespace

from benczechmark.catalogue.options import RunOptions
from benczechmark.cli.options import given_options
from benczechmark.cli.output import print_notes
from benczechmark.evaluation.prompt_files import write_prompts
from benczechmark.utils.errors import UserError


def main(flags: Namespace) -> None:
    if bool(flags.model) != (flags.format == "openai"):
        raise UserError("--format openai and --model NAME go together. Give both or neither.")
    files = write_prompts(RunOptions.of(given_options(flags)), flags.output, flags.model)
    print_notes(f"Wrote {count:,} prompts to {file}." for file, count in files.items())
    replies = "the batch's output" if flags.model else "the rows with a column `answer` added"
    print(f"Then give {replies} to `benczechmark score TASKS FILE --out DIR`.")
    print("These are test questions, so keep them off the open web.")
