#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ferry/communicator.hpp"
#include "ferry/context.hpp"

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
  Spread seconds;  ///< Of one transfer, from its start until the host knows that it is over.
  Spread rate;     ///< Bytes a second, of transfers back to back.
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
  };
  void measure(const std::string& group, const std::string& path, std::size_t bytes,
               const Job& job);

  std::vector<std::size_t> sizes;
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

}  // namespace ferry::tool
