version: 1
name: genio-420
description: MediaTek Genio 420 (MT8371LV), one MDLA 5.3 with EDMA 3.6, 6.1 TOPS
aliases: [g420, mt8371lv]
extends: genio-520
validation:
  measured: {value: no, assumed: no board report was found}
cpu:
  clock: {value: 1.8 GHz, published: 'CNX Software, 2026-03-12'}
  little_clock: {value: 1.8 GHz, assumed: no faster than the big cores}
mdla:
  clock: {value: 745 MHz, assumed: 4096 MACs at this clock give the rated 6.1 TOPS}
  slower_clocks: {value: [300 MHz, 450 MHz, 600 MHz], assumed: even steps}
