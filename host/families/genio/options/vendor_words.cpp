#include "host/families/genio/options/vendor_words.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include "host/options/pasted_words.h"
#include "soc_configs/loader/toolchain.h"
#include "support/text.h"

namespace npusim {
namespace {

// What an option takes after a space. After "=" any of them may have a value.
enum class Takes : uint8_t { nothing, value, level };

std::map<std::string, Takes> unmodelled_options(const std::string& command, const Document& file) {
  std::map<std::string, Takes> options;
  for (const std::string_view tool : {"ncc-tflite", "neuronrt"}) {
    if (tool == "neuronrt" && command != "run") continue;
    for (const auto& [key, takes] : {std::pair("flags", Takes::nothing),
                                     {"with_value", Takes::value},
                                     {"with_level", Takes::level}}) {
      const Document* names = file.at(tool).find(key);
      if (names == nullptr) continue;
      for (const std::string& name : names->scalars()) options[name] = takes;
    }
  }
  if (command == "compile") {
    for (const std::string& name : file.at("ncc-tflite").at("compile_only").scalars())
      options.erase(name);
  }
  return options;
}

bool is_number(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

// An option's name, and the value that is attached to it as in --opt=3 or -P3.
std::pair<std::string, std::string> name_and_value(const std::string& word) {
  if (word.size() > 2 && word[0] == '-' && is_number(word.substr(2)))
    return {word.substr(0, 2), word.substr(2)};
  const size_t equals = std::min(word.find('='), word.size());
  return {word.substr(0, equals), word.substr(std::min(equals + 1, word.size()))};
}

bool has_option(const std::vector<std::string>& words, std::string_view name) {
  return std::ranges::any_of(
      words, [&](const std::string& word) { return name_and_value(word).first == name; });
}

void rename_command(std::vector<std::string>& words) {
  const bool compiler = words[0] == "ncc-tflite";
  if (!compiler && words[0] != "neuronrt") return;
  if (has_option(words, "--version") ||
      (!compiler && has_option(words, "-v") && !has_option(words, "-a"))) {
    words = {"--version"};
    return;
  }
  words[0] = compiler ? "compile" : "run";
  if (compiler) words.insert(words.begin() + 1, "--arch-only");
}

// npusim's own spelling of one of the vendor's options, or nothing.
std::string equivalent(const std::string& name, const std::string& value,
                       const std::vector<std::string>& words, const Document& file,
                       Diagnostics& notes) {
  if (name == "--cast-fp32" && !value.empty()) {
    if (lower_case(value) != "fp16") {
      notes.push_back({Severity::warning, "option-not-modelled",
                       fmt::format("--cast-fp32={} is computed in fp16 here", value),
                       "expect the same times on a board, but other rounding and another range"});
    }
    return "--relax-fp32";
  }
  if (name == "--model") return value;
  const Document* arch = file.at("platforms").find(lower_case(value));
  if (name == "--platform-config" && arch != nullptr && !has_option(words, "--arch") &&
      !has_option(words, "--soc"))
    return "--arch=" + join(arch->scalars(), ",");
  return "";
}

}  // namespace

void translate_neuron_words(std::vector<std::string>& words, Diagnostics& notes) {
  if (words.empty()) return;
  for (std::string& word : words) {
    if (word == "-arch" || word.starts_with("-arch=")) word.insert(0, "-");
    if (word.starts_with("--arch==")) word.erase(word.find('='), 1);
  }
  rename_command(words);
  if (words[0] != "run" && words[0] != "compile" && words[0] != "compare") return;
  const Document file = read_toolchain_file("neuron");
  const std::map<std::string, Takes> unmodelled = unmodelled_options(words[0], file);
  std::vector<std::string> kept;
  for (size_t index = 0; index < words.size(); ++index) {
    auto [name, value] = name_and_value(words[index]);
    const auto found = unmodelled.find(name);
    if (found == unmodelled.end()) {
      kept.push_back(words[index]);
      continue;
    }
    if (name == words[index] && found->second == Takes::value &&
        (index + 1 == words.size() || words[index + 1].starts_with("--")))
      throw InputError("usage", name + " has no value", "give it one, or leave it out");
    if (name == words[index] && index + 1 < words.size() &&
        (found->second == Takes::value ||
         (found->second == Takes::level && is_number(words[index + 1]))))
      value = words[++index];
    if (const std::string own = equivalent(name, value, words, file, notes); !own.empty()) {
      kept.push_back(own);
    } else {
      notes.push_back(not_modelled(name));
    }
  }
  words = kept;
}

}  // namespace npusim
