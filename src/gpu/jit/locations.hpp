#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace sonotile::core::jit {

/// What a process knows about where things are installed.
struct Surroundings {
  std::map<std::string, std::string> variables{};
  std::filesystem::path binary_folder{};
  std::filesystem::path root = "/";  ///< Holds the system's etc, opt and usr.

  static Surroundings of_this_process();
};

/// The folders that may hold NVRTC, best first: LD_LIBRARY_PATH, beside the binary, toolkits and
/// Python environments that variables name, then the system's.
std::vector<std::filesystem::path> nvrtc_folders(const Surroundings& surroundings);

/// The NVRTC 13 and 12 libraries in `folders`, in order, with links resolved and no repeats.
std::vector<std::filesystem::path> find_nvrtc(const std::vector<std::filesystem::path>& folders);

/// sonotile/kernels under XDG_CACHE_HOME or ~/.cache; empty if there is neither.
std::filesystem::path default_cache_folder(const Surroundings& surroundings);

}  // namespace sonotile::core::jit
