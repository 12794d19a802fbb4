#pragma once

#include <functional>

namespace ferry {

/// Runs `work(0)` here and `work(1)` to `work(count - 1)` on threads of their own. Waits for all
/// of them, then rethrows the first exception.
void run_in_parallel(int count, const std::function<void(int index)>& work);

}  // namespace ferry
