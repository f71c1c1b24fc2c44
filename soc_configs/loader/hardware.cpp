#include "soc_configs/loader/hardware.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "soc_configs/loader/soc_config.h"

namespace npusim {
namespace {

class Families {
 public:
  Families() {
    places_.fill(-1);
    add_kind({.engine = Engine::cpu, .name = "cpu", .per_core = false});
  }

  void add(const Hardware& hardware) {
    for (const EngineKind& kind : hardware.engines()) add_kind(kind);
    all.push_back(&hardware);
  }

  const EngineKind* find(Engine engine) const {
    const int place = places_[static_cast<size_t>(engine)];
    return place < 0 ? nullptr : &kinds[place];
  }

  std::vector<const Hardware*> all;
  std::vector<EngineKind> kinds;

 private:
  void add_kind(const EngineKind& kind) {
    if (find(kind.engine) != nullptr ||
        std::ranges::count(kinds, kind.name, &EngineKind::name) > 0) {
      throw std::logic_error(
          fmt::format("the name or the number of the engine {} is taken", kind.name));
    }
    places_[static_cast<size_t>(kind.engine)] = static_cast<int>(kinds.size());
    kinds.push_back(kind);
  }

  std::array<int, 256> places_{};  // In `kinds`, by the engine's number.
};

Families& families() {
  static Families registry;
  return registry;
}

}  // namespace

void Hardware::choose_sdk(SocConfig& soc, const std::string& text, Diagnostics& notes) const {
  if (text.empty()) return;
  notes.push_back({Severity::warning, "option-ignored",
                   fmt::format("{} has no SDKs for --sdk to choose from", soc.name),
                   "leave it out"});
}

std::string Hardware::recompile_advice(const SocConfig& soc) const {
  return fmt::format("compile the model with --soc {}", soc.name);
}

double Hardware::call_time(const SocConfig& soc, int64_t input_bytes) const {
  const auto extras = [&](const Calling& way) {
    return (way.has_library() ? soc.driver.library_time : 0) +
           (way.caller == Caller::python ? soc.driver.python_time : 0);
  };
  return std::max(soc.driver.call_time + (extras(soc.calling) - extras(usual_calling())), 0.0) +
         soc.copy_time(input_bytes, 0);
}

const std::vector<const Hardware*>& hardware_families() { return families().all; }
void register_hardware(const Hardware& hardware) { families().add(hardware); }
const std::vector<EngineKind>& engine_kinds() { return families().kinds; }
const EngineKind* find_engine(Engine engine) { return families().find(engine); }

const EngineKind& kind_of(Engine engine) {
  const EngineKind* kind = find_engine(engine);
  if (kind == nullptr) throw std::out_of_range("no family has that engine");
  return *kind;
}

Engine multiplier_of(Engine engine) {
  const auto driven = std::ranges::find(engine_kinds(), engine, &EngineKind::driver);
  return driven == engine_kinds().end() ? engine : driven->engine;
}

}  // namespace npusim
