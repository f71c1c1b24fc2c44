#include "host/language/json_file.h"

#include <fmt/core.h>

#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/text.h"

namespace npusim {

nlohmann::json parse_json_object(std::string_view text, const std::string& file,
                                 const std::string& fix) {
  constexpr int kMaxDepth = 32;
  const auto shallow = [&](int depth, auto, auto&) {
    if (depth > kMaxDepth)
      throw InputError("limit-exceeded", fmt::format("{} nests over {} deep", file, kMaxDepth),
                       fix);
    return true;
  };
  try {
    nlohmann::json json = nlohmann::json::parse(text_of(text), shallow);
    if (json.is_object()) return json;
  } catch (const nlohmann::json::exception& error) {
    throw InputError("invalid-model",
                     fmt::format("{} is no valid JSON: {}", file, printable(error.what())), fix);
  }
  throw InputError("invalid-model", file + " holds no JSON object", fix);
}

}  // namespace npusim
