#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace npusim {

// Where the shipped SoC files and toolchain rules are.
std::filesystem::path config_folder();

// The file of an SoC given by path, name or alias. A path is relative to `folder`. Throws
// InputError.
std::filesystem::path find_soc_file(const std::string& name_or_path,
                                    const std::filesystem::path& folder = {});

// Where the shipped files are for a program that was not installed beside them.
const char* linked_config_folder();

// A list of SoCs, with the shipped ones in place of "all".
std::vector<std::string> with_all_spelt_out(const std::vector<std::string>& names);

}  // namespace npusim
