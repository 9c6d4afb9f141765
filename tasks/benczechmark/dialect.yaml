title: Czech National Corpus – Dialect
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/CNC_Dialekt
  licence: CC-BY-NC-SA-4.0
include: _corpus.yaml
