#include "host/options/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include <span>

#include "support/diagnostic.h"
#include "support/text.h"

namespace npusim {
namespace {

InputError unknown_word(const CLI::App& app, const std::string& word) {
  const bool option = word.starts_with('-');
  std::vector<std::string> choices;
  for (const CLI::App* command : app.get_subcommands({})) choices.push_back(command->get_name());
  if (option || choices.empty()) {
    for (const CLI::Option* known : app.get_options()) {
      for (const std::string& name : known->get_lnames()) choices.push_back("--" + name);
    }
  }
  const std::string name = word.substr(0, word.find('='));
  if (!option && app.get_parent() != nullptr) {
    return {"usage", fmt::format("'{}' belongs to no option", word),
            "repeat an option for each value, and quote values that have spaces"};
  }
  return {"usage", fmt::format("unknown {} '{}'", option ? "option" : "command", name),
          fmt::format("did you mean '{}'?", nearest(name, choices))};
}

bool is_blank(std::string_view text) { return trim(text).empty(); }

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(word[1]) == 0 && word[1] != '.';
}

// What a script's unset variable leaves behind must not switch off an option, or the next one.
void refuse_missing_values(const CLI::App& command, std::span<const std::string> words) {
  const char* fix = "give it one, or leave it out; in a script, check that its variable is set";
  for (size_t index = 0; index < words.size() && words[index] != "--"; ++index) {
    const std::string& word = words[index];
    if (is_blank(word))
      throw InputError("usage", "an empty word was given", "check that every variable is set");
    const size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    const std::string name = word.substr(0, equals);
    const CLI::Option* option = word[0] == '-' ? command.get_option_no_throw(name) : nullptr;
    if (option == nullptr) continue;
    const bool is_apart = equals == std::string::npos;
    if (is_apart && option->get_items_expected_max() == 0) continue;
    const std::string value = !is_apart                ? word.substr(equals + 1)
                              : ++index < words.size() ? words[index]
                                                       : "";
    if (is_blank(value)) throw InputError("usage", name + " has no value", fix);
    if (is_apart && looks_like_option(value))
      throw InputError("usage", fmt::format("{} has no value before {}", name, value), fix);
    // The vendors' own lists of names, in --option, may end in a comma.
    if (trim(value).ends_with('=') ||
        (name != "--option" && ("," + value + ",").find(",,") != std::string::npos))
      throw InputError("usage", fmt::format("{} {} lacks a value", name, value), fix);
  }
}

}  // namespace

void Options::let_last_win(const std::string& name) const { app_->get_option(name)->take_last(); }

Options Options::group(std::string title) const {
  Options grouped = *this;
  grouped.group_ = std::move(title);
  return grouped;
}

Options Options::holding(Places places) const {
  Options placed = *this;
  placed.places_ = places;
  return placed;
}

void Options::enter(CLI::Option* option, const std::string& what) const {
  using enum OptionEntry::Takes;
  const bool is_flag = option->get_items_expected_max() == 0;
  const bool repeats = option->get_trigger_on_parse();
  option->group(group_);
  if (!is_flag) option->type_name(what + (repeats ? "..." : ""));
  if (option->get_positional()) return;
  table_->push_back({option->get_name(),
                     is_flag   ? nothing
                     : repeats ? several
                               : value,
                     what, option->get_description(), places_});
}

void Options::flag(const std::string& names, bool& given, const std::string& help) const {
  enter(app_->add_flag(names, given, help), "");
}

void Options::text(const std::string& names, const std::string& what, std::string& value,
                   const std::string& help) const {
  enter(app_->add_option(names, value, help), what);
}

void Options::text(const std::string& names, const std::string& what, const Reader& read,
                   const std::string& help) const {
  enter(app_->add_option_function<std::string>(names, read, help), what);
}

void Options::required(const std::string& names, const std::string& what, std::string& value,
                       const std::string& help) const {
  enter(app_->add_option(names, value, help)->required(), what);
}

void Options::repeated(const std::string& names, const std::string& what,
                       std::vector<std::string>& values, const std::string& help) const {
  repeated(
      names, what, [&values](const std::string& value) { values.push_back(value); }, help);
}

void Options::repeated(const std::string& names, const std::string& what, const Reader& read,
                       const std::string& help) const {
  // Taking each word as it comes keeps CLI11 from reading "[a,b]" as a list.
  enter(app_->add_option_function<std::string>(names, read, help)->trigger_on_parse(), what);
}

void Options::flag_or_list(const std::string& names, std::optional<std::vector<std::string>>& list,
                           const std::string& help) const {
  const auto read = [&list](const std::string& value) {
    if (!list) list.emplace();
    if (value != "true")
      std::ranges::move(split(lower_case(value), ", "), std::back_inserter(*list));
  };
  enter(app_->add_flag(names)->description(help)->each(read), "");
}

void Options::trailing(const std::string& what, std::vector<std::string>& values,
                       const std::string& help) const {
  enter(app_->add_option(what, values, help), "");
}

void Options::choice(const std::string& names, const std::vector<std::string>& choices,
                     std::string& value, const std::string& help) const {
  choice(
      names, choices, [&value](const std::string& chosen) { value = chosen; }, help);
}

void Options::choice(const std::string& names, const std::vector<std::string>& choices,
                     const Reader& read, const std::string& help) const {
  enter(app_->add_option_function<std::string>(names, read, help)
            ->transform(CLI::IsMember(choices, CLI::ignore_case).description("")),
        join(choices, "|"));
}

void Options::integer(const std::string& names, int64_t lowest, int64_t highest,
                      std::optional<int64_t>& value, const std::string& help) const {
  enter(app_->add_option(names, value, help)->check(CLI::Range(lowest, highest).description("")),
        "N");
}

void Options::real(const std::string& names, const std::string& what, std::optional<double>& value,
                   const std::string& help) const {
  enter(app_->add_option(names, value, help)->check(CLI::Range(0.0, 1e12).description("")), what);
}

void Options::reals(const std::string& names, std::vector<double>& values,
                    const std::string& help) const {
  enter(app_->add_option(names, values, help)->delimiter(',')->allow_extra_args(false), "X[,Y,Z]");
}

OptionTable table_of(const std::function<void(const Options&)>& declare) {
  CLI::App app;
  OptionTable table;
  declare(Options(app, table));
  return table;
}

std::string option_named(const std::string& key) {
  return "--" + join(split(lower_case(key), "-_"), "-");
}

void apply_settings(const std::vector<Setting>& settings,
                    const std::function<void(const Options&)>& declare) {
  CLI::App app;
  OptionTable table;
  declare(Options(app, table));
  try {
    for (const Setting& setting : settings) {
      CLI::Option* option = app.get_option("--" + setting.name);
      if (option->get_trigger_on_parse()) option->clear();
      option->add_result(setting.value)->run_callback();
    }
  } catch (const CLI::Error& error) {
    throw InputError("usage", error.what(), "see `npusim run --help`");
  }
}

std::vector<std::string> shell_words(const std::string& line) {
  std::string text = line;  // As CLI11 reads a whole line, so that --name="a b" is one word.
  for (const char* quoted : {"=\"", "='"})
    text = CLI::detail::find_and_modify(text, quoted, CLI::detail::escape_detect);
  return CLI::detail::split_up(text);
}

void apply_words(std::vector<std::string> words,
                 const std::function<void(const Options&)>& declare) {
  CLI::App app;
  OptionTable table;
  declare(Options(app, table));
  refuse_missing_values(app, words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Error& error) {
    throw InputError("usage", error.what(), "see `npusim run --help`");
  }
}

CommandLine::CommandLine(const std::string& description, const std::string& examples)
    : app_(std::make_unique<CLI::App>(description, "npusim")) {
  app_->set_version_flag("--version", "npusim " NPUSIM_VERSION);
  app_->footer("Examples:\n" + examples);
  app_->require_subcommand(0, 1);
  app_->allow_extras();
}

CommandLine::~CommandLine() = default;

Options CommandLine::add_command(const std::string& name, const std::string& summary,
                                 const std::string& examples) {
  return Options(*app_->add_subcommand(name, summary)->footer("Examples:\n" + examples),
                 tables_[name]);
}

OptionTable CommandLine::given(const std::string& command) const {
  OptionTable table = tables_.at(command);
  const CLI::App* app = app_->get_subcommand(command);
  std::erase_if(table, [&](const OptionEntry& entry) { return app->count(entry.name) == 0; });
  return table;
}

std::optional<std::string> CommandLine::parse(std::vector<std::string> words) {
  for (const CLI::App* command : app_->get_subcommands({})) {
    if (!words.empty() && command->check_name(words[0]))
      refuse_missing_values(*command, std::span(words).subspan(1));
  }
  std::ranges::reverse(words);
  std::string flaw;
  try {
    app_->parse(words);
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      app_->exit(error);
      return std::nullopt;
    }
    flaw = error.what();
  }
  const std::vector<CLI::App*> chosen = app_->get_subcommands();
  // A misspelt option explains a missing one, so it is reported first.
  for (const CLI::App* app : {app_.get(), chosen.empty() ? app_.get() : chosen[0]}) {
    if (const auto extras = app->remaining(); !extras.empty()) throw unknown_word(*app, extras[0]);
  }
  if (chosen.empty()) {
    std::cerr << app_->help();
    throw InputError("usage", "no command was given", "choose one of those above");
  }
  if (!flaw.empty()) {
    throw InputError("usage", flaw, fmt::format("see `npusim {} --help`", chosen[0]->get_name()));
  }
  return chosen[0]->get_name();
}

}  // namespace npusim
