title: HellaSwag-CZ
category: Language Modeling
metric: acc
source:
  dataset: CZLC/cs_hellaswag
  rows: 10000
  shots: test
columns: {query: text, choices: text list, gold: integer}
choices: choices
answer: gold
protocol:
  long: []
  lettered: Jak tento text nejspíš pokračuje?
prompts:
  - question: "{{ query }}"
