#include <utility>

#include "host/families/genio/options/dialect.h"
#include "host/families/genio/options/ncc.h"
#include "host/families/genio/options/neuronrt.h"
#include "host/families/genio/options/vendor_words.h"
#include "host/options/pasted_words.h"
#include "support/text.h"

namespace npusim {
namespace {

class NeuronCommands : public VendorCommands {
  void adjust(const SocRequest& request, SocConfig& soc, Diagnostics& notes) const override {
    request.vendors.get<NeuronrtBoost>().set_clock(soc, notes);
  }

  void declare(const Options& options, ModelRequest& model) const override {
    model.vendors.of<NccOptions>().declare(options.group(kNccGroup));
  }

  void declare(const Options& options, RunRequest& request) const override {
    const Options own = options.group("Genio, as in neuronrt");
    own.choice("-m", {"hw", "cmodel", "null"}, request.vendors.of<NeuronrtOptions>().device,
               "cmodel is --emulate, and null --timing-only");
    own.text("-a", "STREAM.npx", request.vendors.of<NeuronrtOptions>().stream,
             "The compiled model");
    own.repeated("-o", "FILE", request.raw_outputs, "Once per output: writes its raw bytes");
    own.flag("-d", request.listings.ports,
             "Lists the shape and the bytes of each input and output");
    own.holding(kInStudy).integer("-b,--boost", 0, 100,
                                  request.soc.vendors.of<NeuronrtBoost>().boost,
                                  "Chooses the MDLA's clock step; 100 by default");
  }

  void declare(const Options& options, CompileRequest& request) const override {
    const Options own = options.group(kNccGroup);
    own.holding(kInSession)
        .flag("--arch-only", request.vendors.of<NccCompileOptions>().arch_only,
              "Exits with 1 if no target of --arch takes some node");
    own.flag("-e,--exec", request.executes,
             "Emulates the stream on -i, and writes raw outputs to -o");
    own.flag("--show-mtkext-ops", request.vendors.of<NccCompileOptions>().shows_extensions,
             "Lists MediaTek's own operators, of which none is read");
  }

  void translate(std::vector<std::string>& words, Diagnostics& notes) const override {
    translate_neuron_words(words, notes);
  }

  void settle(RunRequest& request) const override {
    const NeuronrtOptions given = std::exchange(request.vendors.of<NeuronrtOptions>(), {});
    request.model.path = given.path_to_run(request.model.path);
    request.emulate = request.emulate || given.device == "cmodel";
    request.timing_only = request.timing_only || given.device == "null";
    request.listings.repeats = request.listings.repeats || !given.stream.empty();
  }

  std::optional<std::string> answer(const CompileRequest& request,
                                    Diagnostics& notes) const override {
    if (request.model.vendors.get<NccOptions>().arch == "?") return join(arch_names(), "\n");
    if (!request.vendors.get<NccCompileOptions>().shows_extensions) return std::nullopt;
    notes.push_back(not_modelled("--show-mtkext-ops"));
    return "";
  }

  static constexpr const char* kNccGroup = "Genio, as in ncc-tflite";
};

}  // namespace

const VendorCommands& genio_commands() {
  static const NeuronCommands kInstance;
  return kInstance;
}

}  // namespace npusim
