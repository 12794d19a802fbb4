#pragma once

#include "cpu/kernels/line_fft.hpp"

namespace sonotile::core::cpu::SONOTILE_ISA {

/// The transforms along y of one plane.
class Columns {
 public:
  Columns(const Context& context, int first_row, Bins* scratch, Prefetcher& ahead)
      : context_(context),
        first_bin_(context.traits->bins_before(first_row)),
        length_(context.y.length),
        blocks_(context.traits->pitch / lanes),
        transform_(context.y, scratch, ahead) {}

  void inverse(const ColumnJob& job) const {
    const Bin* table = context_.slab->factors[1][job.factor];
    for (Index block = 0; block < blocks_; ++block) {
      const Strided lines = column(job.field, block);
      if (job.branch != no_field) {
        for (int k = 0; k < length_; ++k) transform_.bin(k) = lines.get(k) * table[k];
        transform_.inverse_to(column(job.branch, block));
      }
      transform_.inverse(lines);
    }
  }

  void forward(const ColumnJob& job) const {
    const Bin* table = context_.slab->factors[1][job.factor];
    for (Index block = 0; block < blocks_; ++block) {
      const Strided lines = column(job.field, block);
      if (const float* taper = context_.slab->column_taper) {
        for (int y = 0; y < length_; ++y) lines[y] = scaled(lines.get(y), taper[y]);
      }
      if (table == nullptr) {
        transform_.forward(lines);
      } else {
        transform_.forward_from(lines);
        for (int k = 0; k < length_; ++k) lines[k] = transform_.bin(k) * table[k];
      }
    }
  }

 private:
  [[nodiscard]] Strided column(int field, Index block) const {
    return Strided(reinterpret_cast<Bins*>(context_.slab->work[field] + first_bin_) + block,
                   blocks_);
  }

  const Context& context_;
  Index first_bin_;
  int length_;
  Index blocks_;
  LineTransform transform_;
};

}  // namespace sonotile::core::cpu::SONOTILE_ISA
