title: Czech National Corpus – Karel Havlíček – Noviny
category: Language Modeling
metric: word_perplexity
source:
  dataset: CZLC/CNC_KHavlicek_HistNews
  licence: CC-BY-NC-SA-4.0
include: _corpus.yaml
