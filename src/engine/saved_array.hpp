#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/shape.hpp"
#include "engine/slab_view.hpp"

// The state between two steps, as arrays that depend on neither the back end nor the split, and
// where a slab keeps its share of each.

namespace sonotile::core {

class Backend;
class Slab;

struct StoredArray {
  std::string name;
  Shape shape;
  /// Else float32.
  bool float64 = false;

  /// A record is a run along the last dimension.
  [[nodiscard]] Index records() const { return element_count(shape) / shape.back(); }
  [[nodiscard]] Index record_bytes() const { return shape.back() * (float64 ? 8 : 4); }
};

/// Consecutive records of an array in a back end's memory.
struct Holding {
  void* memory = nullptr;
  Range records;
  /// Unless memory is laid out as the file is: the floats that a record takes there, and the place
  /// among them of each float of the file's record.
  Index stride = 0;
  std::vector<int> places;
  /// For a real field that is not in the plain order. `memory` is then free room, through which
  /// the field passes.
  float* field = nullptr;
  RowOrder order{};
  /// If given, it makes the file's records, and there is no `memory`. Restoring only checks them.
  std::function<void(Range records, std::span<std::byte> bytes)> make{};
};

struct SavedArray {
  StoredArray stored;
  std::function<std::vector<Holding>(const Slab&)> holdings;
  /// Whether it is a whole field that lies in `Holding::memory` as it does in the file, for a slab
  /// that has one holding of it.
  bool direct = false;
};

using RecordReader = std::function<void(Range records, void* to)>;

/// Copy `records` of the holding, which `bytes` has in the file's layout.
void download(Backend& backend, const Holding& holding, Range records, std::span<std::byte> bytes);
void upload(Backend& backend, const Holding& holding, Range records,
            std::span<const std::byte> bytes);

}  // namespace sonotile::core
