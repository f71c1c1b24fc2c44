add_compile_definitions(SC_INCLUDE_DYNAMIC_PROCESSES)
npusim_library(models
  FOLDERS protocol statistics interconnect sram ddr engine dma cpu command_processor soc traffic
  USES datapath cost traces PUBLIC PkgConfig::SYSTEMC)
foreach(family genio jacinto)
  npusim_library(${family}_models FOLDERS ${family} ${family}/engines USES models)
endforeach()
