if(NOT TARGET npusim::npusim)
  include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/npusimTargets.cmake)
  add_library(npusim::models ALIAS npusim::npusim)  # The name for those who want only the models.
endif()
