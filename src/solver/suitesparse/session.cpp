#include "solver/suitesparse/session.hpp"

#include <new>

#include "gmrf/support/errors.hpp"
#include "support/format.hpp"

namespace gmrf {

CholmodSession::CholmodSession() {
  cholmod_l_start(&common_);
  common_.print = 0;
}

CholmodSession::~CholmodSession() { cholmod_l_finish(&common_); }

void CholmodSession::check(const char* step) const {
  if (common_.status >= CHOLMOD_OK) return;
  if (common_.status == CHOLMOD_OUT_OF_MEMORY) throw std::bad_alloc();
  if (common_.status == CHOLMOD_TOO_LARGE)
    throw Error(formatted("{} is too large for CHOLMOD's integers", step));
  throw Error(formatted("{} failed in CHOLMOD, with status {}", step, common_.status));
}

UpperTriangle::UpperTriangle(const Pattern& pattern, const double* values,
                             std::span<const Node> order) {
  const auto size = static_cast<Node>(order.size());
  Buffer<Node> positions(pattern.columns, size);
  for (Node k = 0; k < size; ++k) positions[order[k]] = k;

  // One spare entry takes the writes that are then not counted, so the loop has no branch.
  const Index capacity = (pattern.entries() + pattern.columns) / 2 + 1;
  starts_.resize(size + 1);
  rows_.resize(capacity);
  values_.resize(values != nullptr ? capacity : 0);
  Index count = 0;
  for (Node k = 0; k < size; ++k) {
    starts_[k] = count;
    for (Index entry = pattern.starts[order[k]]; entry < pattern.starts[order[k] + 1]; ++entry) {
      const Node row = positions[pattern.indices[entry]];
      rows_[count] = row;
      if (values != nullptr) values_[count] = values[entry];
      count += row <= k ? 1 : 0;
    }
  }
  starts_[size] = count;

  matrix_.nrow = matrix_.ncol = size;
  matrix_.nzmax = capacity;
  matrix_.p = starts_.data();
  matrix_.i = rows_.data();
  matrix_.x = values != nullptr ? values_.data() : nullptr;
  matrix_.stype = 1;
  matrix_.itype = CHOLMOD_LONG;
  matrix_.xtype = values != nullptr ? CHOLMOD_REAL : CHOLMOD_PATTERN;
  matrix_.dtype = CHOLMOD_DOUBLE;
  matrix_.packed = 1;
}

}  // namespace gmrf
