name: seacrowd
title: SEACrowd
citation: >-
  Holy Lovenia, Rahmad Mahendra, Salsabil Maulana Akbar and colleagues.
  https://github.com/SEACrowd/seacrowd-experiments
means: [category, language]
extra: seacrowd
requires: [icu4py, rapidfuzz]
equality:
  families: [nlu, nlg]
  # The figures that SEACrowd's authors use, in notebooks/utils/lang_populations.csv.
  speakers: {
    abl: 180000, abs: 1600000, ace: 3500000, ban: 3330000, bbc: 2000000, bew: 5000000, bhp: 500000,
    bjn: 3500000, btx: 600000, bug: 5500000, ceb: 15800000, cnh: 140000, eng: 371959910,
    fil: 45000000, hmv: 3700000, iba: 1452000, ilo: 6920000, ind: 198000000, jav: 84300000,
    kac: 900000, khm: 17390040, lao: 3870000, ljl: 105000, lus: 675000, mad: 6770000, mak: 2530000,
    min: 5530000, mui: 3105000, mya: 42875600, nij: 890000, pag: 1160000, rej: 350000, shn: 3200000,
    sun: 34000000, tha: 60200000, vie: 65800000, war: 2560000, zlm: 13500000, zsm: 13500000,
  }
