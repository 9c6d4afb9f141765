title: CTKFACTS
category: NLI
metric: avg_mcauroc
source:
  dataset: ctu-aic/ctkfacts_nli
  rows: 558
  # The main branch holds a loading script; this revision holds Parquet files.
  revision: refs/pr/1
  shots: train
include: _fact_checking.yaml
