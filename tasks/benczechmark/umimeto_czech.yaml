title: Umimeto.cz – Czech Language
category: Czech Language Understanding
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: czech
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: český jazyk, subject_genitive: českého jazyka}
