#include "models/acoustic/saved_pressure.hpp"

#include <cstring>

#include "base/fft/exact_transform.hpp"
#include "models/acoustic/kernels/jobs.hpp"

namespace sonotile::core::acoustic {
namespace {

using PlaneBins = std::vector<std::complex<float>>;

Index bins_of(const core::Slab& slab) { return slab.traits().points[0] / 2 + 1; }

/// Rows of the pressure's work field, from one of the slab's own on.
Holding in_work_field(const core::Slab& slab, Index first_row, Range records) {
  const int group = slab.backend().preferences().bin_group;
  std::vector<int> places;
  for (int bin = 0; bin < bins_of(slab); ++bin) {
    const int real = bin / group * 2 * group + bin % group;
    places.insert(places.end(), {real, real + group});
  }
  return {slab.view().work[pressure_spectrum] + slab.traits().bins_before(first_row), records,
          2 * Index{slab.traits().pitch}, places};
}

/// Replaces each column by what `change` makes of it, which has `length` points.
template <typename Change>
PlaneBins with_columns(const PlaneBins& plane, Index bins, Index length, const Change& change) {
  PlaneBins changed(length * bins);
  std::vector<fft::Exact> column(plane.size() / bins);
  for (Index bin = 0; bin < bins; ++bin) {
    for (Index y = 0; y < std::ssize(column); ++y) column[y] = plane[y * bins + bin];
    const std::vector<fft::Exact> result = change(column);
    for (Index y = 0; y < length; ++y) changed[y * bins + bin] = result[y];
  }
  return changed;
}

/// A block's own rows of one of its planes. Its taper has scaled them for the grid's `ny`.
PlaneBins row_spectra_of(const core::Slab& slab, Index plane, Index ny) {
  const SlabShape& shape = slab.traits();
  const Range all{0, shape.column_length()};
  PlaneBins spectrum(all.size() * bins_of(slab));
  download(slab.backend(), in_work_field(slab, plane * shape.points[1], all), all,
           std::as_writable_bytes(std::span(spectrum)));
  const fft::ExactTransform transform(all.size());
  PlaneBins rows = with_columns(spectrum, bins_of(slab), shape.points[1],
                                [&](const auto& column) { return transform.inverse(column); });
  for (std::complex<float>& bin : rows) bin /= static_cast<float>(ny);
  return rows;
}

std::vector<Holding> holdings_of(const Grid& grid, const core::Slab& slab, PressureForm form) {
  const RowRuns rows = slab.runs();
  std::vector<Holding> holdings;
  if (takes_as_saved(slab, form)) {
    const Index run = slab.evenly_spaced_rows();
    for (Index row = 0; row < rows.size(); row += run)
      holdings.push_back(
          in_work_field(slab, row, {rows.first.begin + row, rows.first.begin + row + run}));
    return holdings;
  }
  // Only blocks save these. In a restore they share out the records that are checked.
  holdings.reserve(rows.count);
  for (Index plane = 0; plane < rows.count; ++plane) {
    const auto make = [&grid, &slab, plane, first = rows.run(plane).begin](
                          Range records, std::span<std::byte> bytes) {
      const PlaneBins own = row_spectra_of(slab, plane, grid.axes[1].points);
      std::memcpy(bytes.data(), &own[(records.begin - first) * bins_of(slab)], bytes.size());
    };
    holdings.push_back({.records = rows.run(plane), .make = make});
  }
  return holdings;
}

}  // namespace

PressureForm pressure_form_of(const core::Slab& slab) {
  return slab.block().overlap > 0 ? PressureForm::row_spectra : PressureForm::plane_spectra;
}

SavedArray saved_pressure(const Grid& grid, PressureForm form) {
  return {{form == PressureForm::plane_spectra ? "p_spectrum" : "p_row_spectra",
           {grid.axes[2].points, grid.axes[1].points, 2 * (grid.axes[0].points / 2 + 1)}},
          [&grid, form](const core::Slab& slab) { return holdings_of(grid, slab, form); }};
}

bool takes_as_saved(const core::Slab& slab, PressureForm form) {
  return form == PressureForm::plane_spectra && pressure_form_of(slab) == form;
}

void convert_pressure(const Grid& grid, const core::Slab& slab, PressureForm form,
                      const RecordReader& read) {
  const Index ny = grid.axes[1].points;
  const Block& block = slab.block();
  const Range all{0, slab.traits().column_length()};
  const std::vector<float> taper = column_taper(grid, block);
  const fft::ExactTransform whole(ny);
  const fft::ExactTransform own(all.size());
  const auto convert = [&](std::vector<fft::Exact> column) {
    double scale = 1;
    if (form == PressureForm::plane_spectra) {
      column = whole.inverse(std::move(column));
      scale /= static_cast<double>(ny);
    }
    std::vector<fft::Exact> line(all.size());
    for (Index position = 0; position < all.size(); ++position) {
      const Index y =
          block.rows.begin + position - (position < all.size() - block.overlap ? 0 : all.size());
      line[position] = column[(y + ny) % ny] * scale * (taper.empty() ? 1.0 : taper[position]);
    }
    return own.forward(std::move(line));
  };
  PlaneBins saved(ny * bins_of(slab));
  for (Index plane = 0; plane < block.planes.size(); ++plane) {
    const Index z = block.planes.begin + plane;
    read({z * ny, (z + 1) * ny}, saved.data());
    const PlaneBins spectrum = with_columns(saved, bins_of(slab), all.size(), convert);
    upload(slab.backend(), in_work_field(slab, plane * block.rows.size(), all), all,
           std::as_bytes(std::span(spectrum)));
  }
}

}  // namespace sonotile::core::acoustic
