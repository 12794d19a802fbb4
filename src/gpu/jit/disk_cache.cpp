#include "gpu/jit/disk_cache.hpp"

#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace sonotile::core::jit {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t digest_length = 32;
constexpr std::string_view entry_suffix = ".kernel";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string entry_name(std::string_view key) { return digest(key).append(entry_suffix); }

/// An entry's first bytes. They cover its name too, so that a renamed entry counts as damaged.
std::string checksum(std::string_view name, std::string_view value) {
  return digest(digest(value).append(name));
}

/// Entries, and the temporary files that killed runs left. The folder may hold the user's files.
bool is_ours(const fs::path& file) {
  const std::string name = file.filename().string();
  return name.find_first_not_of("0123456789abcdef") == digest_length &&
         std::string_view(name).substr(digest_length).starts_with(entry_suffix);
}

}  // namespace

DiskCache::DiskCache(fs::path folder, std::uintmax_t max_bytes)
    : folder_(std::move(folder)), max_bytes_(max_bytes) {}

std::optional<std::string> DiskCache::load(std::string_view key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string name = entry_name(key);
  const fs::path path = folder_ / name;
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error || size < digest_length || size > max_bytes_) return std::nullopt;

  std::string stored_checksum(digest_length, '\0');
  std::string value(size - digest_length, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(stored_checksum.data(), std::ssize(stored_checksum));
  file.read(value.data(), std::ssize(value));
  if (!file || stored_checksum != checksum(name, value)) return std::nullopt;

  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return value;
}

void DiskCache::store(std::string_view key, std::string_view value) const {
  if (folder_.empty()) return;
  const std::string name = entry_name(key);
  std::error_code error;
  fs::create_directories(folder_, error);

  std::string temporary = (folder_ / (name + ".XXXXXX")).string();
  const int descriptor = mkstemp(temporary.data());
  if (descriptor < 0) return;
  close(descriptor);
  std::ofstream file(temporary, std::ios::binary);
  file << checksum(name, value) << value;
  file.close();
  if (file) fs::rename(temporary, folder_ / name, error);
  if (!file || error) fs::remove(temporary, error);
  trim();
}

void DiskCache::trim() const {
  struct Entry {
    fs::path path;
    fs::file_time_type used;
    std::uintmax_t size;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; file != end; file.increment(error)) {
    if (!is_ours(file->path())) continue;
    // Another run may remove the file at any moment.
    const std::uintmax_t size = file->file_size(error);
    if (!error) entries.push_back({file->path(), file->last_write_time(error), size});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uintmax_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > max_bytes_) fs::remove(entry.path, error);
  }
}

}  // namespace sonotile::core::jit
