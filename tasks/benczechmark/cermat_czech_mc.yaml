title: CERMAT – Czech Language – MC
category: Czech Language Understanding
groups: [benczechmark_cermat_mc]
metric: acc
source:
  dataset: CZLC/cermat_czech_mc
  shots: test
  licence: none granted
include: _cermat_mc.yaml
vars: {subject: český jazyk, subject_genitive: českého jazyka}
