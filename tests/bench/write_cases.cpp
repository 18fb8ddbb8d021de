// Lists the cases, or saves one for the other programs, which then need no generator.
#include <cstdio>

#include "cases.hpp"
#include "worker.hpp"

namespace gmrf::bench {
namespace {

void list_cases() {
  const std::map<std::string, Group> groups{{"large", Group::large},
                                            {"small", Group::small},
                                            {"awkward", Group::awkward},
                                            {"singular", Group::singular}};
  for (const auto& [label, group] : groups) {
    for (const std::string& name : case_names(group)) {
      std::printf("%s %s\n", label.c_str(), name.c_str());
    }
  }
}

Columns to_columns(const Matrix& matrix) {
  return {{matrix.outerIndexPtr(), matrix.outerIndexPtr() + matrix.cols() + 1},
          {matrix.innerIndexPtr(), matrix.innerIndexPtr() + matrix.nonZeros()},
          {matrix.valuePtr(), matrix.valuePtr() + matrix.nonZeros()}};
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  using namespace gmrf::bench;
  try {
    if (argc == 3) {
      save_matrix(to_columns(make_case(argv[1])), argv[2]);
    } else {
      list_cases();
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
