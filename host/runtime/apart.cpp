#include "host/runtime/apart.h"

#include <nlohmann/json.hpp>

#include "support/file_record.h"
#include "support/processes.h"

namespace npusim {
namespace {

constexpr const char* kFilesRead = "files_read";
using Job = std::function<void(size_t, Json&, Outcome&)>;

// In CBOR, which unlike JSON's text keeps names that are not UTF-8.
std::string result_of(const Job& job, size_t index) {
  Json json = Json::object();
  Outcome outcome;
  const auto known = std::ssize(recorded_inputs());
  outcome.attempt([&] { job(index, json, outcome); });
  json["status"] = outcome.status;
  add_to_json(json, outcome.diagnostics);
  json[kFilesRead] = std::vector(recorded_inputs().begin() + known, recorded_inputs().end());
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Json report_in(const std::string& bytes) {
  Json json = Json::from_cbor(bytes, /*strict=*/true, /*allow_exceptions=*/false);
  if (json.is_discarded()) {
    json = {{"status", kBadInput}};
    add_to_json(json,
                Diagnostics{{Severity::error, "process-died", "the simulation's process was killed",
                             "free some memory, and try again"}});
  }
  for (const Json& path : json[kFilesRead]) record_use(path.get<std::string>(), FileUse::read);
  json.erase(kFilesRead);
  return json;
}

}  // namespace

void run_apart(size_t count, const Job& job, const std::function<void(size_t, const Json&)>& done) {
  run_in_children(
      count, [&](size_t index) { return result_of(job, index); },
      [&](size_t index, const std::optional<std::string>& bytes) {
        done(index, report_in(bytes.value_or("")));
      });
}

Diagnostics errors_in(const Json& report) {
  Diagnostics errors;
  for (const Json& found : report.at("diagnostics")) {
    if (found["severity"] == "error")
      errors.push_back({Severity::error, found["code"], found["message"], found["fix"]});
  }
  return errors;
}

}  // namespace npusim
