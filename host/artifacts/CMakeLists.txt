npusim_library(artifacts USES import PRIVATE nlohmann_json::nlohmann_json)
