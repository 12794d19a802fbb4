#include "c/exchange_handles.hpp"
#include "ferry/reduction.hpp"

using namespace ferry;
using namespace ferry::c;

static_assert(FERRY_MAXIMUM == static_cast<int>(Operation::maximum) &&
              FERRY_INT32 == static_cast<int>(NumberType::int32));

struct ferry_reduction {
  Reduction reduction;
};

ferry_status ferry_comm_all_reduce(const ferry_comm* comm, void* values, size_t count, int type,
                                   int operation) {
  return guarded([&] {
    all_reduce(need(comm, "the communicator").ranks, values, count, static_cast<NumberType>(type),
               static_cast<Operation>(operation));
  });
}

ferry_status ferry_reduction_create(const ferry_fabric* fabric, const ferry_reduction_plan* plans,
                                    size_t count, int type, int operation,
                                    ferry_reduction** reduction) {
  return create(reduction, [&] {
    const auto converted = one_each(fabric, plans, [](const ferry_reduction_plan& plan) {
      return ReductionPlan{stream_of(plan.stream), plan.input, plan.output};
    });
    return new ferry_reduction{Reduction(fabric->fabric, converted, count,
                                         static_cast<NumberType>(type),
                                         static_cast<Operation>(operation))};
  });
}

void ferry_reduction_destroy(ferry_reduction* reduction) { delete reduction; }

ferry_status ferry_reduction_run(ferry_reduction* reduction) {
  return guarded([&] { need(reduction, "the reduction").reduction.run(); });
}
