#include "solver/dense/products.hpp"

#include "solver/dense/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/dense/products.cpp"
#include <hwy/foreach_target.h>

#include "solver/dense/product_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::dense::HWY_NAMESPACE {

void negative_product(const Panels& result, const Panels& a, const Panels& b, Index rows,
                      Index columns, Index depth) {
  multiply<Form::transposed>(result, a, b, rows, columns, depth, Into::zero);
}

void negative_gram(const Panels& result, const Panels& a, Index rows, Index depth, Tasks* team) {
  for_each_lower_block(team, rows, [&](const Block& block) HWY_ATTR {
    subtract_gram(result, a, block, depth, Into::zero);
  });
}

}  // namespace gmrf::dense::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gmrf::dense {

HWY_EXPORT(negative_product);
HWY_EXPORT(negative_gram);

void negative_product(const Panels& result, const Panels& a, const Panels& b, Index rows,
                      Index columns, Index depth) {
  HWY_DYNAMIC_DISPATCH(negative_product)(result, a, b, rows, columns, depth);
}

void negative_gram(const Panels& result, const Panels& a, Index rows, Index depth, Tasks* team) {
  HWY_DYNAMIC_DISPATCH(negative_gram)(result, a, rows, depth, team);
}

}  // namespace gmrf::dense
#endif
