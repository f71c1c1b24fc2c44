find_package(Boost REQUIRED COMPONENTS unit_test_framework)
find_package(rapidcheck REQUIRED)

set(NPUSIM_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
    "Real models and scoring scripts. Tests that need them are skipped where they are missing")

add_library(npusim_test_main OBJECT common/main.cpp)
target_link_libraries(npusim_test_main PUBLIC Boost::unit_test_framework rapidcheck npusim_support)
target_compile_definitions(npusim_test_main PUBLIC BOOST_TEST_DYN_LINK
  NPUSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}" NPUSIM_SHARED_DIR="${NPUSIM_SHARED_DIR}")

# npusim_tests(NAME lib...) builds the current folder's sources as one program. SystemC elaborates
# once per process, so CTest starts that program once for each BOOST_AUTO_TEST_CASE.
function(npusim_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  add_executable(test_${name} ${sources})
  npusim_unite(test_${name})
  target_link_libraries(test_${name} PRIVATE npusim_test_main npusim_families ${ARGN})
  foreach(source IN LISTS sources)
    file(STRINGS ${source} lines REGEX "^BOOST_(AUTO|FIXTURE)_TEST_CASE")
    foreach(line IN LISTS lines)
      if(NOT line MATCHES "\\(([a-zA-Z0-9_]+)")
        message(FATAL_ERROR "${source}: keep each test case's name on the line of its macro")
      endif()
      add_test(NAME ${name}.${CMAKE_MATCH_1} COMMAND test_${name} --run_test=${CMAKE_MATCH_1})
      set_tests_properties(${name}.${CMAKE_MATCH_1} PROPERTIES
        TIMEOUT 120 SKIP_REGULAR_EXPRESSION "SKIPPED:" ENVIRONMENT "RC_PARAMS=seed=1")
    endforeach()
  endforeach()
endfunction()

# npusim_pytests(NAME PYTHON) makes a test of each test_*.py in the current folder.
function(npusim_pytests suite python)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
  set(environment NPUSIM=$<TARGET_FILE:npusim> NPUSIM_SHARED_DIR=${NPUSIM_SHARED_DIR}
    "NPUSIM_CXX_FLAGS=${CMAKE_CXX_FLAGS_${config}}")
  file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
  foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE test_ ${suite}. name ${name})
    add_test(NAME ${name} COMMAND ${python} -B -m pytest ${script})
    set_tests_properties(${name} PROPERTIES TIMEOUT 1800 ENVIRONMENT "${environment}")
  endforeach()
endfunction()

file(GLOB_RECURSE suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(REMOVE_ITEM suites CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
