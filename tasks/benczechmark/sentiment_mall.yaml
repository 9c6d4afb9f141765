title: CzechSentiment MALL
category: Sentiment
metric: avg_mcauroc
source:
  dataset: CZLC/mall_sentiment_balanced
  shots: train
  licence: CC-BY-NC-SA-3.0
columns: {query: text, choices: text list, gold: integer}
choices: choices
answer: gold
prompts:
  - description: Urči, jak zákazník ve své recenzi hodnotí zakoupené zboží.
    question: |-
      Recenze: {{ query }}
      Hodnocení ({{ choices | join(" / ") }}):
  - description: >-
      Pracuješ v zákaznické podpoře e-shopu a třídíš ohlasy podle spokojenosti kupujících.
    question: |-
      Kupující napsal: {{ query }}
      Jaký je to ohlas? Na výběr máš: {{ choices | join(", ") }}.
      Zařazení:
  - question: |-
      „{{ query }}“
      Zkušenost zákazníka s výrobkem ({{ choices | join(", ") }}) byla podle těchto slov
  - description: Export z databáze internetového obchodu.
    question: |-
      komentar_k_produktu: {{ query }}
      povolene_hodnoty: {{ choices | join(" / ") }}
      sentiment:
  - description: Manželé vybírají zboží na internetu a čtou si zkušenosti ostatních.
    question: |-
      Ona: Tady někdo píše: „{{ query }}“ Jak ta recenze vyznívá: {{ choices | join(", ") }}?
      On: Podle mě je
