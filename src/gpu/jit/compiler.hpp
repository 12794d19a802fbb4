#pragma once

#include <cstdint>
#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "gpu/jit/disk_cache.hpp"
#include "gpu/jit/program.hpp"
#include "gpu/jit/suitability.hpp"

namespace sonotile::core::jit {

class Nvrtc;

struct Settings {
  std::vector<std::filesystem::path> nvrtc_folders{};
  std::filesystem::path cache_folder{};  ///< Empty for no cache.
  std::uintmax_t cache_bytes = std::uintmax_t{256} << 20;

  /// NVRTC's usual places, and the user's cache folder.
  static Settings defaults();
};

/// Compiles programs for one kind of device, through a cache on disk. NVRTC, which is large, is
/// loaded only when the cache has no answer.
class Compiler {
 public:
  /// Takes the first NVRTC that makes cubins for the target, or else the first that makes PTX for
  /// it. If there is none, throws an Error that says what is wrong with each one found.
  explicit Compiler(const Target& target, const Settings& settings = Settings::defaults());

  /// May be called from several threads at once. Throws an Error with the log if compiling fails.
  Binary compile(const Program& program) const;
  /// Begins to compile on another thread, so that a later compile() has less to wait for. NVRTC
  /// parses one program at a time, and takes these in turn, so the slowest should come first.
  void anticipate(Program program) const;

  [[nodiscard]] const Release& release() const { return chosen_.release; }
  /// What the code is made for, which may be older than the device.
  [[nodiscard]] int architecture() const { return chosen_.output.architecture; }

  /// For logs: "NVRTC 13.0 (/usr/local/cuda/lib64/libnvrtc.so.13) for sm_90".
  std::string description() const;

 private:
  struct Candidate {
    std::filesystem::path library;
    std::string identity;  ///< Changes when the file does.
    Release release;
    Output output;
    std::shared_ptr<const Nvrtc> loaded;
  };

  Candidate examine(const std::filesystem::path& library) const;
  const Nvrtc& nvrtc() const;
  Binary load_or_compile(const std::string& key, const Program& program) const;

  DiskCache cache_;
  mutable std::mutex loading_;
  mutable Candidate chosen_;
  mutable std::mutex anticipating_;
  /// By cache key. Last, so that its threads end while the rest is still there.
  mutable std::map<std::string, std::shared_future<Binary>> anticipated_;
};

}  // namespace sonotile::core::jit
