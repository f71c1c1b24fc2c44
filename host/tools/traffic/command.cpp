#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <nlohmann/json.hpp>

#include "host/runtime/evaluator.h"
#include "host/runtime/preparation.h"
#include "host/runtime/request_options.h"
#include "host/tools/tool/subcommand.h"
#include "models/traffic/traffic_pattern.h"
#include "soc_configs/loader/units.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr int64_t kDefaultAccesses = 300'000, kMaxAccesses = int64_t{1} << 30;
constexpr auto kAccessBytes = static_cast<double>(TrafficPattern::kAccessBytes);

class Traffic : public Subcommand {
 public:
  explicit Traffic(const Options& options) {
    declare_options(options, soc_);
    options.choice("--pattern", TrafficPattern::names(), pattern_, "The order of the accesses");
    options.integer("--accesses", 1, kMaxAccesses, accesses_,
                    "How many of 64 bytes to make; by default 300000");
    options.text("--bytes", "SIZE", bytes_, "The same as a size, such as 256MiB");
    options.text("--rate", "RATE", rate_, "Asks for no more than this, such as 1.5GB/s");
  }

  void run(Findings& findings) override {
    const SocConfig soc = load_soc(soc_, findings.diagnostics);
    if (pattern_.empty()) {
      throw InputError("usage", "no pattern was given",
                       fmt::format("give --pattern and one of {}", join(TrafficPattern::names())));
    }
    const int64_t count = accesses();
    add_to_json(findings.json, Report{.soc = soc.name});
    const std::clock_t started = std::clock();
    const Report report = evaluate_traffic(soc, pattern_, count, rate());
    const double host_seconds =
        static_cast<double>(std::max<std::clock_t>(std::clock() - started, 1)) / CLOCKS_PER_SEC;
    add_to_json(findings.json, report);

    const Timing& timing = report.timing.value();
    const double bytes = static_cast<double>(count) * kAccessBytes;
    const double gbps = bytes / timing.latency_ms / 1e6;
    const double peak_gbps = soc.ddr.peak_bandwidth() / 1e9;
    const double path_gbps =
        std::min(soc.interconnect.ddr_port_rate,
                 static_cast<double>(soc.interconnect.width) * soc.interconnect.clock) *
        static_cast<double>(soc.ddr.channels) / 1e9;
    findings.json["traffic"] = {{"pattern", pattern_},
                                {"accesses", count},
                                {"gbps", gbps},
                                {"bus_fraction_of_peak", timing.average_gbps / peak_gbps},
                                {"ddr_limit_gbps", peak_gbps},
                                {"interconnect_limit_gbps", path_gbps},
                                {"host_seconds", host_seconds}};
    fmt::print("{} on {}: {} accesses of 64 bytes in {:.3f} ms\n\n", pattern_, printable(soc.name),
               count, timing.latency_ms);
    fmt::print("  Delivered     {:.2f} GB/s\n", gbps);
    fmt::print("  DDR bus       {:.1f}% of its peak of {:.2f} GB/s\n",
               100 * timing.average_gbps / peak_gbps, peak_gbps);
    fmt::print("  Interconnect  {:.1f}% of the {:.2f} GB/s that its path to DDR carries\n",
               100 * gbps / path_gbps, path_gbps);
    fmt::print("  Row hits      {:.1f}%\n", 100 * timing.row_hit_rate);
    fmt::print("  Host speed    {:.2f} GB or {:.2f} million accesses per CPU second\n",
               bytes / host_seconds / 1e9, static_cast<double>(count) / host_seconds / 1e6);
  }

 private:
  int64_t accesses() const {
    if (bytes_.empty()) return accesses_.value_or(kDefaultAccesses);
    if (accesses_) {
      throw InputError("usage", "--bytes and --accesses both give the length",
                       "leave out one of them");
    }
    std::optional<double> bytes = parse_quantity(bytes_, Unit::bytes);
    if (!bytes) bytes = parse_quantity(bytes_, Unit::number);
    if (!bytes || !(*bytes >= 1 && *bytes <= kMaxAccesses * kAccessBytes)) {
      throw InputError("usage", fmt::format("--bytes {} is no size from 1 B to 64 GiB", bytes_),
                       "write it as 256MiB");
    }
    return std::llrint(std::ceil(*bytes / kAccessBytes));
  }

  double rate() const {
    if (rate_.empty()) return INFINITY;
    const std::optional<double> rate = parse_quantity(rate_, Unit::bytes_per_second);
    if (rate && *rate > 0) return *rate;
    throw InputError("usage", fmt::format("--rate {} is no rate above 0", rate_),
                     "write it as 1.5GB/s");
  }

  SocRequest soc_;
  std::string pattern_, bytes_, rate_;
  std::optional<int64_t> accesses_;
};

}  // namespace

std::unique_ptr<Subcommand> traffic_command(const Options& options) {
  return std::make_unique<Traffic>(options);
}

}  // namespace npusim
