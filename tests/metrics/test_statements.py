import time

import pytest

from benczechmark.metrics.statements import stated_answer, stated_choice
from benczechmark.metrics.text import normalise

YES_NO, PLACES = ["ne", "ano"], ["Česká republika", "EU", "Rusko", "jiná / nelze určit"]


@pytest.mark.parametrize(
    ("reply", "choices", "chosen"),
    [
        ("Ano.\nJenže po druhém čtení vidím chybu.\nOdpověď: ne", YES_NO, 0),
        ("Odpověď: ano\n\nDoufám, že tato odpověď je užitečná, nebo ne?", YES_NO, 1),
        ("Text by svědčil pro ne.\nOdpověď: nevím", YES_NO, -1),
        ("Odpověď (ne / ano): ano", YES_NO, 1),
        ("Odpověď: „ano“ nebo „ne“", YES_NO, -1),
        ("Odpověď: **A** nebo **B**", "ABCD", -1),
        ("Odpověď: A. Počkat, správná odpověď je tedy C.", "ABCD", 2),
        ("A je špatně.\nD také.\n\n**B**", "ABCD", 1),
        ("A neplatí a C také ne, proto volím možnost B.", "ABCD", 1),
        ("Špatná odpověď: A\nSprávně je tedy D, protože B neplatí.", "ABCD", 3),
        ("A láká.\n### Odpověď\n\nC) Praha", "ABCD", 2),
        ("Odpoved: b", "ABCD", 1),
        ("Je tu 1 i 2.\n$$\n\\boxed{\\text{3}}\n$$", "1234", 2),
        ("Rusko ani EU.\n**Odpověď: jiná / nelze určit**", PLACES, 3),
        ("", "AB", -1),
    ],
)
def test_the_choice_after_reasoning(reply, choices, chosen):
    assert stated_choice(reply, choices) == chosen


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Praha", "Praha"),
        ("Zvažuji Brno.\n\nPraha\n", "Praha"),
        ("Výsledek: 3 + 4\n**Odpověď:** 7\nHotovo.", "7"),
        ("Správná odpověď je **Karel IV.**, český král.", "Karel IV."),
        ("Odpověď zní Praha, protože Brno je menší.", "Praha"),
        ("Odpověď: „černý“, „bílý“", "černý, bílý"),
        (r"Tedy \(\boxed{\frac{-2}{7}}\)", "-2/7"),
        (r"Odpověď: \(0{,}5\)", "0,5"),
        ("Odpověď: -", "-"),
        ("<answer>zlato</answer>", "zlato"),
    ],
)
def test_the_short_answer_after_reasoning(reply, answer):
    assert normalise(stated_answer(reply)) == normalise(answer)


@pytest.mark.parametrize("piece", ["Odpověď: ", "\\boxed{", "** ", "odpověď ", "„a", "\n"])
def test_a_reply_that_repeats_itself_is_read_quickly(piece):
    start = time.process_time()
    stated_choice("Odpověď: " + piece * 20_000, "AB")
    assert time.process_time() - start < 2
