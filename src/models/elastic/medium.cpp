#include "models/elastic/medium.hpp"

#include <algorithm>
#include <deque>

#include "base/error.hpp"
#include "engine/field_loader.hpp"
#include "engine/layout.hpp"
#include "engine/segmentation.hpp"

namespace sonotile::core::elastic {
namespace {

/// The coefficients that lie at one kind of place in a cell, of which there are `places`.
struct Family {
  std::vector<Coefficient> coefficients;
  int places;
};

std::vector<Family> families_of(const Problem& problem) {
  const int dimensions = problem.grid.dimensions();
  return {{{Coefficient::lambda, Coefficient::mu, Coefficient::chi, Coefficient::eta}, 1},
          {{Coefficient::density}, dimensions},
          {{Coefficient::edge_mu, Coefficient::edge_eta}, dimensions == 3 ? 3 : 1}};
}

InputField input_for(Coefficient coefficient, int place) {
  constexpr std::array first{InputField::lambda,
                             InputField::mu,
                             InputField::chi,
                             InputField::eta,
                             InputField::staggered_density_x,
                             InputField::mu_xy,
                             InputField::eta_xy};
  return static_cast<InputField>(ordinal(first.at(ordinal(coefficient))) + place);
}

/// One kernel serves all places, so a coefficient is uniform only if it is at each of them.
bool varies(const Problem& problem, const Family& family, Coefficient coefficient) {
  for (int place = 0; place < family.places; ++place) {
    if (!problem.medium.uniform_value(input_for(coefficient, place))) return true;
  }
  return false;
}

class MapLoader {
 public:
  MapLoader(const Problem& problem, ProblemData& data, Backend& backend, Range rows)
      : problem_(problem), data_(data), backend_(backend), fields_(problem.grid, backend, rows) {}

  SlabMedium load() {
    for (const Family& family : families_of(problem_)) load(family);
    // A table changes with each map that is added to its segmentation.
    for (std::size_t number = 0; number < segmentations_.size(); ++number) {
      const unsigned char* segments = nullptr;
      for (const Input& input : segmented_) {
        if (input.segmentation != number) continue;
        if (segments == nullptr) segments = segmentations_[number].keep_labels();
        map_of(input) = {{backend_.copy_of(segmentations_[number].table(input.table))}, segments};
      }
      if (segments != nullptr) medium_.bytes += fields_.points();
    }
    return medium_;
  }

 private:
  struct Input {
    Coefficient coefficient;
    int place;
    Temporary<float> values;
    std::size_t segmentation = 0;
    int table = 0;
  };

  SegmentedMap& map_of(const Input& input) {
    return medium_.maps.at(ordinal(input.coefficient)).at(input.place);
  }

  void load(const Family& family) {
    std::vector<Input> inputs;
    bool segmented = true;
    for (int place = 0; place < family.places; ++place) {
      const std::size_t first = inputs.size();
      for (const Coefficient coefficient : family.coefficients) {
        const FieldSource source = source_of(problem_, data_, input_for(coefficient, place));
        if (!varies(problem_, family, coefficient)) {
          map_of({coefficient, place}).uniform = source.uniform.value_or(0);
          continue;
        }
        inputs.push_back({coefficient, place, backend_.temporary<float>(fields_.points())});
        fields_.load(source, inputs.back().values.get());
      }
      segmented = segmented && segment(std::span(inputs).subspan(first));
    }
    for (Input& input : inputs) {
      medium_.kinds.at(ordinal(input.coefficient)) =
          segmented ? MapKind::segmented : MapKind::field;
      if (segmented) {
        input.values.reset();
        segmented_.push_back(std::move(input));
      } else {
        map_of(input).values = input.values.release();
        medium_.bytes += Index{sizeof(float)} * fields_.points();
      }
    }
  }

  /// The maps of one place join the latest segmentation if it has room for them, or else a new one.
  bool segment(std::span<Input> inputs) {
    const auto join = [&](Input& input) {
      const std::optional<int> table = segmentations_.back().add(input.values.get());
      input.segmentation = segmentations_.size() - 1;
      input.table = table.value_or(0);
      return table.has_value();
    };
    if (!segmentations_.empty() && std::ranges::all_of(inputs, join)) return true;
    segmentations_.emplace_back(backend_, fields_.points());
    if (std::ranges::all_of(inputs, join)) return true;
    segmentations_.pop_back();
    return false;
  }

  const Problem& problem_;
  ProblemData& data_;
  Backend& backend_;
  FieldLoader fields_;
  std::deque<Segmentation> segmentations_;
  std::vector<Input> segmented_;
  SlabMedium medium_;
};

}  // namespace

int most_map_bytes(const Problem& problem) {
  int bytes = 0;
  for (const Family& family : families_of(problem)) {
    for (const Coefficient coefficient : family.coefficients) {
      if (varies(problem, family, coefficient)) bytes += family.places * int{sizeof(float)};
    }
  }
  return bytes;
}

LoadedMedium::LoadedMedium(const Problem& problem, ProblemData& data, Team team, ThreadPool& pool)
    : partition_(problem.grid, std::move(team)) {
  if (partition_.decomposition.local()) {
    throw Error("an elastic medium needs exact slabs; drop {}", setting("decomposition", "local"));
  }
  partition_.team.ranks.together([&] {
    for (std::size_t local = 0; local < partition_.planes.size(); ++local) {
      Share& share = shares_.emplace_back(Share{partition_.team.slabs[local](pool)});
      const Range rows = rows_of(problem.grid, partition_.planes[local]);
      share.medium = MapLoader(problem, data, *share.backend, rows).load();
      // Shots run on other streams.
      share.backend->finish();
    }
  });
}

}  // namespace sonotile::core::elastic
