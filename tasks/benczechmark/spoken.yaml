title: Czech National Corpus – Spoken
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/CNC_oral_ortofon
  licence: CC-BY-NC-SA-4.0
include: _corpus.yaml
