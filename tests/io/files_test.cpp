#include <gmock/gmock.h>

#include <cstring>
#include <fstream>
#include <map>
#include <numeric>
#include <thread>

#include "base/error.hpp"
#include "io/dataset.hpp"
#include "io/input_file.hpp"
#include "io/output_file.hpp"
#include "support/temporary_folder.hpp"

namespace sonotile::core {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::vector<float> counting(Index count, float first = 1) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

struct Array {
  Shape shape;
  std::vector<float> values;
  std::vector<hsize_t> chunk{};
};
using Arrays = std::map<std::string, Array>;

Array scalar(float value) { return {{1, 1, 1}, {value}}; }

/// A grid of 20 x 12 x 7 with no source, less the datasets that `arrays` already has.
Arrays completed(Arrays arrays) {
  for (const char* name :
       {"pml_x_size", "pml_y_size", "pml_z_size", "axisymmetric_flag", "nonuniform_grid_flag",
        "nonlinear_flag", "absorbing_flag", "sensor_mask_type", "p0_source_flag", "p_source_flag",
        "ux_source_flag", "uy_source_flag", "uz_source_flag", "transducer_source_flag"}) {
    arrays.emplace(name, scalar(0));
  }
  for (const char* name :
       {"Nt", "dt", "dx", "dy", "dz", "pml_x_alpha", "pml_y_alpha", "pml_z_alpha", "c0", "c_ref",
        "rho0", "rho0_sgx", "rho0_sgy", "rho0_sgz", "sensor_mask_index"}) {
    arrays.emplace(name, scalar(1));
  }
  arrays.insert({{"Nx", scalar(20)}, {"Ny", scalar(12)}, {"Nz", scalar(7)}});
  return arrays;
}

class Files : public ::testing::Test {
 protected:
  std::string write_input(const Arrays& arrays) const {
    const hdf5::Access access;
    const hdf5::Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT), path);
    hdf5::write_text(file, "file_type", "input", path);
    hdf5::write_text(file, "major_version", "1", path);
    hdf5::write_text(file, "minor_version", "2", path);
    for (const auto& [name, array] : completed(arrays)) {
      const hdf5::Handle creation(H5Pcreate(H5P_DATASET_CREATE), name);
      if (!array.chunk.empty()) H5Pset_chunk(creation.id(), 3, array.chunk.data());
      const hdf5::Handle space = hdf5::dataspace(array.shape);
      const hdf5::Handle dataset(H5Dcreate2(file.id(), name.c_str(), H5T_NATIVE_FLOAT, space.id(),
                                            H5P_DEFAULT, creation.id(), H5P_DEFAULT),
                                 name);
      H5Dwrite(dataset.id(), H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data());
    }
    return path;
  }

  std::vector<float> read_result(const std::string& name) const {
    const hdf5::Access access;
    const hdf5::Handle file = hdf5::open_for_reading(path, path);
    const hdf5::DatasetReader dataset(file, name);
    std::vector<float> values(element_count(dataset.shape()));
    dataset.read(0, values);
    return values;
  }

  testing::TemporaryFolder folder;
  std::string path = folder.path() / "file.h5";
};

TEST_F(Files, AnyRowsOfAFieldAreReadFromAnyChunks) {
  for (const auto& chunk :
       std::vector<std::vector<hsize_t>>{{}, {1, 1, 1}, {3, 5, 8}, {7, 12, 1}, {1, 12, 20}}) {
    InputFile input(write_input({{"c0", {{7, 12, 20}, counting(1680), chunk}}}));
    EXPECT_FALSE(input.problem().medium.uniform_value(InputField::sound_speed));
    for (const Range rows :
         {Range{0, 84}, Range{5, 83}, Range{13, 15}, Range{83, 84}, Range{3, 3}}) {
      std::vector<float> values(rows.size() * 20);
      input.read_field(InputField::sound_speed, rows, values);
      EXPECT_EQ(values, counting(rows.size() * 20, rows.begin * 20 + 1));
    }
  }
}

TEST_F(Files, AFieldIsLocatedOnlyIfItLiesInOrder) {
  for (const auto& chunk : std::vector<std::vector<hsize_t>>{{}, {3, 12, 20}, {7, 12, 20}}) {
    InputFile input(write_input({{"c0", {{7, 12, 20}, counting(1680), chunk}}}));
    EXPECT_FALSE(input.locate(InputField::density));
    const FileRegion region = input.locate(InputField::sound_speed).value_or(FileRegion{});
    std::vector<char> bytes(1680 * sizeof(float));
    std::ifstream(region.path).seekg(region.offset).read(bytes.data(), std::ssize(bytes));
    std::vector<float> values(1680);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    EXPECT_EQ(values, counting(1680));
  }
  InputFile input(write_input({{"c0", {{7, 12, 20}, counting(1680), {7, 12, 10}}}}));
  EXPECT_FALSE(input.locate(InputField::sound_speed));
}

// The steady-state solver loads the medium again if it has to drop its filter.
TEST_F(Files, AFieldThatIsLoadedAgainComesFromTheFileThatWasOpened) {
  InputFile input(write_input({{"c0", {{7, 12, 20}, counting(1680)}}}));
  input.finish_loading();
  std::filesystem::remove(path);
  (void)write_input({{"c0", {{7, 12, 20}, counting(1680, 2)}}});
  EXPECT_FALSE(input.locate(InputField::sound_speed));
  std::vector<float> values(1680);
  input.read_field(InputField::sound_speed, {0, 84}, values);
  EXPECT_EQ(values, counting(1680));
}

TEST_F(Files, ABadValueIsLocatedFromALaterPieceOnAnyThreadAndHdf5PrintsNothing) {
  std::vector<float> speeds = counting(1680);
  speeds[3 + 20 * (4 + 12 * 5)] = 0;
  InputFile input(write_input({{"c0", {{7, 12, 20}, speeds}}}));
  ::testing::internal::CaptureStderr();
  std::thread([&] {
    EXPECT_THAT([&] { input.read_field(InputField::sound_speed, {50, 70}, speeds); },
                ThrowsMessage<Error>(HasSubstr("c0 is 0 at x = 4, y = 5, z = 6")));
    EXPECT_THROW(input.read_field(InputField::absorption, {0, 1}, speeds), Error);
  }).join();
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(Files, SignalsGiveAValueForEachStepAndPoint) {
  InputFile input(write_input({{"transducer_source_flag", scalar(5)},
                               {"transducer_source_input", {{1, 1, 8}, counting(8)}},
                               {"delay_mask", {{1, 1, 3}, {4, 2, 3}}},
                               {"u_source_index", {{1, 1, 3}, {9, 1, 1680}}},
                               {"u_source_mode", scalar(0)},
                               {"u_source_many", scalar(1)},
                               {"uz_source_flag", scalar(4)},
                               {"uz_source_input", {{1, 4, 3}, counting(12)}}}));
  const std::vector<Source>& sources = input.problem().sources;
  ASSERT_EQ(sources.size(), 2U);
  EXPECT_EQ(sources[0].mode, SourceMode::dirichlet);
  EXPECT_EQ(sources[1].mode, SourceMode::additive);
  EXPECT_THAT(sources[1].points.all(), ElementsAre(8, 0, 1679));

  std::vector<float> values(6);
  input.read_signal(SourceKind::velocity_z, {1, 3}, values);
  EXPECT_THAT(values, ElementsAre(4, 5, 6, 7, 8, 9));
  input.read_signal(SourceKind::transducer, {3, 5}, values);
  EXPECT_THAT(values, ElementsAre(7, 5, 6, 8, 6, 7));

  values.resize(4);
  input.read_signal(SourceKind::velocity_z, {1, 3}, {1, 3}, values);
  EXPECT_THAT(values, ElementsAre(5, 6, 8, 9));
  input.read_signal(SourceKind::transducer, {3, 5}, {1, 3}, values);
  EXPECT_THAT(values, ElementsAre(5, 6, 6, 7));
}

TEST_F(Files, StretchFactorsReachTheirOwnAxis) {
  const InputFile input(write_input({{"nonuniform_grid_flag", scalar(1)},
                                     {"dxudxn", {{1, 1, 20}, counting(20, 1)}},
                                     {"dxudxn_sgx", {{1, 1, 20}, counting(20, 2)}},
                                     {"dyudyn", {{1, 12, 1}, counting(12, 3)}},
                                     {"dyudyn_sgy", {{1, 12, 1}, counting(12, 4)}},
                                     {"dzudzn", {{7, 1, 1}, counting(7, 5)}},
                                     {"dzudzn_sgz", {{7, 1, 1}, counting(7, 6)}}}));
  float first = 1;
  for (const Axis& axis : input.problem().grid.axes) {
    EXPECT_EQ(axis.stretch, counting(axis.points, first++));
    EXPECT_EQ(axis.staggered_stretch, counting(axis.points, first++));
  }
}

constexpr Result series{Quantity::pressure, Measure::raw};
constexpr Result field{Quantity::pressure, Measure::final};

/// The grid fills more than one compressed chunk.
Problem two_cuboids() {
  Problem problem;
  problem.grid.axes[0].points = 70;
  problem.grid.axes[1].points = 65;
  problem.grid.axes[2].points = 60;
  problem.steps = 3;
  problem.sensors.cuboids = {{{{{0, 2}, {0, 1}, {0, 1}}}}, {{{{5, 6}, {5, 6}, {5, 6}}}}};
  return problem;
}

Recording series_and_field() {
  Recording recording;
  recording.pressure.add(series.measure);
  recording.pressure.add(field.measure);
  return recording;
}

TEST_F(Files, PiecesOfResultsLandInPlaceInAnyOrder) {
  for (const int deflate_level : {0, 1}) {
    std::filesystem::remove(path);
    OutputFile output(path, two_cuboids(), series_and_field(), deflate_level);
    output.write_at_sensors(series, 0, counting(1));
    output.write_at_sensors(series, 3, counting(6, 4));
    output.write_at_sensors(series, 1, counting(2, 2));
    std::vector<float> part(2);
    output.read_at_sensors(series, 7, part);
    EXPECT_THAT(part, ElementsAre(8, 9));
    for (const Range rows : {Range{1000, 3900}, Range{0, 7}, Range{7, 1000}}) {
      output.write_field(field, rows, counting(rows.size() * 70, rows.begin * 70 + 1));
    }
    EXPECT_FALSE(std::filesystem::exists(path));
    output.commit({});
    EXPECT_THAT(read_result("p/1"), ElementsAre(1, 2, 4, 5, 7, 8));
    EXPECT_THAT(read_result("p/2"), ElementsAre(3, 6, 9));
    EXPECT_EQ(read_result("p_final"), counting(273000));
  }
}

TEST_F(Files, AnUncompressedFieldCanBeWrittenStraightIntoTheFile) {
  EXPECT_FALSE(OutputFile(path, two_cuboids(), series_and_field(), 1).locate(field));
  OutputFile output(path, two_cuboids(), series_and_field(), 0);
  output.write_at_sensors(series, 0, counting(9));
  const FileRegion region = output.locate(field).value_or(FileRegion{});
  EXPECT_EQ(region.offset % 4096, 0);
  const std::vector<float> values = counting(273000);
  std::vector<char> bytes(values.size() * sizeof(float));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  std::fstream(region.path).seekp(region.offset).write(bytes.data(), std::ssize(bytes));
  output.mark_written(field);
  output.commit({});
  EXPECT_EQ(read_result("p_final"), values);
}

TEST_F(Files, AnIncompleteResultCannotBeCommittedAndLeavesNothing) {
  {
    OutputFile output(path, two_cuboids(), series_and_field(), 0);
    output.write_at_sensors(series, 0, counting(9));
    output.write_field(field, {0, 1}, counting(70));
    EXPECT_THAT([&] { output.commit({}); }, ThrowsMessage<std::logic_error>(HasSubstr("p_final")));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Files, TheHeaderCarriesTheRunsRecord) {
  RunRecord record;
  record.times.simulation = 12.345678;
  record.gpu_name = "Some GPU";
  record.extra_attributes = {{"backend", "gpu"}};
  OutputFile(path, two_cuboids(), {}, 0).commit(record);

  const hdf5::Access access;
  const hdf5::Handle file = hdf5::open_for_reading(path, path);
  EXPECT_EQ(hdf5::read_text(file, "simulation_phase_execution_time"), "   12.35s");
  EXPECT_EQ(hdf5::read_text(file, "backend"), "gpu");
  EXPECT_THAT(hdf5::read_text(file, "host_names").value_or(""), ::testing::EndsWith(", Some GPU)"));
}

}  // namespace
}  // namespace sonotile::core
