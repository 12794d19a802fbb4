#include "app/heat_request.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace sonotile::core {

HeatRequest::HeatRequest(const Options& options)
    : input(options.input),
      method{options.heat_outputs, options.jumps},
      domain(problem()),
      substeps(problem().protocol.segments().size(), 1) {
  if (method.outputs.series && problem().sensors.empty())
    throw Error("--T_raw needs sensors, but the input's sensor_mask_index is missing or empty");
}

SlabFootprint HeatRequest::footprint() const {
  return [this](const Decomposition& decomposition, const Preferences& preferences,
                bool by_messages) {
    return heat::footprint_of(problem(), domain, method, decomposition, preferences, by_messages);
  };
}

Footprint HeatRequest::host_need(const ProcessRole& role) const {
  // Fields and series pass through the host in pieces, and each sensor is listed a few times.
  const Index buffers = (Index{48} << 20) + 48 * std::ssize(problem().sensors);
  const Footprint need{buffers, buffers + input.buffer_bytes()};
  if (role.cpu_threads == 0) return need;
  const bool by_messages = role.own_slabs < role.decomposition.slabs;
  return need.plus(
      footprint()(role.decomposition, role.preferences, by_messages).times(role.own_slabs));
}

std::string HeatRequest::describe_size() const {
  return formatted("{} points, {} steps over {:.6g} s", fmt::join(problem().grid.sizes(), " x "),
                   problem().protocol.steps(), problem().protocol.duration());
}

std::string HeatRequest::describe_physics() const {
  constexpr std::array faces{"periodic", "insulating", "conducting"};
  return formatted(
      "heat, {}, {}, {} faces", problem().is_homogeneous() ? "homogeneous" : "heterogeneous",
      problem().is_perfused() ? "perfused" : "not perfused", faces.at(ordinal(problem().boundary)));
}

std::string HeatRequest::spell() const {
  const auto [final, peak, dose, lesion, series] = method.outputs;
  std::vector<std::string_view> flags;
  for (const auto& [given, flag] : {std::pair(final, "--T_final"),
                                    {peak, "--T_max"},
                                    {dose, "--cem43"},
                                    {lesion, "--lesion"},
                                    {series, "--T_raw"},
                                    {method.jumps, "--jumps"}}) {
    if (given) flags.emplace_back(flag);
  }
  return formatted("{}", fmt::join(flags, " "));
}

std::vector<std::string> HeatRequest::field_names() const {
  std::vector<std::string> names;
  for (const heat::Output output : field_outputs(method.outputs))
    names.emplace_back(name_of(output));
  return names;
}

}  // namespace sonotile::core
