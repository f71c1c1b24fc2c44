#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "firmware/ops/attributes.h"

namespace npusim {

// The keys of one of a Hugging Face model's JSON files. A key that is null counts as left out, and
// a value of the wrong kind throws InputError.
class Config {
 public:
  Config(std::string_view text, const std::string& file);

  const std::string& file() const { return file_; }
  const nlohmann::json& keys() const { return keys_; }
  bool has(const char* key) const { return keys_.contains(key) && !keys_[key].is_null(); }
  const nlohmann::json& at(const char* key) const { return keys_[key]; }
  bool turns_on(const char* key) const;  // It is there, and is not false, 0 or empty.
  [[noreturn]] void refuse(const char* key, const std::string& wanted) const;

  // 0 is allowed only where it is the fallback.
  int64_t count(const char* key, int64_t most, std::optional<int64_t> fallback = {}) const;
  double real(const char* key, std::optional<double> fallback = {}) const;  // Above 0.
  bool flag(const char* key, bool fallback = false) const;
  std::string word(const char* key, const std::string& fallback = "") const;  // In lower case.
  Config part(const char* key) const;  // An object; empty if it is left out.

  Config over(nlohmann::json defaults) const;
  Config with(const char* key, nlohmann::json value) const;

 private:
  nlohmann::json keys_;
  std::string file_;
};

}  // namespace npusim
