#include "io/xdmf.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "io/output_path.hpp"
#include "io/pending_file.hpp"

namespace sonotile::core {
namespace {

constexpr std::string_view xdmf_start = R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="grid" GridType="Uniform">
      <Topology TopologyType="3DCoRectMesh" Dimensions=)";

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char c : text) {
    if (c == '&') {
      xml += "&amp;";
    } else if (c == '<' || c == '>') {
      xml += c == '<' ? "&lt;" : "&gt;";
    } else {
      xml += c;
    }
  }
  return xml;
}

/// k-Wave puts 0 at point N / 2, and a radius starts there.
double origin_of(const Axis& axis) {
  const Index middle = axis.radial ? 0 : axis.points / 2;
  return static_cast<double>(-middle) * axis.spacing;
}

std::string xdmf_text(const std::string& file, const Grid& grid,
                      const std::vector<std::string>& fields) {
  const auto& [x, y, z] = grid.axes;
  const std::string shape = formatted("{} {} {}", z.points, y.points, x.points);
  std::string text = formatted(R"({}"{}"/>
      <Geometry GeometryType="ORIGIN_DXDYDZ">
        <DataItem Format="XML" Dimensions="3">{:.7g} {:.7g} {:.7g}</DataItem>
        <DataItem Format="XML" Dimensions="3">{} {} {}</DataItem>
      </Geometry>
)",
                               xdmf_start, shape, origin_of(z), origin_of(y), origin_of(x),
                               z.points > 1 ? z.spacing : x.spacing, y.spacing, x.spacing);
  for (const std::string& field : fields) {
    text += formatted(R"(      <Attribute Name="{0}" AttributeType="Scalar" Center="Node">
        <DataItem Format="HDF" NumberType="Float" Precision="4" Dimensions="{1}">./{2}:/{0}</DataItem>
      </Attribute>
)",
                      field, shape, escaped(file));
  }
  return text + "    </Grid>\n  </Domain>\n</Xdmf>\n";
}

bool is_utf8(const std::string& name) {
  try {
    (void)std::filesystem::path(name).u32string();
    return true;
  } catch (const std::filesystem::filesystem_error&) {
    return false;
  }
}

}  // namespace

std::string xdmf_path(const std::string& output) {
  std::filesystem::path path = output;
  return path.extension() == ".xdmf" ? path.concat(".xdmf") : path.replace_extension(".xdmf");
}

void require_name_for_xdmf(const std::string& output) {
  const std::string name = std::filesystem::path(output).filename();
  const auto has = [&](const char* text) { return name.find(text) != std::string::npos; };
  const bool has_controls =
      std::ranges::any_of(name, [](unsigned char byte) { return byte < ' '; });
  // Readers split a reference at a colon. XML can hold neither what is not text nor these two
  // codes.
  if (has(":") || has_controls || !is_utf8(name) || has("\uFFFE") || has("\uFFFF")) {
    throw Error(
        "--xdmf cannot refer to '{}'; give the output a name of printable UTF-8 with no colon",
        name);
  }
}

bool is_xdmf_of(const std::string& path, const std::string& output) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  std::string text(4096, '\0');
  std::ifstream(path).read(text.data(), std::ssize(text));
  const std::string name = std::filesystem::path(output).filename();
  return text.starts_with(xdmf_start) &&
         text.find(formatted(">./{}:/", escaped(name))) != std::string::npos;
}

void write_xdmf(const std::string& output, const Grid& grid, const std::vector<std::string>& fields,
                const std::optional<Permissions>& permissions) {
  const std::string path = xdmf_path(output);
  const std::string failure = formatted("cannot write '{}'", path);
  PendingFile pending(replaceable_target(path), failure, permissions);
  std::ofstream file(pending.path());
  if (!(file << xdmf_text(std::filesystem::path(output).filename(), grid, fields) << std::flush)) {
    throw Error("{}: the disk may be full", failure);
  }
  pending.publish();
}

}  // namespace sonotile::core
