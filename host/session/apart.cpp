#include "host/session/apart.h"

#include <nlohmann/json.hpp>
#include "support/file_record.h"
#include "support/processes.h"

namespace npusim {

void run_apart(size_t count, const std::function<void(size_t, Json&, Outcome&)>& job,
               const std::function<void(size_t, const Json&)>& done) {
  constexpr const char* kFilesRead = "files_read";
  const auto report_of = [&](size_t index) {
    Json json = Json::object();
    Outcome outcome;
    const auto known = std::ssize(recorded_inputs());
    outcome.attempt([&] { job(index, json, outcome); });
    json["status"] = outcome.status;
    add_to_json(json, outcome.diagnostics);
    const std::vector<std::string>& inputs = recorded_inputs();
    json[kFilesRead] = std::vector(inputs.begin() + known, inputs.end());
    std::string bytes;  // Unlike JSON's text, this keeps names that are not UTF-8.
    Json::to_cbor(json, bytes);
    return bytes;
  };
  run_in_children(count, report_of, [&](size_t index, const std::optional<std::string>& text) {
    if (text) {
      Json report = Json::from_cbor(*text);
      for (const Json& path : report[kFilesRead])
        record_use(path.get<std::string>(), FileUse::read);
      report.erase(kFilesRead);
      return done(index, report);
    }
    Json died = {{"status", kBadInput}};
    add_to_json(died,
                Diagnostics{{Severity::error, "process-died", "the simulation's process was killed",
                             "free some memory, and try again"}});
    done(index, died);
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
