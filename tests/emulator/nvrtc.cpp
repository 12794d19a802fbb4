// NVRTC's interface over the host's C++ compiler. The "cubin" is a shared object, which ferry's
// host driver loads.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <exception>

#include "emulator/host_compiler.hpp"
#include "emulator/runtime.hpp"
#include "gpu/jit/nvrtc_api.hpp"

struct NvrtcProgram {
  sonotile::core::jit::Program program;
  sonotile::core::jit::Binary binary;
};

namespace {

constexpr int success = 0, compilation_error = 6;
constexpr std::array known_architectures{75, 80, 86, 89, 90, 100, 120};

std::filesystem::path runtime_library() {
  Dl_info info{};
  dladdr(reinterpret_cast<void*>(&sonotile::core::emulator::launch), &info);
  return std::filesystem::absolute(info.dli_fname);
}

}  // namespace

int nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 0;
  return success;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = known_architectures.size();
  return success;
}

int nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(known_architectures, architectures);
  return success;
}

const char* nvrtcGetErrorString(int result) {
  return result == success ? "NVRTC_SUCCESS" : "NVRTC_ERROR_COMPILATION";
}

int nvrtcCreateProgram(NvrtcProgram** program, const char* source, const char* name,
                       int header_count, const char* const* headers, const char* const* names) {
  *program = new NvrtcProgram{{name, source}, {}};
  for (int h = 0; h < header_count; ++h)
    (*program)->program.headers.push_back({names[h], headers[h]});
  return success;
}

int nvrtcDestroyProgram(NvrtcProgram** program) {
  delete *program;
  *program = nullptr;
  return success;
}

int nvrtcCompileProgram(NvrtcProgram* program, int option_count, const char* const* options) {
  try {
    program->program.options.assign(options, options + option_count);
    program->binary =
        sonotile::core::emulator::compile_for_host(program->program, runtime_library());
  } catch (const std::exception& error) {
    program->binary = {.image = "", .log = error.what()};
  }
  return program->binary.image.empty() ? compilation_error : success;
}

int nvrtcGetProgramLogSize(NvrtcProgram* program, std::size_t* size) {
  *size = program->binary.log.size() + 1;
  return success;
}

int nvrtcGetProgramLog(NvrtcProgram* program, char* log) {
  *std::ranges::copy(program->binary.log, log).out = '\0';
  return success;
}

int nvrtcGetCUBINSize(NvrtcProgram* program, std::size_t* size) {
  *size = program->binary.image.size();
  return success;
}

int nvrtcGetCUBIN(NvrtcProgram* program, char* cubin) {
  std::ranges::copy(program->binary.image, cubin);
  return success;
}
