npusim_library(tools
  FOLDERS tool run compile compare quantize optimize optimize/rewrites generate sweep workload
          calibrate inspect debug diff streams traffic catalog serve
  USES runtime language artifacts PRIVATE onnx_proto csv PkgConfig::CMINPACK PkgConfig::XXHASH)
