#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "core/text.hpp"
#include "ferry/communicator.hpp"
#include "ferry/ferry.h"
#include "ferry/pipeline.hpp"

struct ferry_comm {
  ferry::Communicator ranks;
};

struct ferry_context {
  std::optional<ferry::Context> device;  ///< None for the host.
  std::mutex mutex;
  std::map<void*, std::shared_ptr<void>> memory;
};

struct ferry_stream {
  [[nodiscard]] const ferry::Stream* get() const { return device ? &*device : nullptr; }

  std::optional<ferry::Stream> device;  ///< None for the host.
  std::optional<ferry::Pipeline> pipeline;
};

namespace ferry::c {

/// The body of a C function: no exception leaves it.
ferry_status guarded(const std::function<void()>& body) noexcept;

template <typename T>
T& need(T* pointer, const char* what) {
  if (pointer == nullptr) fail(Failure::invalid_argument, what, " is null");
  return *pointer;
}

template <typename T>
std::span<T> array(T* first, int count, const char* what) {
  if (count < 0) fail(Failure::invalid_argument, what, " has a negative count");
  return count == 0 ? std::span<T>() : std::span<T>(&need(first, what), count);
}

/// Sets `*result` to what `make` returns, or to null if it throws.
template <typename Handle, typename Make>
ferry_status create(Handle** result, const Make& make) noexcept {
  return guarded([&] {
    need(result, "the place for the result") = nullptr;
    *result = make();
  });
}

}  // namespace ferry::c
