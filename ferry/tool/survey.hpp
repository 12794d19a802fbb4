#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ferry/error.hpp"
#include "ferry/inventory.hpp"

namespace ferry::tool {

/// The GPUs that this process sees, or why it sees none.
struct Survey {
  Survey() {
    try {
      devices = inventory(driver.emplace(Driver::load()));
    } catch (const Error& error) {
      obstacle = error.what();
    }
  }

  std::optional<Driver> driver;
  std::vector<DeviceInfo> devices;
  std::string obstacle;
};

}  // namespace ferry::tool
