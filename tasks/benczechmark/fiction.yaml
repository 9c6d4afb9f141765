title: Czech National Corpus – Fiction
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/CNC_fictree
include: _corpus.yaml
