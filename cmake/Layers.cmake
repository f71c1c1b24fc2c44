# Compiles each folder of a target as one file, which halves the time. The names in a
# folder's anonymous namespaces must therefore differ.
function(npusim_unite target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${NPUSIM_UNITY} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

# npusim_library(NAME [FOLDERS dir...] [USES layer...] [SEES dir...] [PUBLIC lib...] [PRIVATE lib...])
#
# Builds the sources in FOLDERS (by default the current one) as npusim_NAME. Configuring fails if
# one of them includes a project header that neither USES nor SEES reaches, or a family's header
# from outside that family and the registry. It is installed as npusim::NAME.
function(npusim_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;USES;SEES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT ARG_FOLDERS)
    set(ARG_FOLDERS .)
  endif()

  set(sources "")
  set(visible ${ARG_SEES})
  foreach(folder IN LISTS ARG_FOLDERS)
    get_filename_component(folder ${folder} ABSOLUTE)
    file(GLOB found CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
    list(APPEND sources ${found})
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    list(APPEND visible ${folder})
  endforeach()
  list(TRANSFORM ARG_USES PREPEND npusim_)
  foreach(layer IN LISTS ARG_USES)
    get_target_property(inherited ${layer} NPUSIM_VISIBLE_FOLDERS)
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)

  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes REGEX "^#include \".*/")
    foreach(include IN LISTS includes)
      string(REGEX REPLACE "^#include \"([^\"]*)/.*" "\\1" folder "${include}")
      if(NOT folder IN_LIST visible)
        message(FATAL_ERROR "${source}: ${include} reaches outside the layers that ${name} uses")
      endif()
      if(folder STREQUAL "host/driver" AND NOT source MATCHES "/host/(driver|runtime)/")
        message(FATAL_ERROR "${source}: ${include} takes a board, which only host/runtime may do")
      endif()
      if(folder MATCHES "/(genio|jacinto)")
        set(family ${CMAKE_MATCH_1})
        if(NOT source MATCHES "/(models|families)/(${family}|registry)/")
          message(FATAL_ERROR "${source}: ${include} reaches into a family")
        endif()
      endif()
    endforeach()
  endforeach()

  add_library(npusim_${name} STATIC ${sources})
  npusim_unite(npusim_${name})
  add_library(npusim::${name} ALIAS npusim_${name})
  set_target_properties(npusim_${name} PROPERTIES
    EXPORT_NAME ${name} LINKER_LANGUAGE CXX NPUSIM_VISIBLE_FOLDERS "${visible}")
  target_include_directories(npusim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(npusim_${name} PUBLIC ${ARG_USES} ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
  target_compile_features(npusim_${name} PUBLIC cxx_std_20)

  list(FILTER sources INCLUDE REGEX "\\.h$")
  target_sources(npusim_${name}
    PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR} FILES ${sources})
  install(TARGETS npusim_${name} EXPORT npusim ARCHIVE DESTINATION lib COMPONENT dev
    FILE_SET HEADERS DESTINATION include/npusim/detail COMPONENT dev
    INCLUDES DESTINATION include/npusim)
endfunction()
