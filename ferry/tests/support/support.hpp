#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ferry/communicator.hpp"
#include "ferry/context.hpp"
#include "ferry/error.hpp"
#include "ferry/kernel.hpp"

namespace ferry::test {

using Bytes = std::vector<std::uint8_t>;

/// All the processes that run this test program.
const Communicator& world();

/// Bytes with no short period, different for each seed.
Bytes pattern(std::size_t size, std::uint64_t seed);

/// Succeeds if `action` throws an `Error` of that kind whose message contains `words`.
testing::AssertionResult fails(Failure failure, const std::string& words,
                               const std::function<void()>& action);

/// The kernel `ramp(values, first, count)`, from the module that FERRY_TEST_MODULE names.
Kernel load_ramp(const Context& context);

/// Has a context on whichever driver the process finds: the host driver or NVIDIA's.
class DeviceTest : public testing::Test {
 protected:
  void SetUp() override;
  [[nodiscard]] const Context& context() const { return *context_; }

 private:
  std::optional<Context> context_;
};

}  // namespace ferry::test
