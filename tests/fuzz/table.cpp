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
      "2site,node,value\nA,2021-12-24,1\n,,\n####,2021-12-25T10:30Z,-99\n",
      "2node;value\nwood;2\nbog;3\nwood;4\nbog;?\nTotal;9\nMean;3,0\n",
      "3Run\n20211224 1.5 a\n20211225 2.5 b\n20211226 -9.999 c\n",
      "2Survey, 2024\nNode;VALUE;note\n007;1.250,5;=1+2\n# checked\n4;1.250;\"a \"\"b\"\"\nc\"\n",
      "2\"node\",\"value\",\"sd\"\n\"1\",3,\"1,250,000\",\n\"total\",4,\"2,500\",-x\n"};
}

void read_nodes(const io::TextFile& file, const std::vector<std::string>& names, Tasks& tasks) {
  const io::TableShape shape = io::find_shape(file, names, io::TableKind::nodes);
  const io::TableRequest request{"value", names};
  const io::Table table(file, shape, request, tasks);
  for (const double value : table.numbers("value")) expect(!std::isinf(value));
  // Shares are cut at line ends, which a quoted cell may hold.
  if (file.text().contains('"')) return;
  expect(io::Table(file, shape, request, tasks, {0, 2}).rows() +
             io::Table(file, shape, request, tasks, {1, 2}).rows() ==
         table.rows());
}

void read_data(const io::TextFile& file, const io::TableRequest& request, Tasks& tasks) {
  const io::Table table = io::Table::of_data(file, request, tasks);
  const Buffer<double>& values = table.numbers(request.response);
  expect(std::ssize(values) == table.rows());
  io::OutputFile output("/dev/null");
  io::write_extended_table(output, table, {{"sd", values.data()}}, tasks);
  const DataFrame frame = table.frame(request.columns);
  const CovariateCoding coding(frame, values);
  expect(coding.expand(frame, values).rows == table.rows());
  if (frame[0].levels.empty()) expect(as_times(frame[0]).values.size() == values.size());
}

void read(std::string_view bytes) {
  if (bytes.empty()) return;
  const io::TextFile file({"input", bytes.substr(1)});
  Tasks tasks(options);
  switch (static_cast<unsigned char>(bytes[0]) % 4) {
    case 0:
      return read_nodes(file, {"value"}, tasks);
    case 1:
      return read_nodes(file, {"node", "value"}, tasks);
    case 2:
      return read_data(file, {"value", {"node"}, {}, {"-99", "?"}, 3}, tasks);
    default:
      return read_data(file, {"2", {"1"}}, tasks);
  }
}

}  // namespace gmrf::fuzz
