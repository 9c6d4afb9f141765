title: CSFEVER
category: NLI
metric: avg_mcauroc
source:
  dataset: CZLC/csfever_nli
  shots: train
include: _fact_checking.yaml
