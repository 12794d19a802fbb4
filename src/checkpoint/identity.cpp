#include "checkpoint/identity.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "base/error.hpp"
#include "models/common/bulk.hpp"

namespace sonotile::core {
namespace {

// Checkpoints hold digests of these numbers. They are written out, so that the enumerations are
// free to change.

template <typename Enum, std::size_t Count>
Index place_in(const std::array<Enum, Count>& order, Enum value) {
  const auto found = std::ranges::find(order, value);
  if (found == order.end()) throw std::logic_error("a checkpoint has no number for an enumerator");
  return found - order.begin();
}

constexpr std::array medium_fields{InputField::sound_speed,         InputField::density,
                                   InputField::staggered_density_x, InputField::staggered_density_y,
                                   InputField::staggered_density_z, InputField::nonlinearity,
                                   InputField::absorption};
constexpr Index initial_pressure_number = 7;
constexpr Index first_signal_number = 8;
constexpr std::array elastic_fields{InputField::lambda, InputField::mu,     InputField::mu_xy,
                                    InputField::mu_xz,  InputField::mu_yz,  InputField::chi,
                                    InputField::eta,    InputField::eta_xy, InputField::eta_xz,
                                    InputField::eta_yz};
constexpr Index first_elastic_number = 32;

Index number_of(SourceKind kind) {
  return place_in(std::array{SourceKind::velocity_x, SourceKind::velocity_y, SourceKind::velocity_z,
                             SourceKind::transducer, SourceKind::pressure, SourceKind::stress_xx,
                             SourceKind::stress_yy, SourceKind::stress_zz, SourceKind::stress_xy,
                             SourceKind::stress_xz, SourceKind::stress_yz},
                  kind);
}
Index number_of(SourceMode mode) {
  return place_in(std::array{SourceMode::dirichlet, SourceMode::additive, SourceMode::corrected},
                  mode);
}
Index number_of(Absorption absorption) {
  return place_in(std::array{Absorption::none, Absorption::power_law, Absorption::stokes},
                  absorption);
}
Index number_of(const std::variant<InputField, SourceKind>& array) {
  if (const auto* kind = std::get_if<SourceKind>(&array))
    return first_signal_number + number_of(*kind);
  const InputField field = std::get<InputField>(array);
  if (std::ranges::count(elastic_fields, field) > 0)
    return first_elastic_number + place_in(elastic_fields, field);
  return field == InputField::initial_pressure ? initial_pressure_number
                                               : place_in(medium_fields, field);
}

InputDigests digest_description(const Problem& problem) {
  Digest grid;
  grid.add(problem.dt);
  for (int a = 0; a < problem.grid.dimensions(); ++a) {
    const Axis& axis = problem.grid.axes.at(a);
    grid.add(axis.points, axis.spacing, axis.pml_size, axis.pml_alpha);
    grid.add_list(axis.stretch);
    grid.add_list(axis.staggered_stretch);
    if (axis.radial) grid.add(axis.radial);
  }

  Digest medium;
  medium.add(problem.medium.reference_speed, problem.medium.said_nonlinear,
             number_of(problem.medium.absorption), problem.medium.alpha_power);
  for (const InputField field : medium_fields) {
    medium.add(problem.medium.uniform_value(field).value_or(-1));
  }

  Digest sources;
  for (const Source& source : problem.sources) {
    sources.add(number_of(source.kind), number_of(source.mode), source.steps,
                source.signal_per_point);
    sources.add_list(source.points);
  }

  if (problem.elastic) {
    for (const LayerProfiles& profiles : problem.elasticity.layers) {
      for (const std::vector<float>& profile : profiles.own) grid.add_list(profile);
      for (const std::vector<float>& profile : profiles.others) grid.add_list(profile);
    }
    medium.add(problem.elasticity.viscous);
    for (const InputField field : elastic_fields) {
      const std::optional<float> uniform = problem.medium.uniform_value(field);
      medium.add(uniform.has_value(), uniform.value_or(0));
    }
    sources.add(problem.elasticity.holds_whole_velocity);
  }

  Digest sensors;
  sensors.add_list(problem.sensors.points);
  for (const Cuboid& cuboid : problem.sensors.cuboids) {
    for (const Range& range : cuboid.extent) sensors.add(range.begin, range.end);
  }
  return {grid.value(), medium.value(), sources.value(), sensors.value()};
}

void add_bulk(const Problem& problem, ProblemData& data, int share, int shares,
              InputDigests& digests) {
  read_bulk(problem, data, share, shares, [&](const BulkPiece& piece) {
    const Index number = number_of(piece.array);
    const bool of_medium = number < initial_pressure_number || number >= first_elastic_number;
    // The array's number sets its rows apart from all others'.
    digests.at(of_medium ? medium_part : sources_part) +=
        checksum_of(std::as_bytes(piece.values), piece.row_length * Index{sizeof(float)},
                    (number << 56) + piece.first_row);
  });
}

}  // namespace

InputDigester digester_of(const Problem& problem, ProblemData& data) {
  return {[&] { return digest_description(problem); },
          [&](int share, int shares, InputDigests& digests) {
            add_bulk(problem, data, share, shares, digests);
          }};
}

InputDigests digest_input(const InputDigester& input, const ferry::Communicator& ranks) {
  InputDigests own{};
  ranks.together([&] { input.add_bulk(ranks.rank(), ranks.size(), own); });
  InputDigests digests = input.description();
  for (const InputDigests& share : ranks.all_gather_value(own)) {
    std::ranges::transform(digests, share, digests.begin(), std::plus());
  }
  return digests;
}

void require_same_input(const InputDigester& input, const std::string& file_stamps,
                        const ferry::Communicator& ranks) {
  if (ranks.size() == 1) return;
  InputDigests own = input.description();
  const std::vector<std::string> stamps = ranks.all_gather(file_stamps);
  if (std::ranges::count(stamps, file_stamps) != ranks.size()) {
    // Ranks meet after each share, so that none waits for a slow disk longer than when loading.
    for (int share = 0; share < ranks.size(); ++share) {
      ranks.together([&] { input.add_bulk(share, ranks.size(), own); });
    }
  }
  const std::vector<InputDigests> all = ranks.all_gather_value(own);
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    for (std::size_t part = 0; part < input_parts.size(); ++part) {
      if (all[rank].at(part) == all[0].at(part)) continue;
      throw Error(
          "the copies of the input that ranks 0 and {} read differ in their {}; copy it to every "
          "node again, or give all ranks one shared file",
          rank, describe_input_part(part));
    }
  }
}

}  // namespace sonotile::core
