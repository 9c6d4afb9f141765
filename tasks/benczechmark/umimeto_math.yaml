title: Umimeto.cz – Math
category: Czech Math Reasoning
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: math
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: matematika, subject_genitive: matematiky}
