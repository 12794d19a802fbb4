// The entry point of the test programs that run alone or under a launcher.

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "support/support.hpp"

namespace ferry::test {
namespace {

constexpr int skipped = 77;

const Communicator* shared_world = nullptr;  // NOLINT: GoogleTest passes nothing to a fixture

}  // namespace

const Communicator& world() { return *shared_world; }

}  // namespace ferry::test

int main(int argc, char** argv) {
  using namespace ferry;
  testing::InitGoogleTest(&argc, argv);
  if (std::string_view(argv[argc - 1]) == "--gpu") {
    try {
      if (describe_device(Driver::load(), 0).name == "Emulated GPU") {
        throw Error(Failure::unavailable, "the driver is the host's stand-in");
      }
    } catch (const Error& error) {
      const char* required = std::getenv("FERRY_REQUIRE_GPU");
      const bool fatal = required != nullptr && std::string_view(required) == "1";
      std::printf("%s: %s\n", fatal ? "A GPU is required" : "Skipped, as it needs a GPU",
                  error.what());
      return fatal ? 1 : test::skipped;
    }
  }
  const Communicator world = Communicator::world();
  test::shared_world = &world;
  return RUN_ALL_TESTS();
}
