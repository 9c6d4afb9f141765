title: NaturalQuestions-CZ
category: Factual Knowledge
metric: exact_match
source:
  dataset: CZLC/cs_naturalquestions
  shots: test
  licence: CC-BY-SA-3.0
include: _closed_book.yaml
