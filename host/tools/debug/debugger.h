#pragma once

#include <functional>
#include <span>

#include "host/tools/debug/stops.h"

namespace npusim {

// The commands of `npusim debug`, which follow gdb's.
class Debugger {
 public:
  // `source` has the lines of the assembly text, if there is one.
  Debugger(Debuggee& debuggee, std::vector<std::string> source)
      : debuggee_(debuggee), stops_(debuggee), source_(std::move(source)) {}

  // Returns what the line prints. Throws InputError.
  std::string execute(std::string_view line);
  bool has_quit() const { return has_quit_; }
  // Whether an empty line at a terminal should repeat the last one.
  bool repeats() const { return repeats_; }

 private:
  using Words = const std::string&;
  using Goal = std::function<std::optional<Stops::Hit>(const Moment&)>;
  struct Verb {
    std::string_view name, abbreviation, arguments, summary;
    std::string (Debugger::*act)(Words);
    bool repeats = false;
  };

  static std::span<const Verb> verbs();
  static const Verb& verb_named(const std::string& word);

  std::string run(Words words);
  std::string start(Words words);
  std::string proceed(Words words);
  std::string step(Words words);
  std::string next(Words words);
  std::string finish(Words words);
  std::string add_breakpoint(Words words) { return stops_.add_breakpoint(words, false); }
  std::string add_single_breakpoint(Words words) { return stops_.add_breakpoint(words, true); }
  std::string watch_writes(Words words) {
    return stops_.add_watchpoint(words, operand(words), false);
  }
  std::string watch_reads(Words words) {
    return stops_.add_watchpoint(words, operand(words), true);
  }
  std::string remove(Words words);
  std::string print(Words words);
  std::string examine(Words words);
  std::string save(Words words);
  std::string who(Words words);
  std::string info(Words words);
  std::string backtrace(Words words);
  std::string list(Words words);
  std::string help(Words words);
  std::string quit(Words words);

  void restart();
  std::string resume(const Goal& goal, int64_t times = 1);
  std::string step_within(std::optional<Queue> queue, Words count);
  std::string hit_text(const Stops::Hit& hit) const;
  std::string source_line(int64_t number) const;
  size_t present_command() const;
  Operand operand(Words words) const { return debuggee_.operand_named(words, command_); }

  Debuggee& debuggee_;
  Stops stops_;
  std::vector<std::string> source_;
  std::optional<size_t> command_;  // At which the run last stopped.
  bool has_quit_ = false, repeats_ = false;
};

}  // namespace npusim
