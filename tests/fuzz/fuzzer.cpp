// libFuzzer's entry points. The last argument is the corpus's folder, which gets the seeds.
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "harness.hpp"

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : gmrf::fuzz::seeds()) {
    std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  gmrf::fuzz::is_accepted({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
