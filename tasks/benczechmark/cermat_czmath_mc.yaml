title: CERMAT – Czech Math – MC
category: Czech Math Reasoning
groups: [benczechmark_cermat_mc]
metric: acc
source:
  dataset: CZLC/cermat_math_mc
  shots: test
  licence: none granted
include: _cermat_mc.yaml
vars: {subject: matematika, subject_genitive: matematiky}
