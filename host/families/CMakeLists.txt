set(detection ${PROJECT_SOURCE_DIR}/host/families/jacinto/detection)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/meta_architecture.pb.cc ${generated}/meta_architecture.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND protobuf::protoc --cpp_out=${generated} -I${detection} meta_architecture.proto
  DEPENDS ${detection}/meta_architecture.proto)
set_source_files_properties(${generated}/meta_architecture.pb.cc PROPERTIES COMPILE_OPTIONS -w)

npusim_library(tidl_detection FOLDERS ${detection} USES import PRIVATE protobuf::libprotobuf)
target_sources(npusim_tidl_detection PRIVATE ${generated}/meta_architecture.pb.cc)
target_include_directories(npusim_tidl_detection SYSTEM PRIVATE ${generated})

npusim_library(dialects FOLDERS genio/options jacinto/options registry/options
  USES runtime tidl_detection artifacts)
target_link_libraries(npusim_runtime PRIVATE npusim_dialects)
