#include "io/xdmf.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "io/output_path.hpp"
#include "io/pending_file.hpp"
#include "model/error.hpp"

namespace sonotile {
namespace {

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

std::string xdmf_text(const std::string& file, const Grid& grid, const Recording& recording) {
  const auto& [x, y, z] = grid.axes;
  const std::string shape = formatted("{} {} {}", z.points, y.points, x.points);
  std::string text = formatted(R"(<?xml version="1.0" encoding="UTF-8"?>
<Xdmf Version="2.0">
  <Domain>
    <Grid Name="grid" GridType="Uniform">
      <Topology TopologyType="3DCoRectMesh" Dimensions="{}"/>
      <Geometry GeometryType="ORIGIN_DXDYDZ">
        <DataItem Format="XML" Dimensions="3">{:.7g} {:.7g} {:.7g}</DataItem>
        <DataItem Format="XML" Dimensions="3">{} {} {}</DataItem>
      </Geometry>
)",
                               shape, origin_of(z), origin_of(y), origin_of(x),
                               z.points > 1 ? z.spacing : x.spacing, y.spacing, x.spacing);
  for (const Result result : field_results(grid, recording)) {
    text += formatted(R"(      <Attribute Name="{0}" AttributeType="Scalar" Center="Node">
        <DataItem Format="HDF" NumberType="Float" Precision="4" Dimensions="{1}">./{2}:/{0}</DataItem>
      </Attribute>
)",
                      name_of(result), shape, escaped(file));
  }
  return text + "    </Grid>\n  </Domain>\n</Xdmf>\n";
}

}  // namespace

std::string xdmf_path(const std::string& output) {
  std::filesystem::path path = output;
  // Readers split a reference at a colon, and XML cannot hold what is not text.
  if (const std::string name = path.filename();
      name.find(':') != std::string::npos || printable(name) != name) {
    throw Error(
        "--xdmf cannot refer to '{}'; give the output a name of printable UTF-8 with no colon",
        name);
  }
  return path.extension() == ".xdmf" ? path.concat(".xdmf") : path.replace_extension(".xdmf");
}

void write_xdmf(const std::string& output, const Grid& grid, const Recording& recording) {
  const std::string path = xdmf_path(output);
  const std::string failure = formatted("cannot write '{}'", path);
  PendingFile pending(replaceable_target(path), failure);
  std::ofstream file(pending.path());
  if (!(file << xdmf_text(std::filesystem::path(output).filename(), grid, recording)
             << std::flush)) {
    throw Error("{}: the disk may be full", failure);
  }
  pending.publish();
}

}  // namespace sonotile
