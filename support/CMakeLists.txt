npusim_library(support PUBLIC fmt::fmt PRIVATE PkgConfig::ICU)
