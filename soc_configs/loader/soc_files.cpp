#include "soc_configs/loader/soc_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "soc_configs/loader/document.h"
#include "soc_configs/loader/soc_config.h"
#include "support/text.h"

namespace npusim {

namespace fs = std::filesystem;

fs::path config_folder() {
  std::error_code error;
  const fs::path installed = fs::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
                             "share/npusim/soc_configs";
  return fs::is_directory(installed, error) ? installed : fs::path(linked_config_folder());
}

std::vector<std::string> shipped_socs() {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(config_folder(), error)) {
    if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

fs::path find_soc_file(const std::string& name_or_path, const fs::path& folder) {
  std::error_code error;
  if (fs::is_regular_file(folder / name_or_path, error)) return folder / name_or_path;
  if (fs::path(name_or_path).has_extension() || fs::path(name_or_path).has_parent_path()) {
    const fs::path shipped = config_folder() / name_or_path;
    return fs::is_regular_file(shipped, error) ? shipped : folder / name_or_path;
  }

  // "My SoC", "my_soc" and "mysoc" are one name.
  const auto squeezed = [](std::string_view name) {
    return join(split(lower_case(name), " -_"), "");
  };
  const auto file_of = [](const std::string& name) { return config_folder() / (name + ".yaml"); };
  const std::string wanted = squeezed(name_or_path);
  const std::vector<std::string> names = shipped_socs();
  for (const std::string& name : names) {
    if (squeezed(name) == wanted) return file_of(name);
  }
  for (const std::string& name : names) {
    const Document document = read_document(file_of(name));
    if (const Document* aliases = document.find("aliases")) {
      for (const std::string& alias : aliases->scalars()) {
        if (squeezed(alias) == wanted) return file_of(name);
      }
    }
  }
  throw InputError(
      "unknown-soc", fmt::format("no SoC or file is called '{}'", name_or_path),
      fmt::format("did you mean '{}'? `npusim socs` lists them all", nearest(name_or_path, names)));
}

std::vector<std::string> with_all_spelt_out(const std::vector<std::string>& names) {
  std::vector<std::string> spelt;
  for (const std::string& name : names) {
    std::ranges::move(lower_case(name) == "all" ? shipped_socs() : std::vector{name},
                      std::back_inserter(spelt));
  }
  return spelt;
}

}  // namespace npusim
