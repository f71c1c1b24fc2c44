#include <fmt/core.h>

#include "firmware/assembly/assembler.h"
#include "firmware/assembly/text/text.h"
#include "firmware/container.h"
#include "host/tools/tool/subcommand.h"
#include "support/file_set.h"
#include "support/text.h"

namespace npusim {
namespace {

void write_result(const std::string& output, std::string_view bytes, const Stream& stream) {
  write_file(output, bytes);
  std::error_code error;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(output, error))) return;
  fmt::print("Wrote {}: {} commands, {} bytes\n", printable(output), stream.commands.size(),
             bytes.size());
}

class Assemble : public Subcommand {
 public:
  explicit Assemble(const Options& options) {
    options.required("TEXT", "", path_, "An .npasm file");
    options.required("-o,--output", "STREAM.npx", output_, "Where the stream goes");
  }

  void run(Findings& /*findings*/) override {
    if (is_stream_file(path_)) {
      throw InputError("usage", fmt::format("{} is a stream already", path_),
                       "give assembly text, or use `npusim disasm`");
    }
    const Stream stream = assemble_file(path_);
    write_result(output_, serialize_stream(stream), stream);
  }

 private:
  std::string path_, output_;
};

class Disassemble : public Subcommand {
 public:
  explicit Disassemble(const Options& options) {
    options.required("STREAM", "", path_, "An .npx file, or an .npasm file to see what it infers");
    options.text("-o,--output", "TEXT.npasm", output_, "Where the text goes; by default, stdout");
  }

  void run(Findings& /*findings*/) override {
    const Stream stream = is_stream_source(path_) ? assemble_file(path_) : read_stream(path_);
    const std::string text = disassemble(stream);
    if (std::ssize(text) > kMaxTextBytes) {
      throw InputError("limit-exceeded", fmt::format("the text of {} is over 2 GiB", path_),
                       "disassemble a smaller stream");
    }
    if (!output_.empty()) return write_result(output_, text, stream);
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() ||
        std::fflush(stdout) != 0) {
      throw InputError("unwritable-file", "cannot write to the standard output", "give -o");
    }
  }

 private:
  std::string path_, output_;
};

}  // namespace

std::unique_ptr<Subcommand> asm_command(const Options& options) {
  return std::make_unique<Assemble>(options);
}

std::unique_ptr<Subcommand> disasm_command(const Options& options) {
  return std::make_unique<Disassemble>(options);
}

}  // namespace npusim
