#pragma once

// A thin face on CLI11, whose header is too slow to compile once for each command.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/options/option_entry.h"
#include "support/setting.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace npusim {

using OptionTable = std::vector<OptionEntry>;

// The options of one command. `names` is as in "-o,--output"; with no dash it is positional.
class Options {
 public:
  using Reader = std::function<void(const std::string&)>;  // May throw InputError.

  Options(CLI::App& app, OptionTable& table) : app_(&app), table_(&table) {}
  // For the options that are declared through the result: their heading, and where they hold.
  Options group(std::string title) const;
  Options holding(Places places) const;
  // Lets a later value of one option replace an earlier one, as the vendors' tools do.
  void let_last_win(const std::string& name) const;
  void flag(const std::string& names, bool& given, const std::string& help) const;
  void text(const std::string& names, const std::string& what, std::string& value,
            const std::string& help) const;
  void text(const std::string& names, const std::string& what, const Reader& read,
            const std::string& help) const;
  void required(const std::string& names, const std::string& what, std::string& value,
                const std::string& help) const;
  void repeated(const std::string& names, const std::string& what, std::vector<std::string>& values,
                const std::string& help) const;
  void repeated(const std::string& names, const std::string& what, const Reader& read,
                const std::string& help) const;
  // A flag that may be followed by "=" and a list with commas.
  void flag_or_list(const std::string& names, std::optional<std::vector<std::string>>& list,
                    const std::string& help) const;
  void trailing(const std::string& what, std::vector<std::string>& values,
                const std::string& help) const;
  // In any letter case; `value` gets the choice as it is spelt here.
  void choice(const std::string& names, const std::vector<std::string>& choices, std::string& value,
              const std::string& help) const;
  void choice(const std::string& names, const std::vector<std::string>& choices, const Reader& read,
              const std::string& help) const;
  void integer(const std::string& names, int64_t lowest, int64_t highest,
               std::optional<int64_t>& value, const std::string& help) const;
  void real(const std::string& names, const std::string& what, std::optional<double>& value,
            const std::string& help) const;
  void reals(const std::string& names, std::vector<double>& values, const std::string& help) const;

 private:
  void enter(CLI::Option* option, const std::string& what) const;

  CLI::App* app_;
  OptionTable* table_;
  std::string group_ = "Options";
  Places places_ = kNowhereElse;
};

OptionTable table_of(const std::function<void(const Options&)>& declare);
// A file spells a name without its dashes, in any letter case, and may use underscores. This gives
// it with its dashes.
std::string option_named(const std::string& key);

// Gives values to the options that `declare` adds, as a command line would. Throws InputError.
void apply_settings(const std::vector<Setting>& settings,
                    const std::function<void(const Options&)>& declare);

// The same for options as a program is given them.
void apply_words(std::vector<std::string> words,
                 const std::function<void(const Options&)>& declare);
std::vector<std::string> shell_words(const std::string& line);

class CommandLine {
 public:
  CommandLine(const std::string& description, const std::string& examples);
  ~CommandLine();

  Options add_command(const std::string& name, const std::string& summary,
                      const std::string& examples);
  // The command chosen, or none if help or the version was printed. Throws InputError.
  std::optional<std::string> parse(std::vector<std::string> words);
  const std::map<std::string, OptionTable>& tables() const { return tables_; }  // By command.
  OptionTable given(const std::string& command) const;  // Those of its options that were parsed.

 private:
  std::unique_ptr<CLI::App> app_;
  std::map<std::string, OptionTable> tables_;
};

}  // namespace npusim
