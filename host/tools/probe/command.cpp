#include <fmt/core.h>
#include <measure_script.h>

#include <nlohmann/json.hpp>

#include <functional>
#include <set>

#include "host/runtime/preparation.h"
#include "host/runtime/request_options.h"
#include "host/tools/probe/probe_model.h"
#include "host/tools/tool/subcommand.h"
#include "support/file_set.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

// What times the probes on the board, as measure.py names it.
struct Timer {
  std::string name;
  bool reads_tflite = false;
  std::vector<std::string> options;     // With which npusim runs a model in the same way.
  Json compiler = Json::value_t::null;  // The options of the vendor's compiler, if there is one.
};

InputError unmeasurable(const std::string& cause, const std::string& fix) {
  return {"usage", cause, fix};
}

// Its compiled models and its measurements would pass for this kit's.
void refuse_another_kit(const std::filesystem::path& file, const std::string& kit) {
  constexpr int64_t kMaxKitBytes = 1 << 24;
  std::error_code error;
  if (!std::filesystem::exists(file, error) || read_earlier_result(file, kMaxKitBytes) == kit)
    return;
  throw InputError("usage", file.string() + " belongs to another kit of probes",
                   "choose another folder, or empty this one");
}

class Probe : public Subcommand {
 public:
  explicit Probe(const Options& options) {
    declare_options(options, soc_);
    options.flag("--cpu-only", cpu_only_, "Probes the Arm cores, and not the accelerator");
    declare_precision(options, precision_, "What the board is to compute the probes in");
    options.required("-o,--output", "DIR", folder_, "Gets the models and measure.py");
  }

  void run(Findings& findings) override {
    const SocConfig soc = load_soc(soc_, findings.diagnostics);
    const Timer timer = cpu_only_                               ? arm_timer(soc)
                        : soc.figure("c7x.version") != nullptr  ? tidl_timer(soc)
                        : soc.figure("mdla.version") != nullptr ? neuron_timer(soc)
                                                                : Timer();
    if (timer.name.empty()) {
      throw unmeasurable(fmt::format("measure.py cannot call the accelerator of {}", soc.name),
                         "add --cpu-only, or time whole networks for `npusim calibrate`");
    }
    std::vector<ProbeModel> models = cpu_only_ ? arm_probes() : accelerator_probes();
    if (timer.reads_tflite) std::erase_if(models, std::not_fn(suits_tflite));

    const std::filesystem::path folder = folder_;
    Json kit = {{"soc", soc.name}, {"timer", timer.name}, {"compiler", timer.compiler}};
    FileSet files;
    for (const ProbeModel& model : models) {
      const std::string graph = "graphs/" + model.name + (timer.reads_tflite ? ".tflite" : ".onnx");
      files.add(folder / graph, timer.reads_tflite ? tflite_file_of(model) : onnx_file_of(model));
      for (const int64_t threads : thread_counts(soc, model)) {
        // Each family holds some probes of most figures, so that the others can predict it.
        constexpr size_t kFamilies = 4;
        const size_t family = static_cast<size_t>(&model - models.data()) % kFamilies;
        kit["probes"].push_back({{"graph", graph},
                                 {"input", model.input},
                                 {"threads", threads},
                                 {"options", options_for(timer, threads)},
                                 {"family", std::to_string(family + 1)}});
      }
    }
    refuse_another_kit(folder / "kit.json", json_text(kit));
    files.add(folder / "kit.json", json_text(kit));
    files.add(folder / "measure.py", kMeasureScript);
    files.commit();
    findings.json.update(kit);

    fmt::print("Wrote {} models and measure.py to {}. Next:\n\n", models.size(),
               printable(folder_));
    if (!timer.compiler.is_null())
      fmt::print("  With the vendor's compiler  python3 measure.py --compile\n");
    fmt::print("  On the board                python3 measure.py\n");
    fmt::print("  Here                        npusim calibrate {} --soc {} -o my-board.yaml\n",
               printable((folder / "latency.csv").string()),
               printable(soc_.name.empty() ? soc.name : soc_.name));
  }

 private:
  Timer arm_timer(const SocConfig& soc) const {
    require_precision({Precision::fp32}, "on the Arm cores");
    const bool is_tflite = soc.calling.runtime == Runtime::tflite;
    const std::string library = is_tflite ? "tflite" : "onnxruntime";
    if (soc_.runtime == Runtime::native || soc_.caller == Caller::cpp)
      throw another_call("the Arm cores from Python, through onnxruntime or TFLite");
    return {library, is_tflite, {"--cpu-only", "--runtime", library}};
  }

  Timer tidl_timer(const SocConfig& soc) const {
    require_precision({Precision::int8, Precision::int16}, "on a Jacinto");
    if (soc.calling.runtime.value_or(Runtime::onnxruntime) != Runtime::onnxruntime ||
        soc.calling.caller != Caller::python)
      throw another_call("a Jacinto from Python, through onnxruntime");
    const bool is_wide = precision_ == Precision::int16;
    return {"tidl",
            false,
            {"--precision", is_wide ? "int16" : "int8", "--runtime", "onnxruntime"},
            {{"tensor_bits", is_wide ? 16 : 8}}};
  }

  Timer neuron_timer(const SocConfig& soc) const {
    require_precision({Precision::fp16}, "on a Genio");
    if (soc.calling.has_library() || soc.calling.caller != Caller::cpp)
      throw another_call("a Genio through neuronrt, which is native");
    const std::string& version = soc.figure("mdla.version")->value;
    std::string arch = "mdla" + version;
    // From MDLA 5 on, the compiler's default for the data mover is not the one that the SoC has.
    for (const std::string mover : {"edma", "edpa"}) {
      const Figure* figure = soc.figure(mover + ".version");
      if (figure != nullptr && std::stoi(version) >= 5) arch += "," + mover + figure->value;
    }
    const std::vector<std::string> options = {"--arch", arch, "--relax-fp32"};
    return {"neuron", true, options, options};
  }

  static InputError another_call(const std::string& way) {
    return unmeasurable("measure.py calls " + way, "leave out --runtime and --caller");
  }

  void require_precision(const std::vector<Precision>& choices, const char* where) const {
    if (!precision_ || std::ranges::count(choices, *precision_) > 0) return;
    throw unmeasurable(fmt::format("there are no probes in {} {}", name_of(*precision_), where),
                       fmt::format("leave out --precision, for {}", name_of(choices[0])));
  }

  // The same products on fewer threads show what sharing loses, and what the little cores add.
  std::set<int64_t> thread_counts(const SocConfig& soc, const ProbeModel& model) const {
    const int64_t threads = soc.calling.threads_on(soc.cpu);
    if (!cpu_only_ || !model.name.starts_with("macs_")) return {threads};
    return {1, std::min(threads, soc.cpu.cores), threads};
  }

  std::string options_for(const Timer& timer, int64_t threads) const {
    std::string text = fmt::format("{} --threads {}", join(timer.options, " "), threads);
    if (!soc_.sdk.empty()) text += " --sdk " + soc_.sdk;
    for (const std::string& setting : soc_.overrides) text += fmt::format(" --set '{}'", setting);
    return text;
  }

  SocRequest soc_;
  bool cpu_only_ = false;
  std::optional<Precision> precision_;
  std::string folder_;
};

}  // namespace

std::unique_ptr<Subcommand> probe_command(const Options& options) {
  return std::make_unique<Probe>(options);
}

}  // namespace npusim
