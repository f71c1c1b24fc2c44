add_library(npusim_mutants STATIC mutants.cpp)
target_link_libraries(npusim_mutants PUBLIC npusim_driver)

foreach(name mutation_campaign platform_speed validate_compiled validate_scaling)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE npusim_mutants npusim::npusim)
endforeach()
