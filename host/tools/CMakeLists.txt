npusim_library(tools
  FOLDERS tool run compile compare quantize optimize optimize/rewrites generate sweep workload
          calibrate inspect debug diff streams traffic catalog serve
  USES runtime language PRIVATE onnx_proto csv PkgConfig::CMINPACK PkgConfig::XXHASH
  PkgConfig::EDITLINE yaml-cpp)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS catalog/diagnostics.yaml)
file(READ catalog/diagnostics.yaml CODES)
file(CONFIGURE OUTPUT generated/diagnostic_table.h @ONLY
  CONTENT "inline constexpr const char* kDiagnosticTable = R\"yaml(@CODES@)yaml\";\n")
target_include_directories(npusim_tools SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
