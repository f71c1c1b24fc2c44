npusim_library(samples USES import PRIVATE PkgConfig::STB PkgConfig::ZIP ${CMAKE_DL_LIBS})
# Only its headers are needed here: the program loads libvips when it meets a picture.
pkg_check_modules(VIPS REQUIRED vips)
target_include_directories(npusim_samples SYSTEM PRIVATE ${VIPS_INCLUDE_DIRS})
