#pragma once

#include <ferry/shared_library.hpp>

#include <filesystem>
#include <optional>

#include "gpu/jit/program.hpp"
#include "gpu/jit/suitability.hpp"

namespace sonotile::core::jit {

/// One NVRTC library, loaded.
class Nvrtc {
 public:
  explicit Nvrtc(const std::filesystem::path& library);

  const Release& release() const { return release_; }

  /// Thread-safe. Throws an Error with the log if the program does not compile.
  Binary compile(const Program& program, Output output) const;

 private:
  ferry::SharedLibrary library_;
  Release release_;
  std::optional<ferry::SharedLibrary> builtins_;
};

}  // namespace sonotile::core::jit
