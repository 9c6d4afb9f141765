title: Umimeto.cz – Chemistry
category: Factual Knowledge
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: chemistry
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: chemie, subject_genitive: chemie}
