#include "gpu/jit/nvrtc.hpp"

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "gpu/jit/nvrtc_api.hpp"

// The library's function of that name, with its declared type.
#define NVRTC_FUNCTION(library, name) (library).require<decltype(name)>(#name)

namespace sonotile::core::jit {
namespace {

void check(const ferry::SharedLibrary& library, int result) {
  if (result != 0)
    throw Error("NVRTC failed with {}", NVRTC_FUNCTION(library, nvrtcGetErrorString)(result));
}

Release query_release(const ferry::SharedLibrary& library) {
  Release release;
  int count = 0;
  check(library, NVRTC_FUNCTION(library, nvrtcVersion)(&release.major, &release.minor));
  check(library, NVRTC_FUNCTION(library, nvrtcGetNumSupportedArchs)(&count));
  release.architectures.resize(count);
  check(library, NVRTC_FUNCTION(library, nvrtcGetSupportedArchs)(release.architectures.data()));
  return release;
}

/// One of a program's products: "ProgramLog", "CUBIN" or "PTX".
std::string fetch(const ferry::SharedLibrary& library, NvrtcProgram* program, const char* product) {
  const std::string getter = formatted("nvrtcGet{}", product);
  std::size_t size = 0;
  check(library,
        library.require<decltype(nvrtcGetCUBINSize)>((getter + "Size").c_str())(program, &size));
  std::string bytes(size, '\0');
  check(library, library.require<decltype(nvrtcGetCUBIN)>(getter.c_str())(program, bytes.data()));
  return bytes;
}

}  // namespace

Nvrtc::Nvrtc(const std::filesystem::path& library)
    : library_({library.string()}, {.resident = true}), release_(query_release(library_)) {
  // NVRTC opens its companion by bare name, which works only if that is on the loader's path or
  // already loaded.
  const auto builtins = library.parent_path() /
                        formatted("libnvrtc-builtins.so.{}.{}", release_.major, release_.minor);
  if (std::filesystem::exists(builtins)) builtins_.emplace(std::vector{builtins.string()});
}

Binary Nvrtc::compile(const Program& program, Output output) const {
  std::vector<const char*> names, texts;
  for (const SourceFile& header : program.headers) {
    names.push_back(header.name.c_str());
    texts.push_back(header.text.c_str());
  }
  NvrtcProgram* handle = nullptr;
  check(library_, NVRTC_FUNCTION(library_, nvrtcCreateProgram)(
                      &handle, program.source.c_str(), program.name.c_str(),
                      static_cast<int>(names.size()), texts.data(), names.data()));
  const std::unique_ptr<NvrtcProgram*, decltype(&nvrtcDestroyProgram)> owner(
      &handle, NVRTC_FUNCTION(library_, nvrtcDestroyProgram));

  const std::string architecture = "--gpu-architecture=" + architecture_name(output);
  std::vector<const char*> options{architecture.c_str()};
  for (const std::string& option : program.options) options.push_back(option.c_str());
  // That leaves out textures and the device's runtime, which take a while to parse.
  if (std::pair(release_.major, release_.minor) >= std::pair(12, 4)) options.push_back("--minimal");
  // NVRTC's own cache on disk would only repeat ours, and it starts the driver.
  if (std::pair(release_.major, release_.minor) >= std::pair(12, 9))
    options.push_back("--no-cache");
  const int result = NVRTC_FUNCTION(library_, nvrtcCompileProgram)(
      handle, static_cast<int>(options.size()), options.data());

  std::string log = fetch(library_, handle, "ProgramLog");
  log.resize(std::char_traits<char>::length(log.c_str()));
  if (result != 0)
    throw Error("cannot compile {} for {}: {}\n{}", program.name, architecture_name(output),
                NVRTC_FUNCTION(library_, nvrtcGetErrorString)(result), log);
  return {.image = fetch(library_, handle, output.ptx ? "PTX" : "CUBIN"), .log = std::move(log)};
}

}  // namespace sonotile::core::jit
