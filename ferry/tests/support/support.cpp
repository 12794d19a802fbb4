#include "support/support.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace ferry::test {

Bytes pattern(std::size_t size, std::uint64_t seed) {
  Bytes bytes(size);
  std::uint64_t state = seed * 0x9e3779b97f4a7c15 + 1;
  for (std::uint8_t& byte : bytes) {
    state = state * 6364136223846793005 + 1442695040888963407;
    byte = state >> 56;
  }
  return bytes;
}

testing::AssertionResult fails(Failure failure, const std::string& words,
                               const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.failure() == failure && std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure()
           << "failure " << static_cast<int>(error.failure()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

Kernel load_ramp(const Context& context) {
  const char* path = std::getenv("FERRY_TEST_MODULE");
  if (path == nullptr) throw Error(Failure::unavailable, "FERRY_TEST_MODULE is not set");
  std::ostringstream image;
  image << std::ifstream(path).rdbuf();
  return Module(context, image.str().c_str()).kernel("ramp");
}

void DeviceTest::SetUp() { context_.emplace(Driver::load(), 0); }

}  // namespace ferry::test
