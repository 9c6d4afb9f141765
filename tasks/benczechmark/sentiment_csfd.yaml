title: CzechSentiment CSFD
category: Sentiment
metric: avg_mcauroc
source:
  dataset: CZLC/csfd_sentiment_balanced
  rows: 1503
  shots: train
  licence: CC-BY-NC-SA-3.0
columns: {query: text, choices: text list, gold: integer}
choices: choices
answer: gold
prompts:
  - description: Urči celkové vyznění divácké recenze filmu.
    question: |-
      Recenze: {{ query }}
      Jak recenze vyznívá? ({{ choices | join(" / ") }})
      Odpověď:
  - description: >-
      Sestavuješ pro filmový časopis přehled diváckých ohlasů. Zajímá tě názor na film, ne nálada
      jeho děje.
    question: |-
      Ohlas diváka: {{ query }}
      Do které skupiny ohlas patří? Skupiny: {{ choices | join(", ") }}.
      Skupina:
  - question: |-
      {{ query }}
      Možnosti: {{ choices | join(", ") }}
      Dojem, který si pisatel z filmu odnesl, je celkově
  - description: Komentáře z filmové databáze, u nichž chybí hvězdičky.
    question: |-
      Komentář uživatele: {{ query }}
      Stupnice: {{ choices | join(" / ") }}
      Odhad hodnocení:
  - description: Kamarádi se rozhodují, na co půjdou do kina.
    question: |-
      Tomáš: Na ČSFD o tom píšou: „{{ query }}“
      Jaký je to názor na ten film: {{ choices | join(", ") }}?
      Lucie: Řekla bych, že
