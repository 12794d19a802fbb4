#pragma once

#include <vector>

#include "api/scene.hpp"
#include "api/signal_feed.hpp"

namespace sonotile::api {

/// One of the caller's sources, or one component of it.
struct Drive {
  Where where;
  SignalFeed feed;
  SourceMode mode;
  /// What the caller has given the signal for.
  core::SourceKind kind;
};

/// Its own kind. In a solid, a tilted element drives the other components too.
[[nodiscard]] std::vector<core::SourceKind> kinds_driven_by(const Scene& scene, const Drive& drive);

/// The drives of one quantity as one source of the solver, scaled as k-Wave's toolbox scales them.
struct PlacedSource {
  core::Source source;
  /// Their columns follow one another in the source's.
  std::vector<Drive> drives;
};

/// The thickness of the layer that an additive source is taken to fill.
[[nodiscard]] double thickness_of(const Grid& grid, core::SourceKind kind, const Where& where);

/// `earlier` lends its weights if it has the same transducers, and may be null.
[[nodiscard]] PlacedSource place_source(const Scene& scene, core::SourceKind kind,
                                        std::vector<Drive> drives, const PlacedSource* earlier,
                                        core::ThreadPool& pool);

}  // namespace sonotile::api
