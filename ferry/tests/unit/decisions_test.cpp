// The choices that are functions of plain data: launcher, MPI, transport and storage path.

#include <map>

#include "exchange/routing.hpp"
#include "ferry/launcher.hpp"
#include "ferry/shared_library.hpp"
#include "ranks/mpi.hpp"
#include "storage/cufile.hpp"
#include "support/support.hpp"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using Variables = std::map<std::string, std::string>;

Environment with(const Variables& variables) {
  return [variables](const std::string& name) {
    return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
  };
}

TEST(Launchers, ABatchScriptIsNoLaunch) {
  const Launcher launcher =
      detect_launcher(with({{"SLURM_JOB_ID", "7"}, {"SLURM_LOCALID", "0"}, {"SLURM_NTASKS", "8"}}));
  EXPECT_EQ(launcher.name, "");
  EXPECT_EQ(launcher.scheduler, "Slurm");
  EXPECT_FALSE(launcher.mpi);
}

TEST(Launchers, MpirunWinsOverTheSlurmStepOfItsDaemon) {
  const Launcher launcher = detect_launcher(with({{"SLURM_STEP_NUM_TASKS", "2"},
                                                  {"SLURM_LOCALID", "0"},
                                                  {"OMPI_COMM_WORLD_LOCAL_RANK", "3"}}));
  EXPECT_EQ(launcher.local_rank, 3);
  EXPECT_EQ(launcher.mpi, MpiFamily::open_mpi);
}

TEST(Launchers, SrunGivesThisNodesCountAndItsKindOfMpi) {
  Variables step{{"SLURM_STEP_NUM_TASKS", "7"},
                 {"SLURM_LOCALID", "0"},
                 {"SLURM_STEP_TASKS_PER_NODE", "2(x3),1"},
                 {"SLURM_NODEID", "2"}};
  EXPECT_EQ(detect_launcher(with(step)).local_size, 2);
  step["SLURM_NODEID"] = "3";
  EXPECT_EQ(detect_launcher(with(step)).local_size, 1);
  EXPECT_FALSE(detect_launcher(with(step)).mpi);
  step["PMIX_RANK"] = "6";
  EXPECT_EQ(detect_launcher(with(step)).mpi, MpiFamily::open_mpi);
  step["PMI_RANK"] = "6";
  EXPECT_EQ(detect_launcher(with(step)).mpi, MpiFamily::mpich);
}

TEST(Launchers, PbsAndPjmTakeTheLocalRankFromTheirMpi) {
  for (const char* variable :
       {"MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "PLE_RANK_ON_NODE", "MV2_COMM_WORLD_LOCAL_RANK"}) {
    const Launcher launcher = detect_launcher(with({{"PBS_JOBID", "1"}, {variable, "2"}}));
    EXPECT_EQ(launcher.local_rank, 2) << variable;
    EXPECT_EQ(launcher.scheduler, "PBS");
  }
  EXPECT_EQ(detect_launcher(with({{"PJM_JOBID", "1"}})).scheduler, "PJM");
  EXPECT_FALSE(detect_launcher(with({{"MPI_LOCALRANKID", "many"}})).local_rank);
}

TEST(Launchers, FluxWinsOverTheSlurmStepThatStartedIt) {
  const Launcher launcher = detect_launcher(with({{"SLURM_STEP_NUM_TASKS", "2"},
                                                  {"SLURM_LOCALID", "0"},
                                                  {"FLUX_TASK_LOCAL_ID", "1"},
                                                  {"FLUX_TASK_RANK", "5"},
                                                  {"FLUX_JOB_SIZE", "8"},
                                                  {"PMI_RANK", "5"}}));
  EXPECT_EQ(launcher.name, "Flux");
  EXPECT_EQ(launcher.local_rank, 1);
  EXPECT_EQ(launcher.rank, 5);
  EXPECT_EQ(launcher.size, 8);
  EXPECT_EQ(launcher.mpi, MpiFamily::mpich);
  EXPECT_TRUE(launcher.starts_either_mpi);
}

TEST(Launchers, AnyLauncherThatSpeaksPmiGivesItsSize) {
  const Launcher unknown = detect_launcher(with({{"PMI_SIZE", "4"}, {"PMI_RANK", "3"}}));
  EXPECT_EQ(unknown.size, 4);
  EXPECT_EQ(unknown.rank, 3);
  EXPECT_EQ(unknown.mpi, MpiFamily::mpich);
  EXPECT_EQ(detect_launcher(with({{"PLE_RANK_ON_NODE", "0"}, {"PMI_SIZE", "4"}})).size, 4);
}

TEST(MpiChoice, TheLaunchersOwnInstallationComesFirst) {
  const Launcher launcher = detect_launcher(with({{"MPI_LOCALRANKID", "0"}}));
  const auto candidates = mpi::library_candidates(launcher, with({}), "/opt/mpi");
  EXPECT_EQ(candidates.front(), "/opt/mpi/lib/libmpi.so.12");
  EXPECT_THAT(candidates, testing::Not(testing::Contains("libmpi.so.40")));
  EXPECT_THAT(mpi::library_candidates(launcher, with({{"FERRY_MPI_LIBRARY", "x"}}), "/opt"),
              ElementsAre("x"));
}

TEST(MpiChoice, CudaSupportIsYesOnlyOnGoodEvidence) {
  const auto support = [](const char* version, std::optional<bool> query,
                          const Variables& set = {}) {
    return mpi::describe(version, query, with(set)).cuda;
  };
  EXPECT_EQ(support("Open MPI v5.0.3, package", true), Support::yes);
  EXPECT_EQ(mpi::describe("Open MPI v5.0.9", true, with({}), true).cuda, Support::unknown);
  EXPECT_EQ(support("Open MPI v4.1.6, package", true), Support::unknown);
  EXPECT_EQ(support("Open MPI v4.1.6, package", true, {{"FERRY_MPI_CUDA", "1"}}), Support::yes);
  EXPECT_EQ(support("Open MPI v5.0.3, package", true, {{"FERRY_MPI_CUDA", "0"}}), Support::no);
  EXPECT_EQ(support("MPICH Version:\t3.4", std::nullopt), Support::no);
  EXPECT_EQ(support("MPI VERSION : CRAY MPICH version 8", true), Support::no);
  EXPECT_EQ(support("MPI VERSION : CRAY MPICH version 8", {}, {{"MPICH_GPU_SUPPORT_ENABLED", "1"}}),
            Support::yes);
  EXPECT_EQ(support("Intel(R) MPI Library 2021", {}, {{"I_MPI_OFFLOAD", "1"}}), Support::unknown);
}

/// Endpoints 0 and 1 share a process, 2 their node, and 3 is on another node.
Routing cluster() {
  Routing routing;
  routing.sites = {{0, 0, 0, 0}, {0, 0, 0, 1}, {1, 1, 0, 2}, {2, 2, 1, 3}};
  return routing;
}

std::vector<Transport> from_first(const Routing& routing) {
  return {routing.route(0, 1), routing.route(0, 2), routing.route(0, 3)};
}

TEST(Routes, AutoTakesTheBestThatIsLeft) {
  using enum Transport;
  Routing routing = cluster();
  EXPECT_THAT(from_first(routing), ElementsAre(p2p, ipc, nccl));
  routing.withdrawn[nccl] = "absent";
  EXPECT_THAT(from_first(routing), ElementsAre(p2p, ipc, mpi));
  routing.no_access = {{0, 1}, {0, 2}};
  EXPECT_THAT(from_first(routing), ElementsAre(staged, mpi, mpi));
  EXPECT_EQ(routing.route(2, 1), ipc);
  routing.withdrawn[mpi] = "no CUDA";
  EXPECT_THAT(from_first(routing), ElementsAre(staged, staged, staged));
  for (ferry::Site& site : routing.sites) site.gpu = ferry::Site::host;
  EXPECT_THAT(from_first(routing), ElementsAre(p2p, mpi, mpi));
}

TEST(Routes, ADemandIsMetOrRefusedWithTheReason) {
  using enum Transport;
  Routing routing = cluster();
  routing.demand = mpi;
  EXPECT_THAT(from_first(routing), ElementsAre(p2p, mpi, mpi));
  routing.withdrawn[mpi] = "no CUDA";
  EXPECT_TRUE(
      fails(Failure::unavailable, "endpoints 0 and 2: no CUDA", [&] { from_first(routing); }));
  routing.demand = ipc;
  EXPECT_TRUE(fails(Failure::unavailable, "different nodes", [&] { from_first(routing); }));
  EXPECT_TRUE(
      fails(Failure::invalid_argument, "'ucx'", [] { std::ignore = parse_transport("ucx"); }));
}

TEST(StoragePaths, DirectNeedsCountersOrAForbiddenFallback) {
  using cufile::judge;
  using cufile::Tally;
  EXPECT_EQ(judge({true, true, Tally{3, 0}}), StoragePath::direct);
  EXPECT_EQ(judge({true, false, Tally{3, 1}}), StoragePath::compat);
  EXPECT_EQ(judge({true, false, std::nullopt}), StoragePath::direct);
  EXPECT_EQ(judge({true, true, std::nullopt}), StoragePath::unknown);
  EXPECT_EQ(judge({false, true, std::nullopt}), StoragePath::compat);
}

TEST(SharedLibraries, TheFirstThatOpensIsUsedAndFailuresAreNamed) {
  const SharedLibrary maths({"libabsent.so", "libm.so.6"});
  EXPECT_EQ(maths.require<double(double)>("fabs")(-2), 2);
  EXPECT_TRUE(fails(Failure::unavailable, "libm.so.6 has no symbol none",
                    [&] { std::ignore = maths.require<void()>("none"); }));
  EXPECT_TRUE(fails(Failure::unavailable, "libabsent.so",
                    [] { SharedLibrary({"libabsent.so", "/no/such.so"}); }));
}

}  // namespace
}  // namespace ferry::test
