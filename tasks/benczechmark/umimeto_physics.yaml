title: Umimeto.cz – Physics
category: Factual Knowledge
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: physics
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: fyzika, subject_genitive: fyziky}
