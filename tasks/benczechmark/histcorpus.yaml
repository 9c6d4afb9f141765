title: Historical Corpus
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/benczechmark_histcorpus
include: _corpus.yaml
