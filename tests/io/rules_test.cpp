#include <gtest/gtest.h>

#include <limits>
#include <numeric>

#include "base/shape.hpp"
#include "models/common/value_rules.hpp"

namespace sonotile::core {
namespace {

std::vector<Index> elements_in(const std::vector<Box>& boxes, const Shape& shape) {
  std::vector<Index> elements;
  for (const Box& box : boxes) {
    for (Index z = box[0].begin; z < box[0].end; ++z) {
      for (Index y = box[1].begin; y < box[1].end; ++y) {
        for (Index x = box[2].begin; x < box[2].end; ++x) {
          elements.push_back(x + shape[2] * (y + shape[1] * z));
        }
      }
    }
  }
  return elements;
}

TEST(Shape, AFewBoxesCoverAnyRunInOrder) {
  for (const Shape& shape : {Shape{4, 3, 5}, Shape{1, 7, 1}, Shape{3, 1, 4}}) {
    for (Index begin = 0; begin <= element_count(shape); ++begin) {
      for (Index end = begin; end <= element_count(shape); ++end) {
        const std::vector<Box> boxes = boxes_of_run(shape, {begin, end});
        std::vector<Index> run(end - begin);
        std::iota(run.begin(), run.end(), begin);
        ASSERT_EQ(elements_in(boxes, shape), run);
        ASSERT_LE(boxes.size(), 5U);
      }
    }
  }
}

TEST(Shape, ACountThatOverflowsSaturates) {
  EXPECT_EQ(element_count({Index{1} << 32, Index{1} << 32, 1}), std::numeric_limits<Index>::max());
  EXPECT_EQ(element_count({}), 1);
}

TEST(ValueRules, TheFirstViolationIsFoundWhereverItLies) {
  using Limits = std::numeric_limits<float>;
  for (const float bad : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()}) {
    std::vector<float> values(37, Limits::max());
    EXPECT_FALSE(find_violation(values, Bound::finite));
    for (std::size_t i = values.size(); i-- > 0;) {
      values[i] = bad;
      EXPECT_EQ(find_violation(values, Bound::finite), i);
    }
  }
}

TEST(ValueRules, ZeroIsNotNegativeAndNotPositive) {
  const std::vector<float> values{1, -0.0F, 0, -1};
  EXPECT_EQ(find_violation(values, Bound::positive), 1U);
  EXPECT_EQ(find_violation(values, Bound::not_negative), 3U);
  EXPECT_FALSE(find_violation(values, Bound::finite));
}

}  // namespace
}  // namespace sonotile::core
