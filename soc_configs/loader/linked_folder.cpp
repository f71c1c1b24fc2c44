// The installed CMake package compiles this file into each of its users, with the place where the
// package is now. That definition then stands in for the library's, which names the source tree.

namespace npusim {

const char* linked_config_folder() { return NPUSIM_CONFIG_FOLDER; }

}  // namespace npusim
