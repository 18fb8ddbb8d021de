// A harness as an ordinary test: every seed is accepted, and seeded damage to it does no harm.
#include <iostream>
#include <random>

#include "harness.hpp"

namespace {

constexpr int trials_per_seed = 200;

}  // namespace

int main() {
  std::mt19937 random(1);
  int refused = 0;
  for (const std::string& seed : gmrf::fuzz::seeds()) {
    gmrf::fuzz::read(seed);
    for (int trial = 0; trial < trials_per_seed; ++trial) {
      // A block of just this size, so that AddressSanitizer sees a read past its end.
      const std::size_t size = trial % 4 == 0 ? 1 + random() % seed.size() : seed.size();
      std::vector<char> bytes(seed.data(), seed.data() + size);
      const char other = seed[random() % seed.size()];
      bytes[random() % size] = other;
      refused += gmrf::fuzz::is_accepted({bytes.data(), size}) ? 0 : 1;
    }
  }
  std::cout << refused << " damaged inputs were refused\n";
  return refused > 0 ? 0 : 1;
}
