#pragma once

#include "io/pictures/picture.hpp"

namespace gmrf::testing {

template <class Value>
[[nodiscard]] std::vector<Value> samples_of(const io::Picture& picture) {
  return std::visit([](const auto& all) { return std::vector<Value>(all.begin(), all.end()); },
                    picture.samples);
}

}  // namespace gmrf::testing
