title: Czech National Corpus – Correspondence
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/CNC_KSK
include: _corpus.yaml
