#pragma once

#include <string>

namespace sonotile::core {

/// Text that is compiled at run time. Others include it under `name`, such as "base/index.hpp".
struct SourceFile {
  std::string name;
  std::string text;
};

}  // namespace sonotile::core
