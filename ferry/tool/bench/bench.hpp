#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ferry/fabric.hpp"

namespace ferry::tool {

struct Spread {
  double least = 0;
  double median = 0;
  double most = 0;
};

struct Measurement {
  std::string group;
  std::string path;
  std::size_t bytes = 0;
  Spread seconds;      ///< Of one transfer, from its start until the host knows that it is over.
  Spread rate;         ///< Bytes a second, of transfers back to back.
  std::string layout;  ///< How a halo was described. Empty in the other groups.
};

struct Skipped {
  std::string path;
  std::string reason;
};

/// A run's settings, and what it has found.
struct Bench {
  /// Times `transfer` followed by `settle`, after one run to warm up. `prepare` comes before each
  /// sample and is not timed. `legs` is the number of transfers that one call makes.
  struct Job {
    std::function<void()> transfer;
    std::function<void()> settle = [] {};
    std::function<void()> prepare = nullptr;
    int legs = 1;
    const char* layout = "";
    int rounds = 1;  ///< A sample of the time is the mean of this many, each settled in turn.
  };
  void measure(const std::string& group, const std::string& path, std::size_t bytes,
               const Job& job);
  /// Measures jobs that are to be compared. They take turns at each sample, so that a machine
  /// whose speed drifts slows them alike.
  void compare(const std::string& group, const std::string& path, std::size_t bytes,
               const std::vector<Job>& jobs);

  std::vector<std::size_t> sizes;
  std::size_t edge = 0;  ///< Of the cube whose halo is timed, in points.
  int samples = 0;
  std::string directory;
  std::optional<Context> context;

  std::vector<Measurement> results;
  std::vector<Skipped> skipped;
  std::vector<std::string> notes;
};

void bench_host(Bench& bench);
void bench_pinned(Bench& bench);
void bench_pageable(Bench& bench);
void bench_device(Bench& bench);
void bench_storage(Bench& bench);
/// Collective.
void bench_transports(Bench& bench, const Communicator& ranks, int peer);
/// Collective.
void bench_halo(Bench& bench, const Communicator& ranks, int peer);

using Endpoints = std::vector<std::optional<Context>>;
/// Measures on a fabric of two endpoints, given this rank's and a name for the path.
using PairTrial = void (*)(Bench&, const Fabric&, const Endpoints&, const std::string& path);

/// Collective. Runs `trial` over each transport that can join rank 0 and `peer`, and over p2p
/// inside rank 0, for device or for host memory.
void over_transports(Bench& bench, const Communicator& ranks, int peer, bool on_devices,
                     PairTrial trial);
/// Collective.
[[nodiscard]] bool both_have_gpus(const Bench& bench, const Communicator& ranks, int peer);

}  // namespace ferry::tool
