#include "core/parallel.hpp"

#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace ferry {

void run_in_parallel(int count, const std::function<void(int)>& work) {
  std::mutex mutex;
  std::exception_ptr first;
  const auto guarded = [&](int index) {
    try {
      work(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!first) first = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int index = 1; index < count; ++index) threads.emplace_back(guarded, index);
    if (count > 0) guarded(0);
  }
  if (first) std::rethrow_exception(first);
}

}  // namespace ferry
