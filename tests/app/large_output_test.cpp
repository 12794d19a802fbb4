#include <gtest/gtest.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "cpu/cpu_backend.hpp"
#include "io/output_file.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core {
namespace {

using Row = std::array<float, 1024>;
constexpr Index row_bytes = sizeof(Row);

Row row_at(const std::string& path, Index offset) {
  Row row{};
  std::ifstream(path).seekg(offset).read(reinterpret_cast<char*>(row.data()), row_bytes);
  return row;
}

// The output claims its disk space, but only its last plane is written.
TEST(LargeOutput, RowsBeyondFourGibibytesLandWhereTheFileSaysTheyAre) {
  const testing::TemporaryFolder folder;
  if (std::filesystem::space(folder.path()).available < (Index{6} << 30)) {
    GTEST_SKIP() << "it needs 6 GiB of free disk space";
  }
  Problem problem;
  problem.grid = {{{{.points = 1024}, {.points = 1024}, {.points = 1025}}}};
  problem.steps = 1;
  Recording recording;
  recording.pressure.add(Measure::final);
  const Result result{Quantity::pressure, Measure::final};
  OutputFile output(folder.path() / "out.h5", problem, recording, 0);
  const FileRegion region = output.locate(result).value_or(FileRegion{});
  const Index last = problem.grid.rows() - 1;
  const Index offset = region.offset + last * row_bytes;
  ASSERT_GT(offset - row_bytes, Index{1} << 32);

  // HDF5 may hold a small write back, but not one of a whole plane.
  const std::vector<float> plane(Index{1024} * 1024, 7);
  output.write_field(result, {last - 1023, last + 1}, plane);
  ThreadPool pool(1);
  const Row own{1, 2, 3};
  cpu::make_backend("generic", pool)
      ->write({region.path, offset - row_bytes}, own.data(), row_bytes);

  EXPECT_EQ(row_at(region.path, offset - row_bytes), own);
  EXPECT_EQ(row_at(region.path, offset).back(), 7);
}

}  // namespace
}  // namespace sonotile::core
