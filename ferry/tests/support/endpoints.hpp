#pragma once

#include <cstdlib>
#include <optional>
#include <vector>

#include "ferry/fabric.hpp"
#include "ferry/launcher.hpp"
#include "support/site.hpp"

namespace ferry::test {

using Endpoints = std::vector<std::optional<Context>>;

enum class Where { host, primary, isolated, mixed };

/// Endpoints dealt round the GPUs.
inline Endpoints endpoints(const Communicator& ranks, int count, Where where) {
  Endpoints result(count);
  for (int i = 0; i < count; ++i) {
    if (where == Where::host || (where == Where::mixed && i % 2 == 1)) continue;
    const Driver driver = Driver::load();
    result[i].emplace(driver, (ranks.local_rank() * count + i) % driver.device_count(),
                      where == Where::isolated ? ContextKind::isolated : ContextKind::primary);
  }
  return result;
}

inline std::vector<Site> sites_of(const Endpoints& contexts) {
  return {contexts.begin(), contexts.end()};
}

/// The transport that FERRY_TEST_TRANSPORT names, which the test's environment makes available.
class Demanded : public testing::Test {
 protected:
  void SetUp() override {
    const char* name = std::getenv("FERRY_TEST_TRANSPORT");
    if (name == nullptr) GTEST_SKIP() << "FERRY_TEST_TRANSPORT is not set";
    transport = parse_transport(name);
    contexts = endpoints(world(), world().size() == 1 ? 2 : 1, Where::primary);
  }

  Transport transport = Transport::automatic;
  Endpoints contexts;
};

/// Sets a variable for as long as it lives.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name), before_(process_environment()(name)) {
    setenv(name, value, 1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Calls a function of the driver that ferry does not wrap, as a caller's own code would.
template <typename... Arguments>
void call_driver(const Context& context, const char* name, Arguments... arguments) {
  context.make_current();
  EXPECT_EQ(reinterpret_cast<int (*)(Arguments...)>(context.driver().find(name))(arguments...), 0)
      << name;
}

/// A driver of which one entry point is replaced, on the last rank.
inline Endpoints with_fault(const char* broken, void* replacement) {
  const Driver driver([=, system = Driver::system_resolver()](const char* symbol) {
    const bool here = world().rank() == world().size() - 1 && std::string_view(symbol) == broken;
    return here ? replacement : system(symbol);
  });
  return {Context(driver, 0)};
}

}  // namespace ferry::test
