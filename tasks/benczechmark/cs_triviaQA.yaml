title: TriviaQA-CZ
category: Factual Knowledge
metric: exact_match
source:
  dataset: CZLC/cs_triviaqa
  shots: test
  licence: non-commercial research only
include: _closed_book.yaml
