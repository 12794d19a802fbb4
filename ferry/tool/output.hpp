#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace ferry::tool {

using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

/// Aligned columns. The first row is the heading.
void print_table(const std::vector<Row>& rows);
void print_json(const Json& document);

}  // namespace ferry::tool
