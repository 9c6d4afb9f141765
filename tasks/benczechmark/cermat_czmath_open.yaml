title: CERMAT – Czech Math – OPEN
category: Czech Math Reasoning
groups: [benczechmark_cermat_qa]
metric: exact_match
source:
  dataset: CZLC/cermat_math_open
  shots: test
  licence: none granted
include: _cermat_open.yaml
vars: {subject: matematika, subject_genitive: matematiky}
