#include "soc_configs/loader/document.h"

#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <set>

#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr int64_t kMaxFileBytes = 1 << 20;
constexpr int kMaxDepth = 16;
// Counted with aliases expanded, which is what stops a file of nested aliases.
constexpr int kMaxNodes = 100'000;
constexpr size_t kMaxTextBytes = 16 << 20;

InputError past_limits(const std::string& place) {
  return {"limit-exceeded",
          fmt::format("{}: more than {} levels, {} values or {} bytes of text", place, kMaxDepth,
                      kMaxNodes, kMaxTextBytes),
          "use less nesting and fewer aliases"};
}

class Converter {
 public:
  explicit Converter(std::string file) : file_(std::move(file)) {}

  Document convert(const YAML::Node& node, const YAML::Mark& mark, int depth) {
    Document result{.place = fmt::format("{}:{}", file_, std::max(mark.line, 0) + 1)};
    if (node.IsScalar()) result.text = node.Scalar();
    text_bytes_ += result.text.size();
    if (depth > kMaxDepth || ++nodes_ > kMaxNodes || text_bytes_ > kMaxTextBytes) {
      throw past_limits(result.place);
    }
    if (node.IsSequence()) {
      result.kind = Document::Kind::list;
      for (const auto& item : node) {
        result.children.push_back(convert(item, item.Mark(), depth + 1));
      }
    } else if (node.IsMap()) {
      result.kind = Document::Kind::map;
      std::set<std::string> seen;
      for (const auto& item : node) {
        Document child = convert(item.second, item.first.Mark(), depth + 1);
        child.key = trim(item.first.Scalar());
        text_bytes_ += child.key.size();
        if (!seen.insert(lower_case(child.key)).second) {
          throw child.error(fmt::format("'{}' is given twice", child.key), "keep one of the two");
        }
        result.children.push_back(std::move(child));
      }
    }
    return result;
  }

 private:
  std::string file_;
  int nodes_ = 0;
  size_t text_bytes_ = 0;
};

// The parser's own messages do not name the characters that pasting and editors leave behind.
std::string syntax_advice(const std::string& text, const char* otherwise) {
  const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
  if (has("\u00A0")) return "replace the no-break spaces (U+00A0) with plain ones";
  if (has("```")) return "remove the Markdown fence (```) around the text";
  if (has("\r") && !has("\n")) return "the lines end in a lone CR: save the file with LF or CRLF";
  if (has("\n\t")) return "indent with spaces; YAML forbids tabs";
  return otherwise;
}

}  // namespace

const Document* Document::find(std::string_view name) const {
  const auto found = std::ranges::find_if(
      children, [&](const Document& child) { return lower_case(child.key) == name; });
  return found == children.end() ? nullptr : &*found;
}

const Document& Document::at(std::string_view name) const {
  if (const Document* child = find(name)) return *child;
  throw error(fmt::format("'{}' is missing", name), fmt::format("add a line '{}: ...'", name));
}

const std::string& Document::scalar() const {
  if (kind != Kind::scalar || text.empty()) {
    throw error(fmt::format("'{}' needs a single value", key), "write it as 'key: value'");
  }
  return text;
}

std::vector<std::string> Document::scalars() const {
  if (kind != Kind::list) return {scalar()};
  std::vector<std::string> values;
  values.reserve(children.size());
  for (const Document& child : children) values.push_back(child.scalar());
  return values;
}

std::vector<Document> Document::items() const {
  if (kind == Kind::list) return children;
  std::vector<Document> pieces;
  for (const std::string& piece : split(scalar(), ",[]"))
    pieces.push_back({.text = piece, .place = place});
  return pieces;
}

Version Document::version() const {
  const auto parsed = parse_version(scalar());
  if (!parsed) throw error(fmt::format("'{}' is no version", text), "write it as 5.3");
  return *parsed;
}

void Document::expect_keys(const std::vector<std::string>& known) const {
  if (kind != Kind::map) {
    throw error("expected 'key: value' lines", fmt::format("use the keys {}", join(known)));
  }
  for (const Document& child : children) {
    if (std::ranges::find(known, lower_case(child.key)) == known.end()) {
      throw child.error(fmt::format("unknown key '{}'", child.key),
                        fmt::format("did you mean '{}'?", nearest(child.key, known)));
    }
  }
}

void Document::expect_version(int newest) const {
  const Document* version = find("version");
  if (version == nullptr) {
    throw error("'version' is missing", fmt::format("add the line 'version: {}'", newest));
  }
  for (int known = 1; known <= newest; ++known) {
    if (version->scalar() == std::to_string(known)) return;
  }
  throw version->error(fmt::format("format version {} is not known", version->text),
                       fmt::format("write 'version: {}', or use a newer npusim", newest));
}

InputError Document::error(const std::string& cause, const std::string& fix) const {
  return {"bad-config", fmt::format("{}: {}", place, cause), fix};
}

namespace {

Document parse_document(const std::string& text, const std::filesystem::path& path) {
  try {
    std::vector<YAML::Node> roots = YAML::LoadAll(text);
    const auto is_filled = [](const YAML::Node& node) { return !node.IsNull(); };
    const auto first = std::ranges::find_if(roots, is_filled);
    const YAML::Node root = first == roots.end() ? YAML::Node() : *first;
    if (const auto second = std::find_if(first + (root.IsNull() ? 0 : 1), roots.end(), is_filled);
        second != roots.end()) {
      throw InputError("bad-config",
                       fmt::format("{}:{}: a second YAML document starts here", path.string(),
                                   second->Mark().line + 1),
                       "remove the '---' or '...' above it, so that the file is one document");
    }
    Document document = Converter(path.string()).convert(root, root.Mark(), 0);
    if (document.kind != Document::Kind::map) {
      throw document.error("the file has no 'key: value' lines",
                           syntax_advice(text, "check that it is a YAML file"));
    }
    return document;
  } catch (const YAML::Exception& error) {
    // The parser says this when it stops at its own limit of depth.
    if (error.msg == YAML::ErrorMsg::BAD_FILE) throw past_limits(path.string());
    throw InputError("bad-config",
                     fmt::format("{}:{}: {}", path.string(), error.mark.line + 1, error.msg),
                     syntax_advice(text,
                                   "correct the YAML: line up the keys, close each bracket, put a "
                                   "space after each colon"));
  }
}

}  // namespace

// Fits and sweeps load one SoC thousands of times, and parsing it takes as long as a small run.
Document read_document(const std::filesystem::path& path) {
  constexpr size_t kMostRemembered = 64;
  thread_local std::map<std::pair<std::string, std::string>, Document> parsed;  // By path and text.
  const std::pair key{path.string(), read_file(path, kMaxFileBytes)};
  if (const auto found = parsed.find(key); found != parsed.end()) return found->second;
  if (parsed.size() == kMostRemembered) parsed.clear();
  return parsed.emplace(key, parse_document(key.second, path)).first->second;
}

}  // namespace npusim
