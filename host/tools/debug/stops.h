#pragma once

#include <set>

#include "host/tools/debug/debuggee.h"

namespace npusim {

// The breakpoints and watchpoints. What takes a user's words throws InputError.
class Stops {
 public:
  struct Hit {
    std::string heading;  // "Breakpoint 2"
    std::optional<size_t> command;
    bool ended = false;  // If not, the command starts.
    std::string details;
  };

  explicit Stops(Debuggee& debuggee) : debuggee_(debuggee) {}

  // These return what to tell the user.
  std::string add_breakpoint(const std::string& place, bool once);
  std::string add_watchpoint(const std::string& name, const Operand& operand, bool of_reads);
  void remove(const std::string& numbers);  // All, if there are none.
  std::string list() const;

  void restart();
  std::optional<Picoseconds> next_time() const;
  std::vector<Hit> hits();  // At the debuggee's present moment.

 private:
  struct Stop {
    std::string place;
    bool once = false;
    std::set<size_t> commands;
    std::optional<Picoseconds> time;
    std::optional<Operand> watched;
    bool of_reads = false;
    std::optional<Tensor> values;  // Of what is watched, as it last was.
    int64_t hits = 0;
  };

  Stop breakpoint_at(const std::string& place) const;
  std::optional<int64_t> line_in(const std::string& place) const;
  Stop at_line(int64_t line) const;
  Stop at_layer(const std::string& name) const;
  void add_hits(int number, Stop& stop, std::vector<Hit>& hits);

  Debuggee& debuggee_;
  std::map<int, Stop> stops_;
  int added_ = 0;
};

// The first word, and all that follows it.
std::pair<std::string, std::string> split_first_word(std::string_view text);

}  // namespace npusim
