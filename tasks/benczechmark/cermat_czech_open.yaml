title: CERMAT – Czech Language – OPEN
category: Czech Language Understanding
groups: [benczechmark_cermat_qa]
metric: exact_match
source:
  dataset: CZLC/cermat_czech_open
  shots: test
  licence: none granted
include: _cermat_open.yaml
vars: {subject: český jazyk, subject_genitive: českého jazyka}
