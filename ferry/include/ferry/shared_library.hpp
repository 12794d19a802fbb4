#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ferry {

struct LibraryOptions {
  bool global = false;    ///< Libraries loaded later may use its symbols.
  bool resident = false;  ///< Never unmapped: for libraries that start threads or exit handlers.
};

/// A library loaded at run time.
class SharedLibrary {
 public:
  /// Loads the first candidate that opens: a bare name goes through the system's search, and a
  /// name with a slash is a path. Throws `Failure::unavailable` with the loader's reason.
  explicit SharedLibrary(const std::vector<std::string>& candidates, LibraryOptions options = {});

  /// The candidate that opened.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Null if the library has no such symbol.
  [[nodiscard]] void* find(const char* symbol) const;

  /// Throws `Failure::unavailable` if the library has no such symbol.
  template <typename Function>
  [[nodiscard]] Function* require(const char* symbol) const {
    return reinterpret_cast<Function*>(require_address(symbol));
  }

 private:
  struct Close {
    void operator()(void* handle) const;
  };

  [[nodiscard]] void* require_address(const char* symbol) const;

  std::unique_ptr<void, Close> handle_;
  std::string name_;
};

}  // namespace ferry
