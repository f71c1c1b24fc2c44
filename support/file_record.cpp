#include "support/file_record.h"

#include <sys/stat.h>

#include <map>

namespace npusim {
namespace {

using FileIdentity = std::pair<dev_t, ino_t>;

struct Record {
  int keepers = 0;
  std::map<FileIdentity, FileUse> uses;
  std::vector<std::string> inputs;
  std::vector<std::filesystem::path> reports;
};
thread_local Record record;

std::optional<FileIdentity> identity_of(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileIdentity(status.st_dev, status.st_ino);
}

}  // namespace

FileRecord::FileRecord() { ++record.keepers; }

FileRecord::~FileRecord() {
  if (--record.keepers == 0) record = {};
}

void record_use(const std::filesystem::path& path, FileUse use) {
  const std::optional<FileIdentity> identity = identity_of(path);
  if (record.keepers == 0 || !identity) return;
  const auto [entry, fresh] = record.uses.emplace(*identity, use);
  entry->second = std::max(entry->second, use);
  std::error_code error;
  if (fresh) record.inputs.push_back(std::filesystem::absolute(path, error));
}

std::optional<FileUse> recorded_use(const std::filesystem::path& path) {
  const std::optional<FileIdentity> identity = identity_of(path);
  const auto entry = identity ? record.uses.find(*identity) : record.uses.end();
  return entry == record.uses.end() ? std::nullopt : std::optional(entry->second);
}

const std::vector<std::string>& recorded_inputs() { return record.inputs; }

std::vector<std::filesystem::path>& planned_reports() { return record.reports; }

}  // namespace npusim
