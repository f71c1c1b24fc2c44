npusim_library(language USES graph PRIVATE nlohmann_json::nlohmann_json)
