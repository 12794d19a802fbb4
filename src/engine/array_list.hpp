#pragma once

#include <vector>

#include "engine/backend.hpp"

namespace sonotile::core {

/// How many values each shape of array has in one slab.
struct SlabExtent {
  Index points = 0;
  /// In a work field.
  Index bins = 0;
  /// The points in each axis's layers.
  Index layers[3] = {};
  Index sensors = 0;
  /// The lines along y and along z that the slab transforms. In 2D, those along y are its pencils.
  Index lines[3] = {};
};

/// A model lists the arrays of a shot once, in a function that takes one of these. That function
/// then serves to count their bytes, to allocate them, and to reset them between shots.
///
/// Each value consists of 32-bit words, which start a shot with the bits of `start`.
class ArrayList {
 public:
  /// Without a back end it only counts, and every pointer is null.
  explicit ArrayList(SlabExtent extent = {}, Backend* backend = nullptr)
      : extent_(extent), backend_(backend) {}

  void work_field(Bin*& array) { add(array, extent_.bins); }
  void field(float*& array, float start = 0) { add(array, extent_.points, 1, start); }
  /// So many fields, one after another.
  void fields(float*& array, Index count) { add(array, extent_.points, count); }
  /// A field that keeps its values from one shot to the next.
  void lasting_field(float*& array) { allocate(array, extent_.points, 1); }
  void layers(float*& array, int axis) { add(array, extent_.layers[axis]); }
  /// So many values for each line along y or z. See place_along_lines.
  void along_lines(Bin*& array, int axis, Index length) {
    add(array, round_up<Index>(extent_.lines[axis], line_group), length);
  }
  void lasting_along_lines(Bin*& array, int axis, Index length) {
    allocate(array, round_up<Index>(extent_.lines[axis], line_group), length);
  }

  template <typename T>
  void per_sensor(T*& array, float start = 0) {
    add(array, extent_.sensors, 1, start);
  }

  template <typename T>
  void add(T*& array, Index count, Index copies = 1, float start = 0) {
    static_assert(sizeof(T) % sizeof(float) == 0);
    allocate(array, count, copies);
    if (array == nullptr) return;
    const Words& words = arrays_.emplace_back(
        Words{reinterpret_cast<float*>(array),
              count * copies * Index{sizeof(T)} / Index{sizeof(float)}, start});
    if (start != 0) backend_->fill(words.first, words.count, start);
  }

  [[nodiscard]] const SlabExtent& extent() const { return extent_; }
  /// A double, since a file may claim a grid whose bytes overflow.
  [[nodiscard]] double bytes() const { return bytes_; }

  /// Gives every array its starting value again, padding included.
  void reset() const {
    for (const Words& words : arrays_) backend_->fill(words.first, words.count, words.start);
  }

 private:
  struct Words {
    float* first;
    Index count;
    float start;
  };

  template <typename T>
  void allocate(T*& array, Index count, Index copies) {
    bytes_ += sizeof(T) * static_cast<double>(count) * static_cast<double>(copies);
    array = backend_ != nullptr ? backend_->allocate<T>(count * copies) : nullptr;
  }

  SlabExtent extent_;
  Backend* backend_;
  std::vector<Words> arrays_;
  double bytes_ = 0;
};

}  // namespace sonotile::core
