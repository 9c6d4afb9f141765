title: CzechSentiment FB
category: Sentiment
metric: avg_mcauroc
source:
  dataset: CZLC/fb_sentiment_balanced
  shots: train
  licence: CC-BY-NC-SA-3.0
columns: {query: text, choices: text list, gold: integer}
choices: choices
answer: gold
prompts:
  - description: Rozpoznej citové zabarvení příspěvku z Facebooku.
    question: |-
      Příspěvek: {{ query }}
      Zabarvení ({{ choices | join(" / ") }}):
  - description: >-
      Spravuješ firemní stránku na Facebooku a sleduješ náladu v diskusi. Počítej se slangem,
      smajlíky i ironií.
    question: |-
      Nový komentář: {{ query }}
      Jakou náladu z něj vyčteš? Možnosti: {{ choices | join(", ") }}.
      Nálada:
  - question: |-
      Někdo na Facebooku napsal: „{{ query }}“
      Tón této zprávy ({{ choices | join(", ") }}) je
  - description: Cvičení z internetové komunikace. Ke každému výroku přiřaď postoj pisatele.
    question: |-
      Výrok ze sítě: {{ query }}
      Nabídka postojů: {{ choices | join(" / ") }}
      Řešení:
  - description: Babička se učí rozumět tomu, co lidé píšou na sociálních sítích.
    question: |-
      Babička: Stojí tu „{{ query }}“. Jaká je to reakce: {{ choices | join(", ") }}?
      Vnuk: Tahle je
