#include "gpu/jit/compiler.hpp"

#include <fmt/ranges.h>

#include <chrono>
#include <optional>
#include <sstream>
#include <string_view>

#include "base/error.hpp"
#include "gpu/jit/locations.hpp"
#include "gpu/jit/nvrtc.hpp"

namespace sonotile::core::jit {
namespace {

namespace fs = std::filesystem;

/// Enough for a thread to join the queue for NVRTC's parser, of which it gives no sign.
constexpr std::chrono::milliseconds head_start{5};

/// The first word of each key names the layout of its value, so that versions can share a cache.
std::string release_key(std::string_view identity) { return formatted("release-1 {}", identity); }

std::string binary_key(std::string_view identity, Output output, const Program& program) {
  std::string key = formatted("binary-1 {} {} {} {} ", output.architecture, output.ptx,
                              program.headers.size(), program.options.size());
  // With its length before each part, no two programs give the same text.
  const auto add = [&key](std::string_view part) { key += formatted("{}:{}", part.size(), part); };
  add(identity);
  add(program.name);
  add(program.source);
  for (const SourceFile& header : program.headers) {
    add(header.name);
    add(header.text);
  }
  for (const std::string& option : program.options) add(option);
  return key;
}

std::string encode(const Release& release) {
  return formatted("{} {} {}", release.major, release.minor, fmt::join(release.architectures, " "));
}

Release decode_release(const std::string& text) {
  Release release;
  std::istringstream stream(text);
  stream >> release.major >> release.minor;
  for (int architecture = 0; stream >> architecture;) release.architectures.push_back(architecture);
  return release;
}

std::string encode(const Binary& binary) { return binary.log + '\0' + binary.image; }

Binary decode_binary(const std::string& bytes) {
  const std::size_t end_of_log = bytes.find('\0');
  return {.image = bytes.substr(end_of_log + 1),
          .log = bytes.substr(0, end_of_log),
          .from_cache = true};
}

}  // namespace

Settings Settings::defaults() {
  const Surroundings surroundings = Surroundings::of_this_process();
  return {.nvrtc_folders = jit::nvrtc_folders(surroundings),
          .cache_folder = default_cache_folder(surroundings)};
}

Compiler::Compiler(const Target& target, const Settings& settings)
    : cache_(settings.cache_folder, settings.cache_bytes) {
  std::optional<Candidate> best;
  std::vector<std::string> obstacles;
  for (const fs::path& library : find_nvrtc(settings.nvrtc_folders)) {
    try {
      Candidate candidate = examine(library);
      const Suitability suitability = assess(candidate.release, target);
      if (!suitability.obstacle.empty())
        throw Error("{}: {}", library.string(), suitability.obstacle);
      candidate.output = suitability.output;
      if (!best || !candidate.output.ptx) best = std::move(candidate);
      if (!best->output.ptx) break;
    } catch (const std::runtime_error& error) {
      obstacles.emplace_back(error.what());
    }
  }
  if (!best) {
    if (obstacles.empty()) obstacles.emplace_back("found no libnvrtc.so.12 or libnvrtc.so.13");
    // NVRTC 12 serves the drivers of CUDA 12 and 13, and the devices that 13 dropped.
    throw Error(
        "no usable NVRTC, the GPU kernel compiler ({}); set CUDA_HOME to a toolkit that suits the "
        "driver, or run `pip install nvidia-cuda-nvrtc-cu12`",
        fmt::join(obstacles, "; "));
  }
  chosen_ = std::move(*best);
}

Compiler::Candidate Compiler::examine(const fs::path& library) const {
  Candidate candidate{};
  candidate.library = library;
  candidate.identity = formatted("{} {} {}", library.string(), fs::file_size(library),
                                 fs::last_write_time(library).time_since_epoch().count());
  const std::string key = release_key(candidate.identity);
  if (const auto known = cache_.load(key)) {
    candidate.release = decode_release(*known);
  } else {
    candidate.loaded = std::make_shared<const Nvrtc>(library);
    candidate.release = candidate.loaded->release();
    cache_.store(key, encode(candidate.release));
  }
  return candidate;
}

const Nvrtc& Compiler::nvrtc() const {
  const std::scoped_lock lock(loading_);
  if (!chosen_.loaded) chosen_.loaded = std::make_shared<const Nvrtc>(chosen_.library);
  return *chosen_.loaded;
}

Binary Compiler::compile(const Program& program) const {
  const std::string key = binary_key(chosen_.identity, chosen_.output, program);
  std::unique_lock lock(anticipating_);
  const auto found = anticipated_.find(key);
  const std::shared_future<Binary> begun =
      found != anticipated_.end() ? found->second : std::shared_future<Binary>();
  lock.unlock();
  return begun.valid() ? begun.get() : load_or_compile(key, program);
}

void Compiler::anticipate(Program program) const {
  const std::string key = binary_key(chosen_.identity, chosen_.output, program);
  const std::scoped_lock lock(anticipating_);
  if (anticipated_.contains(key)) return;
  anticipated_[key] =
      std::async(std::launch::async, &Compiler::load_or_compile, this, key, std::move(program));
  anticipated_[key].wait_for(head_start);
}

Binary Compiler::load_or_compile(const std::string& key, const Program& program) const {
  if (const auto known = cache_.load(key)) return decode_binary(*known);
  Binary binary = nvrtc().compile(program, chosen_.output);
  cache_.store(key, encode(binary));
  return binary;
}

std::string Compiler::description() const {
  return formatted("NVRTC {}.{} ({}) for {}", chosen_.release.major, chosen_.release.minor,
                   chosen_.library.string(), architecture_name(chosen_.output));
}

}  // namespace sonotile::core::jit
