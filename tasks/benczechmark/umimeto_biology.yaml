title: Umimeto.cz – Biology
category: Factual Knowledge
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: biology
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: biologie, subject_genitive: biologie}
