#include "ferry/reduction.hpp"

#include <cmath>

#include "support/endpoints.hpp"

namespace ferry::test {
namespace {

TEST(Ranks, ReduceHostValues) {
  const int size = world().size();
  const int me = world().rank();
  EXPECT_EQ(all_reduce(world(), me + 1, Operation::sum), size * (size + 1) / 2);
  EXPECT_EQ(all_reduce(world(), std::int64_t{me} << 40, Operation::maximum),
            std::int64_t{size - 1} << 40);
  EXPECT_EQ(all_reduce(world(), -0.5F * static_cast<float>(me), Operation::minimum),
            -0.5 * (size - 1));
  for (const Operation operation : {Operation::sum, Operation::minimum, Operation::maximum}) {
    std::array<double, 2> values{me == 0 ? NAN : 1.0, me == size - 1 ? NAN : 1.0};
    all_reduce(world(), values.data(), 2, NumberType::float64, operation);
    EXPECT_TRUE(std::isnan(values[0]) && std::isnan(values[1]));
  }
  const float rounded = all_reduce(world(), 1.0F / static_cast<float>(3 + 4 * me), Operation::sum);
  EXPECT_THAT(world().all_gather_value(rounded), testing::Each(rounded));
}

TEST(Ranks, AReductionOfDifferentCountsFails) {
  EXPECT_TRUE(fails(Failure::invalid_argument, "different counts", [] {
    Communicator::self().run_threads(2, [](const Communicator& ranks) {
      std::array<int, 2> values{};
      all_reduce(ranks, values.data(), 1 + ranks.rank(), NumberType::int32, Operation::sum);
    });
  }));
}

template <typename T>
void check_reduction(const Fabric& fabric, const Endpoints& contexts, Operation operation,
                     bool in_place) {
  constexpr int count = 600;
  const auto value = [](int endpoint, int i, int round) {
    return static_cast<T>((endpoint * 7 + i + round) % 11 - 5);
  };
  std::vector<Site> sites = sites_of(contexts);
  std::vector<ReductionPlan> plans;
  for (Site& site : sites) {
    std::byte* input = site.allocate(count * sizeof(T));
    plans.push_back({site.stream(), input, in_place ? input : site.allocate(count * sizeof(T))});
  }
  Reduction reduction(fabric, plans, count, number_type<T>(), operation);
  for (int round = 0; round < 2; ++round) {
    Bytes bytes(count * sizeof(T));
    const auto put = [&](int i, T number) {
      std::memcpy(&bytes[i * sizeof(T)], &number, sizeof(T));
    };
    for (int local = 0; local < fabric.local_count(); ++local) {
      for (int i = 0; i < count; ++i) put(i, value(fabric.first_local() + local, i, round));
      sites[local].store(static_cast<std::byte*>(const_cast<void*>(plans[local].input)), bytes);
    }
    reduction.run();
    for (int i = 0; i < count; ++i) {
      T result = value(0, i, round);
      for (int endpoint = 1; endpoint < fabric.size(); ++endpoint) {
        const T next = value(endpoint, i, round);
        if (operation == Operation::sum) result += next;
        if (operation == Operation::minimum) result = std::min(result, next);
        if (operation == Operation::maximum) result = std::max(result, next);
      }
      put(i, result);
    }
    for (int local = 0; local < fabric.local_count(); ++local) {
      EXPECT_TRUE(sites[local].load(static_cast<std::byte*>(plans[local].output), bytes.size()) ==
                  bytes);
    }
  }
}

TEST_F(Demanded, ReducesInStreamOrder) {
  const Fabric fabric(world(), contexts, {transport});
  check_reduction<double>(fabric, contexts, Operation::sum, true);
  check_reduction<float>(fabric, contexts, Operation::maximum, false);
  check_reduction<std::int32_t>(fabric, contexts, Operation::minimum, false);
  check_reduction<std::int64_t>(fabric, contexts, Operation::sum, true);
}

TEST(Reductions, ClimbATreeOverManyEndpoints) {
  for (const int count : {1, 8, 9, 67}) {
    const Endpoints hosts(count);
    check_reduction<int>(Fabric(Communicator::self(), hosts), hosts, Operation::sum,
                         count % 2 == 0);
  }
  const Endpoints mixed = endpoints(Communicator::self(), 11, Where::mixed);
  check_reduction<double>(Fabric(Communicator::self(), mixed), mixed, Operation::sum, false);
}

}  // namespace
}  // namespace ferry::test
