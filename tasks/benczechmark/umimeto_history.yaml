title: Umimeto.cz – History
category: Factual Knowledge
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: history
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: dějepis, subject_genitive: dějepisu}
