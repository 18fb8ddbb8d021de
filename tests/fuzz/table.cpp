#include "io/tables/table.hpp"

#include <cmath>

#include "harness.hpp"
#include "io/tables/text_writers.hpp"

namespace gmrf::fuzz {

// The first byte chooses what is asked of the table.
std::vector<std::string> seeds() {
  return {
      "0Prior mean\n1,5\n2\n",
      "0,0\n0,1.5D+03\n1,\u22122\n",
      "1\uFEFF# node value\r\n3   1.5\r\n\r\n7 NA\r\n",
      "1node\tvalue\r1\t3\t1\u00A0250,5\r2\t7\t#N/A\r",
      {"1\xFF\xFE"
       "3\0|\0"
       "2\0\n\0",
       11},
      "2Survey, 2024\nNode;VALUE;note\n007;1.250,5;=1+2\n# checked\n4;1.250;\"a \"\"b\"\"\nc\"\n",
      "2\"node\",\"value\",\"sd\"\n\"1\",3,\"1,250,000\",\n\"total\",4,\"2,500\",-x\n"};
}

void read(std::string_view bytes) {
  if (bytes.empty()) return;
  const int request = static_cast<unsigned char>(bytes[0]) % 3;
  const io::TextFile file({"input", bytes.substr(1)});
  std::vector<std::string> names{"node", "value"};
  if (request == 0) names = {"value"};
  const io::Table table =
      request == 2 ? io::Table::with_header(file, names) : io::Table(file, names);
  Tasks tasks(options);
  const std::vector<Buffer<double>> columns = table.numbers(names, tasks);
  for (const double value : columns.back()) expect(!std::isinf(value));
  if (request == 2) {
    io::OutputFile output("/dev/null");
    io::write_extended_table(output, table, {{"sd", columns[0].data()}}, tasks);
  } else {
    expect(io::Table(file, names, {0, 2}).rows() + io::Table(file, names, {1, 2}).rows() ==
           table.rows());
  }
}

}  // namespace gmrf::fuzz
