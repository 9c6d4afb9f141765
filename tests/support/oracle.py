"""A scripted model that knows the right answers, reasons, and words its answer in many ways."""

import random

from benczechmark.catalogue.options import RunOptions
from benczechmark.evaluation.loading import prepare_chosen

# Model-written, as is the reasoning, which names wrong answers on purpose.
WORDINGS = [
    "Odpověď: {}",
    "**Odpověď:** {}",
    "**Odpověď: {}**",
    "Odpověď:\n{}",
    "Správná odpověď je tedy „{}“.",
    "Moje konečná odpověď zní: **{}**",
    "Po zvážení volím {}.",
    "Odpověď je {}, protože nic jiného nesedí.",
    "Závěr: {}",
    "Takže \\boxed{{{}}}",
    "Odpověď: {}\n\nSnad to pomůže.",
]
REASONINGS = [
    "<think>Odpověď: {}? To asi nesedí.</think>\n\n",
    "Nejdřív mě napadlo {}. Po druhém čtení to ale zavrhuji.\n\n",
    "{} vypadá lákavě.\nZkusím to jinak. ",
]


def oracle(data="sample", tasks="benczechmark", **options):
    """A function from a chat's messages to the reply."""
    known = {}
    for task in prepare_chosen(RunOptions([tasks], generate=True, **options), str(data))[0]:
        for prompt in range(task.spec.prompt_count):
            for doc_id, example in enumerate(task.examples):
                choices = example.choices(prompt)
                right = choices[example.gold] if choices else example.references[0]
                (parts,) = task.parts(prompt, [doc_id])
                key = (parts.description if parts.shots else "", parts.question)
                known[key] = right, choices[example.gold - 1] if choices else "Brno"
    descriptions = sorted({description for description, _ in known}, key=len, reverse=True)

    def reply(messages):
        first, last = messages[0]["content"], messages[-1]["content"]
        keys = ((one, last) for one in descriptions if first.startswith(one))
        right, wrong = next(known[key] for key in keys if key in known)
        draw = random.Random(last)
        return draw.choice(REASONINGS).format(wrong) + draw.choice(WORDINGS).format(right)

    return reply
