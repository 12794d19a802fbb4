// The heat equation on a periodic square, in strips of rows: one for each rank's GPU.
//
//   mpirun -n 4 ferry_heat heat_step.fatbin [TRANSPORT]
//
// The inner rows are computed while the halos travel. The start is an eigenmode, so the result is
// known exactly.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ferry/grid.hpp>
#include <ferry/kernel.hpp>
#include <ferry/memory.hpp>
#include <ferry/placement.hpp>
#include <ferry/reduction.hpp>
#include <ferry/storage.hpp>
#include <numbers>

namespace {

constexpr int width = 128;
constexpr int steps = 100;
constexpr std::size_t row_bytes = width * sizeof(double);
constexpr double wavenumber = 2 * std::numbers::pi / width;

double mode(int x, int y) { return std::sin(wavenumber * x + 1) * std::sin(wavenumber * y + 2); }

ferry::Kernel load_kernel(const ferry::Context& context, const char* name) {
  const ferry::File file(name, ferry::Access::read);
  std::string image(file.size(), '\0');
  file.read(image.data(), {0, image.size()});
  return ferry::Module(context, image.c_str()).kernel("heat_step");
}

struct Outcome {
  double error;  ///< The largest in this rank's strip.
  ferry::Transport transport;
};

Outcome simulate(const ferry::Fabric& fabric, const ferry::Context& context,
                 const char* kernel_file) {
  // Rows 1 to `rows` are the strip; rows 0 and `rows + 1` are copies of the neighbours' edges.
  const ferry::Grid grid(
      {{.points = width, .ranks = 1, .halo = 0}, {.points = width, .periodic = true}},
      fabric.size());
  const int me = fabric.first_local();
  const int first = static_cast<int>(grid.subdomain(me).first[1]);
  const int rows = static_cast<int>(grid.subdomain(me).size[1]);
  std::vector<double> strip(static_cast<std::size_t>(rows) * width);
  for (int i = 0; i < rows * width; ++i) strip[i] = mode(i % width, first + i / width);

  const ferry::Stream stream(context);
  const ferry::Kernel heat_step = load_kernel(context, kernel_file);
  const std::array fields{ferry::DeviceBuffer(context, (rows + 2) * row_bytes),
                          ferry::DeviceBuffer(context, (rows + 2) * row_bytes)};
  ferry::Exchange halo(
      fabric, {grid.halo(me, &stream, sizeof(double), {fields[0].data(), fields[1].data()})});
  stream.copy(fields[0].data() + row_bytes, strip.data(), rows * row_bytes);

  for (int step = 0; step < steps; ++step) {
    const auto update = [&](int from, int count) {
      heat_step(stream, {.grid = {1, static_cast<unsigned>(count)}, .block = {width}},
                fields[1 - step % 2].as<double>(), fields[step % 2].as<double>(), width, from);
    };
    halo.start(fields[step % 2].data());
    if (rows > 2) update(2, rows - 2);
    halo.finish();
    update(1, 1);
    update(rows, 1);
  }
  fabric.synchronize(stream);
  stream.copy(strip.data(), fields[steps % 2].data() + row_bytes, rows * row_bytes);
  stream.synchronize();

  const double decay = std::pow(0.2 * (1 + 4 * std::cos(wavenumber)), steps);
  double error = 0;
  for (int i = 0; i < rows * width; ++i) {
    const double difference = std::abs(strip[i] - decay * mode(i % width, first + i / width));
    error = std::isnan(difference) ? INFINITY : std::max(error, difference);
  }
  return {error, halo.paths().front().transport};
}

}  // namespace

int main(int argc, char** argv) {
  const auto ranks = ferry::Communicator::world();
  if (argc < 2 || ranks.size() > width)
    ranks.abort("usage: ferry_heat KERNEL_FILE [TRANSPORT], on up to 128 ranks");
  try {
    const auto driver = ferry::Driver::load();
    const auto devices = ferry::inventory(driver);
    const int gpu = ferry::place(ranks, devices).ranks[ranks.rank()].gpu.value();
    ferry::bind_near(devices[gpu]);
    const ferry::Context context(driver, gpu);
    const ferry::Fabric fabric(ranks, {context},
                               {ferry::parse_transport(argc > 2 ? argv[2] : "auto")});

    const Outcome outcome = simulate(fabric, context, argv[1]);
    const double error = ferry::all_reduce(ranks, outcome.error, ferry::Operation::maximum);
    if (ranks.rank() == 0) {
      const std::string transport(to_string(outcome.transport));
      std::printf("%d ranks, transport %s, largest error %.1e\n", ranks.size(), transport.c_str(),
                  error);
    }
    return error < 1e-12 ? 0 : 1;
  } catch (const std::exception& error) {
    ranks.abort(std::string("ferry_heat: ") + error.what());
  }
}
