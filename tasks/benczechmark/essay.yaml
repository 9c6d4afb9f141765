title: Czech National Corpus – Essays
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/CNC_skript12
  rows: 1693
  licence: CC-BY-NC-ND-3.0
include: _corpus.yaml
