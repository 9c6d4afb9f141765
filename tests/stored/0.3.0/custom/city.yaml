answer: a
columns:
  a: text
  q: text
metric: exact_match
prompts:
- question: '{{ q }}'
- question: "Ot\xE1zka: {{ q }}"
protocol:
  shots: 0
source:
  file: city.jsonl
