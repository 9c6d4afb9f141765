name: benczechmark
title: BenCzechMark
citation: >-
  Martin Fajčík and colleagues. BenCzechMark: A Czech-centric Multitask and Multimetric Benchmark for
  Language Models with Duel Scoring Mechanism. TACL 13, 2025.
means: [category, overall]
mixes_metrics: true
