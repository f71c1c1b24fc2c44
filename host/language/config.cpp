#include "host/language/config.h"

#include <fmt/core.h>

#include "host/language/json_file.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr const char* kConfigFix = "give the files of a Hugging Face model as it was saved";

}  // namespace

Config::Config(std::string_view text, const std::string& file)
    : keys_(parse_json_object(text, file, kConfigFix)), file_(file) {}

bool Config::turns_on(const char* key) const {
  return has(key) && !at(key).empty() && at(key) != false && at(key) != 0;
}

void Config::refuse(const char* key, const std::string& wanted) const {
  throw InputError(
      "invalid-model",
      fmt::format("{}: {} {}", file_, key, has(key) ? "must be " + wanted : "is missing"),
      kConfigFix);
}

int64_t Config::count(const char* key, int64_t most, std::optional<int64_t> fallback) const {
  if (!has(key) && fallback) return *fallback;
  const int least = fallback == 0 ? 0 : 1;
  if (!has(key) || !at(key).is_number_integer() || at(key) < least || at(key) > most)
    refuse(key, fmt::format("a whole number from {} to {}", least, most));
  return at(key);
}

double Config::real(const char* key, std::optional<double> fallback) const {
  if (!has(key) && fallback) return *fallback;
  if (!has(key) || !at(key).is_number() || at(key) <= 0) refuse(key, "a number above 0");
  return at(key);
}

bool Config::flag(const char* key, bool fallback) const {
  if (!has(key)) return fallback;
  if (!at(key).is_boolean()) refuse(key, "true or false");
  return at(key);
}

std::string Config::word(const char* key, const std::string& fallback) const {
  if (has(key) && !at(key).is_string()) refuse(key, "text");
  return has(key) ? lower_case(at(key).get<std::string>()) : fallback;
}

Config Config::part(const char* key) const {
  if (has(key) && !at(key).is_object()) refuse(key, "an object");
  Config inner = *this;
  inner.keys_ = has(key) ? at(key) : nlohmann::json::object();
  return inner;
}

Config Config::with(const char* key, nlohmann::json value) const {
  Config changed = *this;
  changed.keys_[key] = std::move(value);
  return changed;
}

Config Config::over(nlohmann::json defaults) const {
  defaults.update(keys_);
  Config merged = *this;
  merged.keys_ = std::move(defaults);
  return merged;
}

}  // namespace npusim
