#include "io/filters.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/error.hpp"

#ifdef H5_HAVE_FILTER_SZIP
extern "C" {
#include <szlib.h>
}
#endif

namespace sonotile::core::hdf5 {
namespace {

using Bytes = std::vector<unsigned char>;

std::uint32_t little_endian(std::span<const unsigned char> bytes) {
  return bytes[0] | bytes[1] << 8U | bytes[2] << 16U | std::uint32_t{bytes[3]} << 24U;
}

bool undo_deflate(Bytes& bytes, std::size_t most) {
  Bytes plain(most);
  uLongf size = most;
  if (uncompress(plain.data(), &size, bytes.data(), bytes.size()) != Z_OK) return false;
  plain.resize(size);
  bytes = std::move(plain);
  return true;
}

#ifdef H5_HAVE_FILTER_SZIP
/// The stream starts with the size of what it holds.
bool undo_szip(Bytes& bytes, const std::vector<unsigned>& parameters, std::size_t most) {
  if (bytes.size() < 4 || parameters.size() != 4 || little_endian(bytes) > most) return false;
  const auto parameter = [&](std::size_t i) { return static_cast<int>(parameters[i]); };
  SZ_com_t settings{.options_mask = parameter(H5Z_SZIP_PARM_MASK),
                    .bits_per_pixel = parameter(H5Z_SZIP_PARM_BPP),
                    .pixels_per_block = parameter(H5Z_SZIP_PARM_PPB),
                    .pixels_per_scanline = parameter(H5Z_SZIP_PARM_PPS)};
  if (settings.pixels_per_block < 1 || settings.pixels_per_scanline < 1) return false;
  Bytes plain(little_endian(bytes));
  std::size_t size = plain.size();
  if (SZ_BufftoBuffDecompress(plain.data(), &size, bytes.data() + 4, bytes.size() - 4, &settings) !=
      SZ_OK) {
    return false;
  }
  plain.resize(size);
  bytes = std::move(plain);
  return true;
}
#endif

/// The first bytes of all elements come first, then all second bytes, and so on.
bool undo_shuffle(Bytes& bytes, const std::vector<unsigned>& parameters) {
  if (parameters.size() != 1 || parameters[0] == 0) return false;
  const std::size_t width = parameters[0];
  const std::size_t count = bytes.size() / width;
  const Bytes shuffled = bytes;
  const unsigned char* from = shuffled.data();
  unsigned char* to = bytes.data();
  for (std::size_t place = 0; place < width && count > 0; ++place) {
    for (std::size_t i = 0; i < count; ++i) to[i * width + place] = *from++;
  }
  return true;
}

/// Fletcher's checksum of big-endian pairs of bytes follows the data.
bool undo_checksum(Bytes& bytes) {
  if (bytes.size() < 4) return false;
  const std::uint32_t stored = little_endian(std::span(bytes).last(4));
  const std::size_t size = bytes.size() - 4;
  bytes[size] = 0;  // Completes the last pair.
  constexpr std::uint64_t modulus = 0xffff;
  constexpr std::size_t bytes_without_overflow = 1U << 20U;
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  for (std::size_t start = 0; start < size; start += bytes_without_overflow) {
    for (std::size_t i = start; i < std::min(size, start + bytes_without_overflow); i += 2) {
      sum += bytes[i] << 8U | bytes[i + 1];
      sum_of_sums += sum;
    }
    sum %= modulus;
    sum_of_sums %= modulus;
  }
  bytes.resize(size);
  return sum == (stored & modulus) % modulus && sum_of_sums == (stored >> 16U) % modulus;
}

/// Whether packed values are all there. HDF5 unpacks as many as the parameters say, unchecked.
bool holds_packed(const Bytes& bytes, const Filter& filter, std::size_t elements,
                  std::size_t element_bytes) {
  constexpr std::size_t count_at = 2;
  constexpr std::size_t size_at = 4;
  constexpr std::size_t precision_at = 6;
  constexpr std::size_t scale_offset_header = 21;
  const std::vector<unsigned>& parameters = filter.parameters;
  // An n-bit filter has no more parameters if it leaves the values whole.
  if (parameters.size() <= precision_at) return bytes.size() == elements * element_bytes;
  if (parameters[count_at] != elements || parameters[size_at] != element_bytes) return false;
  if (filter.id == H5Z_FILTER_NBIT) return 8 * bytes.size() >= elements * parameters[precision_at];
  if (parameters[0] == H5Z_SO_INT && parameters[1] == 8 * element_bytes)
    return bytes.size() == elements * element_bytes;
  return bytes.size() >= scale_offset_header &&
         8 * (bytes.size() - scale_offset_header) >= elements * little_endian(bytes);
}

bool undo(const Filter& filter, Bytes& bytes, std::size_t most) {
  switch (filter.id) {
    case H5Z_FILTER_DEFLATE:
      return undo_deflate(bytes, most);
#ifdef H5_HAVE_FILTER_SZIP
    case H5Z_FILTER_SZIP:
      return undo_szip(bytes, filter.parameters, most);
#endif
    case H5Z_FILTER_SHUFFLE:
      return undo_shuffle(bytes, filter.parameters);
    default:
      return filter.id == H5Z_FILTER_FLETCHER32 && undo_checksum(bytes);
  }
}

}  // namespace

Pipeline pipeline_of(const Handle& creation, std::string_view failure) {
  Pipeline pipeline(std::max(0, H5Pget_nfilters(creation.id())));
  for (unsigned i = 0; i < pipeline.size(); ++i) {
    Filter& filter = pipeline[i];
    std::array<char, 32> name{};
    std::size_t count = 32;
    filter.parameters.resize(count);
    filter.id = H5Pget_filter2(creation.id(), i, nullptr, &count, filter.parameters.data(),
                               name.size() - 1, name.data(), nullptr);
    filter.parameters.resize(std::min(count, filter.parameters.size()));
    if (H5Zfilter_avail(filter.id) <= 0 || (i > 0 && packs_bits(filter))) {
      throw Error("{}: it is compressed with HDF5 filter {} ({}); use gzip, szip or none", failure,
                  filter.id, name.data());
    }
  }
  return pipeline;
}

bool packs_bits(const Filter& filter) {
  return filter.id == H5Z_FILTER_NBIT || filter.id == H5Z_FILTER_SCALEOFFSET;
}

std::size_t most_filtered_bytes(std::size_t chunk_bytes) {
  return chunk_bytes + chunk_bytes / 4 + 1024;
}

bool undo_filters(const Pipeline& pipeline, std::uint32_t skipped, std::size_t elements,
                  std::size_t element_bytes, Bytes& bytes) {
  const std::size_t chunk_bytes = elements * element_bytes;
  for (std::size_t i = pipeline.size(); i-- > 0;) {
    if ((skipped >> i & 1U) != 0) continue;
    if (packs_bits(pipeline[i])) return holds_packed(bytes, pipeline[i], elements, element_bytes);
    if (!undo(pipeline[i], bytes, i == 0 ? chunk_bytes : most_filtered_bytes(chunk_bytes)))
      return false;
  }
  return bytes.size() == chunk_bytes;
}

}  // namespace sonotile::core::hdf5
