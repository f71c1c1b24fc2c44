version: 1
name: genio-510
description: MediaTek Genio 510 (MT8370), one MDLA 3.0 with EDMA, 3.2 TOPS
aliases: [g510, mt8370]
extends: genio-700
validation:
  measured: {value: no, assumed: no usable board report was found}
ddr:
  size: {value: 4 GiB, assumed: the evaluation kit's}
  channels: {value: 1, assumed: the part takes x32 or x64}
cpu:
  cores: {value: 2, published: Cortex-A78}
  little_cores: {value: 4, published: Cortex-A55}
  clock: {value: 2.0 GHz, published: the part's specification}
mdla:
  clock: {value: 700 MHz, published: &tree the board support package's apusys.dts}
  slower_clocks: {value: [250 MHz, 360 MHz, 430 MHz, 570 MHz], published: *tree}
