#include "common/configurations.hpp"

#include <hwy/targets.h>

#include <boost/test/unit_test.hpp>
#include <cstdint>

#include "solver/dense/kernels.hpp"

namespace gmrf::testing {
namespace {

class OnlyTarget {
 public:
  explicit OnlyTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  OnlyTarget(const OnlyTarget&) = delete;
  OnlyTarget& operator=(const OnlyTarget&) = delete;
  ~OnlyTarget() { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace

void for_each_simd_target(const std::function<void()>& test) {
  for (std::int64_t left = hwy::SupportedTargets() & dense::compiled_targets(); left != 0;
       left &= left - 1) {
    const std::int64_t target = left & -left;
    const OnlyTarget scope(target);
    BOOST_TEST_REQUIRE(dense::current_target() == target);
    BOOST_TEST_CONTEXT("SIMD target " << hwy::TargetName(target)) { test(); }
  }
}

void for_each_configuration(const std::function<void(const Options&)>& test) {
  for_each_simd_target([&] {
    BOOST_TEST_CONTEXT("native back end") { test({.backend = Backend::native}); }
    BOOST_TEST_CONTEXT("CHOLMOD back end") { test({.backend = Backend::cholmod}); }
  });
}

}  // namespace gmrf::testing
