#include "gpu/jit/locations.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <functional>
#include <sstream>
#include <string_view>

namespace sonotile::core::jit {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

constexpr std::array nvrtc_wheels{"nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"};

std::string variable(const Surroundings& surroundings, const std::string& name) {
  const auto found = surroundings.variables.find(name);
  return found == surroundings.variables.end() ? "" : found->second;
}

Paths split_path_list(const std::string& list) {
  Paths paths;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ':');)
    if (!item.empty()) paths.emplace_back(item);
  return paths;
}

/// What `folder` holds under names that begin with `prefix`, the highest version first.
Paths children(const fs::path& folder, std::string_view prefix) {
  Paths paths;
  std::error_code error;
  for (fs::directory_iterator child(folder, error), end; child != end; child.increment(error))
    if (child->path().filename().string().starts_with(prefix)) paths.push_back(child->path());
  std::ranges::sort(paths, std::greater{});
  return paths;
}

/// The library folders of a toolkit, a conda environment or a Python installation.
void add_prefix(Paths& folders, const fs::path& prefix) {
  if (prefix.empty()) return;
  folders.insert(folders.end(), {prefix / "lib64", prefix / "lib"});
  for (const fs::path& python : children(prefix / "lib", "python3"))
    for (const char* packages : {"site-packages", "dist-packages"})
      for (const char* wheel : nvrtc_wheels) folders.push_back(python / packages / wheel);
}

/// The loader could search these itself, but only by loading what it finds.
void add_loader_configuration(Paths& folders, const fs::path& root) {
  Paths files = children(root / "etc/ld.so.conf.d", "");
  std::ranges::reverse(files);
  files.push_back(root / "etc/ld.so.conf");
  for (const fs::path& file : files) {
    std::ifstream stream(file);
    for (std::string line; std::getline(stream, line);)
      if (line.starts_with('/')) folders.push_back(root / fs::path(line).relative_path());
  }
}

/// The program or, if the solver is used as one, the shared library.
fs::path file_of_this_code() {
  Dl_info info{};
  link_map* file = nullptr;
  dladdr1(reinterpret_cast<void*>(&file_of_this_code), &info, reinterpret_cast<void**>(&file),
          RTLD_DL_LINKMAP);
  const bool is_library = file != nullptr && *file->l_name != '\0';
  std::error_code error;
  return is_library ? fs::canonical(file->l_name, error)
                    : fs::read_symlink("/proc/self/exe", error);
}

}  // namespace

Surroundings Surroundings::of_this_process() {
  Surroundings surroundings;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos)
      surroundings.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  surroundings.binary_folder = file_of_this_code().parent_path();
  return surroundings;
}

Paths nvrtc_folders(const Surroundings& surroundings) {
  Paths folders = split_path_list(variable(surroundings, "LD_LIBRARY_PATH"));
  if (const fs::path& beside = surroundings.binary_folder; !beside.empty()) {
    folders.insert(folders.end(), {beside, beside / "lib"});
    add_prefix(folders, beside.parent_path());
    // In a wheel, the code lies two folders below those of NVIDIA's wheels.
    if (beside.parent_path().filename() == "sonotile") {
      for (const char* wheel : nvrtc_wheels)
        folders.push_back(beside.parent_path().parent_path() / wheel);
    }
  }
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"})
    add_prefix(folders, variable(surroundings, name));

  const fs::path& root = surroundings.root;
  add_loader_configuration(folders, root);
  add_prefix(folders, root / "usr/local/cuda");
  for (const fs::path& toolkit : children(root / "usr/local", "cuda-"))
    add_prefix(folders, toolkit);
  for (const char* prefix : {"opt/cuda", "opt/conda", "usr/local", "usr"})
    add_prefix(folders, root / prefix);

  for (const fs::path& commands : split_path_list(variable(surroundings, "PATH")))
    if (commands.is_absolute() && commands.filename() == "bin")
      add_prefix(folders, commands.parent_path());
  if (const fs::path home = variable(surroundings, "HOME"); home.is_absolute())
    add_prefix(folders, home / ".local");
  return folders;
}

Paths find_nvrtc(const Paths& folders) {
  Paths libraries;
  for (const fs::path& folder : folders) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
      std::error_code error;
      const fs::path library = fs::canonical(folder / name, error);
      if (!error && std::ranges::count(libraries, library) == 0) libraries.push_back(library);
    }
  }
  return libraries;
}

fs::path default_cache_folder(const Surroundings& surroundings) {
  // The XDG specification says to ignore a relative path.
  if (const fs::path cache = variable(surroundings, "XDG_CACHE_HOME"); cache.is_absolute())
    return cache / "sonotile/kernels";
  if (const fs::path home = variable(surroundings, "HOME"); home.is_absolute())
    return home / ".cache/sonotile/kernels";
  return {};
}

}  // namespace sonotile::core::jit
