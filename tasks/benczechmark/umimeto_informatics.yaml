title: Umimeto.cz – Informatics
category: Factual Knowledge
groups: [benczechmark_umimeto_qa]
metric: acc
source:
  dataset: CZLC/umimeto-qa
  config: informatics
  rows: 100
  shots: test
include: _umimeto.yaml
vars: {subject: informatika, subject_genitive: informatiky}
