#pragma once

#include <cstdint>

namespace gmrf {

/// A bijection in which every bit of the result depends on every bit of `bits`: the output function
/// of Steele, Lea and Flood's SplitMix.
[[nodiscard]] constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

}  // namespace gmrf
