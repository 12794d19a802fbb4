#pragma once

#include <string>

#include "cuda/abi.hpp"
#include "ferry/context.hpp"

namespace ferry::cuda {

struct Api;

[[noreturn]] void throw_missing(const char* symbol);
[[noreturn]] void throw_result(const Api& api, const char* symbol, Result result);

template <typename Signature>
class Entry;

/// One function of the driver.
template <typename... Parameters>
class Entry<Result(Parameters...)> {
 public:
  Entry(const Api& api, const Driver::Resolver& resolver, const char* symbol)
      : api_(&api),
        symbol_(symbol),
        function_(reinterpret_cast<Result (*)(Parameters...)>(resolver(symbol))) {}

  /// Throws unless the call succeeds.
  void operator()(Parameters... arguments) const {
    if (function_ == nullptr) throw_missing(symbol_);
    check(function_(arguments...));
  }

  /// For destructors, and for calls in which some error is an answer.
  Result attempt(Parameters... arguments) const noexcept {
    return function_ != nullptr ? function_(arguments...) : not_supported;
  }

  void check(Result result) const {
    if (result != success) throw_result(*api_, symbol_, result);
  }

 private:
  const Api* api_;
  const char* symbol_;
  Result (*function_)(Parameters...);
};

struct Api {
  explicit Api(Driver::Resolver symbols);
  Api(const Api&) = delete;
  Api& operator=(const Api&) = delete;

  /// "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
  [[nodiscard]] std::string describe(Result result) const;

  Driver::Resolver resolver;
#define FERRY_DECLARE_ENTRY(name, symbol, ...) \
  Entry<Result(__VA_ARGS__)> name{*this, resolver, #symbol};
  FERRY_CUDA_ENTRY_POINTS(FERRY_DECLARE_ENTRY)
#undef FERRY_DECLARE_ENTRY
};

/// Within a ContextScope, the context that is known to be current. Null elsewhere.
inline thread_local void* known_context = nullptr;

/// The driver's functions with a context current: `Current(context)->copy(...)`.
class Current {
 public:
  explicit Current(const Context& context) noexcept
      : Current(context, known_context != context.native()) {}
  /// For calls into a library that may change the current context.
  static Current for_library(const Context& context) noexcept { return {context, true}; }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    Handle popped = nullptr;
    if (pushed_) api_->context_pop.attempt(&popped);
    known_context = outer_;
  }

  const Api* operator->() const { return api_; }
  const Api& operator*() const { return *api_; }

 private:
  Current(const Context& context, bool pushes) noexcept
      : api_(&context.driver().api()),
        outer_(known_context),
        pushed_(pushes && api_->context_push.attempt(context.native()) == success) {
    if (pushed_) known_context = nullptr;
  }

  const Api* api_;
  void* outer_;
  bool pushed_;
};

}  // namespace ferry::cuda
