// Two endpoints each hold a cube of floats with a halo of one point, and trade all six faces.

#include <array>
#include <deque>
#include <utility>

#include "bench/bench.hpp"
#include "core/text.hpp"
#include "ferry/exchange.hpp"
#include "ferry/kernel.hpp"
#include "ferry/memory.hpp"

namespace ferry::tool {
namespace {

constexpr int faces = 6;
/// Both ends send at once, so one round alone also times how far apart they happened to start.
constexpr int rounds_in_a_sample = 16;
constexpr std::array layouts{"subarray", "blocks", "packed"};

constexpr const char* faces_ptx =
#include "bench/faces.ptx.inc"
    ;

/// A face is sent from just inside the cube, and arrives in the halo on the opposite side.
Subarray face_of(std::size_t edge, int face, bool halo) {
  Subarray box{sizeof(float), {edge + 2, edge + 2, edge + 2}, {1, 1, 1}, {edge, edge, edge}};
  const bool low = face % 2 == 0;
  box.start[face / 2] = halo ? (low ? edge + 1 : 0) : (low ? 1 : edge);
  box.size[face / 2] = 1;
  return box;
}

/// Calls `visit` with the index of each of a box's points, in the order of memory.
template <typename Visit>
void for_each_point(const Subarray& box, const Visit& visit) {
  const std::size_t side = box.extents[0];
  for (std::size_t z = box.start[2]; z < box.start[2] + box.size[2]; ++z) {
    for (std::size_t y = box.start[1]; y < box.start[1] + box.size[1]; ++y) {
      const std::size_t row = (z * side + y) * side + box.start[0];
      for (std::size_t x = 0; x < box.size[0]; ++x) visit(row + x);
    }
  }
}

/// One endpoint's cube, and its buffers for packing by hand.
class Cube {
 public:
  Cube(const std::optional<Context>& context, int endpoint, std::size_t edge)
      : endpoint_(endpoint),
        edge_(edge),
        points_((edge + 2) * (edge + 2) * (edge + 2)),
        host_(points_ + 2 * packed_points()) {
    if (!context) return;
    stream_.emplace(*context);
    device_ = DeviceBuffer(*context, host_.size() * sizeof(float));
    kernel_ = Module(*context, faces_ptx).kernel("ferry_bench_faces");
  }

  [[nodiscard]] const Stream* stream() const { return stream_ ? &*stream_ : nullptr; }

  [[nodiscard]] Plan plan(std::string_view layout) {
    const int peer = 1 - endpoint_;
    Plan plan{stream(), {}, {}};
    for (const bool halo : {false, true}) {
      std::vector<Block>& blocks = halo ? plan.receives : plan.sends;
      if (layout == "packed")
        blocks.push_back({peer, packed(halo), packed_points() * sizeof(float)});
      for (int face = 0; layout != "packed" && face < faces; ++face) {
        const Subarray box = face_of(edge_, face, halo);
        const Block whole = subarray(peer, field(), box, face);
        layout == "subarray" ? blocks.push_back(whole) : add_strided(whole, face / 2, blocks);
      }
    }
    return plan;
  }

  void move_by_hand(bool unpack) {
    float* next = packed(unpack);
    if (kernel_ && stream_) {
      constexpr unsigned threads = 256;
      const auto edge = static_cast<unsigned>(edge_);
      (*kernel_)(*stream_, {{(edge + threads - 1) / threads, edge, faces}, {threads}}, field(),
                 next, edge, unpack ? 1 : 0);
      return;
    }
    for (int face = 0; face < faces; ++face) {
      for_each_point(face_of(edge_, face, unpack), [&](std::size_t point) {
        float& slot = *next++;
        (unpack ? host_[point] : slot) = unpack ? slot : host_[point];
      });
    }
  }

  void fill() {
    for (std::size_t point = 0; point < host_.size(); ++point)
      host_[point] = value(endpoint_, point);
    if (!stream_) return;
    stream_->copy(device_.data(), host_.data(), device_.size());
    stream_->synchronize();
  }

  /// Throws unless the halos hold the peer's faces, and all else is as it was filled.
  void verify(const std::string& what) {
    if (stream_) {
      stream_->copy(host_.data(), device_.data(), device_.size());
      stream_->synchronize();
    }
    bool right = true;
    for (int face = 0; face < faces; ++face) {
      std::vector<std::size_t> sources;
      for_each_point(face_of(edge_, face, false),
                     [&](std::size_t point) { sources.push_back(point); });
      auto source = sources.begin();
      for_each_point(face_of(edge_, face, true), [&](std::size_t point) {
        right &=
            std::exchange(host_[point], value(endpoint_, point)) == value(1 - endpoint_, *source++);
      });
    }
    for (std::size_t point = 0; point < points_; ++point)
      right &= host_[point] == value(endpoint_, point);
    if (!right) fail(Failure::communication, what, " delivered wrong data");
  }

 private:
  /// A whole number that a float holds exactly, with the sign of the endpoint.
  static float value(int endpoint, std::size_t point) {
    return static_cast<float>(1 + point % 16777213) * (endpoint == 0 ? 1.0F : -1.0F);
  }

  /// A plain block has one pitch, so a face across the first axis takes one for each plane.
  void add_strided(const Block& whole, int axis, std::vector<Block>& blocks) const {
    const std::size_t row = (edge_ + 2) * sizeof(float);
    const std::size_t plane = (edge_ + 2) * row;
    if (axis > 0)
      blocks.push_back(
          {whole.peer, whole.data, edge_ * sizeof(float), edge_, axis == 1 ? plane : row});
    for (std::size_t z = 0; axis == 0 && z < edge_; ++z) {
      blocks.push_back(
          {whole.peer, static_cast<std::byte*>(whole.data) + z * plane, sizeof(float), edge_, row});
    }
  }

  [[nodiscard]] std::size_t packed_points() const { return faces * edge_ * edge_; }
  [[nodiscard]] float* field() { return stream_ ? device_.as<float>() : host_.data(); }
  [[nodiscard]] float* packed(bool incoming) {
    return field() + points_ + (incoming ? packed_points() : 0);
  }

  int endpoint_;
  std::size_t edge_;
  std::size_t points_;
  std::vector<float> host_;
  std::optional<Stream> stream_;
  DeviceBuffer device_;
  std::optional<Kernel> kernel_;
};

void move_all_by_hand(std::deque<Cube>& cubes, bool unpack) {
  for (Cube& cube : cubes) cube.move_by_hand(unpack);
}

void trade_faces(Bench& bench, const Fabric& fabric, const Endpoints& endpoints,
                 const std::string& label) {
  const Communicator& ranks = fabric.communicator();
  std::deque<Cube> cubes;
  ranks.together([&] {
    int endpoint = fabric.first_local();
    for (const auto& context : endpoints) cubes.emplace_back(context, endpoint++, bench.edge);
  });
  const auto settle = [&] {
    for (const Cube& cube : cubes) {
      if (cube.stream() != nullptr) fabric.synchronize(*cube.stream());
    }
  };
  std::deque<Exchange> exchanges;
  std::vector<Bench::Job> jobs;
  for (const char* layout : layouts) {
    std::vector<Plan> plans;
    plans.reserve(cubes.size());
    for (Cube& cube : cubes) plans.push_back(cube.plan(layout));
    const auto transfer = [&cubes, &exchange = exchanges.emplace_back(fabric, plans),
                           by_hand = std::string_view(layout) == "packed"] {
      if (by_hand) move_all_by_hand(cubes, false);
      exchange.run();
      if (by_hand) move_all_by_hand(cubes, true);
    };
    jobs.push_back(
        {.transfer = transfer, .settle = settle, .layout = layout, .rounds = rounds_in_a_sample});
  }
  for (Cube& cube : cubes) cube.fill();
  // The fabric's transport is a demand, so all layouts take the same one.
  const std::string path(cubes.empty() ? "" : to_string(exchanges[0].paths().front().transport));
  bench.compare("halo", path, faces * bench.edge * bench.edge * sizeof(float), jobs);
  for (const Bench::Job& job : jobs) {
    for (Cube& cube : cubes) cube.fill();
    job.transfer();
    settle();
    ranks.together([&] {
      for (Cube& cube : cubes) cube.verify(text(label, " as ", job.layout));
    });
  }
}

}  // namespace

void bench_halo(Bench& bench, const Communicator& ranks, int peer) {
  const bool on_devices = both_have_gpus(bench, ranks, peer);
  bench.notes.push_back(text("A halo's time is for both ends to trade the six faces of ",
                             bench.edge, "^3 floats in ", on_devices ? "device" : "host",
                             " memory; 'packed' is packed by hand."));
  over_transports(bench, ranks, peer, on_devices, trade_faces);
}

}  // namespace ferry::tool
