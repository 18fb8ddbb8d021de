// Every reader gives the clean file's result for each way in which people save it.
#include <algorithm>
#include <cctype>
#include <sstream>

#include "cli/program.hpp"

using namespace gmrf::testing;

namespace {

/// In a clean file's text, ~ separates cells and @ precedes a whole number that is an id.
struct Reader {
  std::string file;
  std::string text;
  std::string arguments;

  [[nodiscard]] bool is_table() const { return file.ends_with(".csv"); }
};

const std::string krige = "krige sites.csv --x x --y y --value z --mesh ";
const std::string areal = " regions.csv --value cases --expected e --method ml --id ";

const std::vector<Reader> readers{
    {"q.mtx",
     "%%MatrixMarket matrix coordinate real symmetric\n3~3~4\n@1~@1~2.5\n@2~@1~-1.25\n@2~@2~3\n"
     "@3~@3~0.5\n",
     "solve q.mtx"},
    {"h.mtx", "%%MatrixMarket matrix array real general\n3~1\n1.5\n2\n-3.25\n",
     "solve q.mtx --linear h.mtx"},
    {"h.csv", "linear\n1.5\n2\n-3.25\n", "solve q.mtx --linear h.csv"},
    {"mean.csv", "node~mean\n@2~1.5\n@1~2\n@3~-3.25\n", "solve q.mtx --mean mean.csv"},
    {"fix.csv", "node~value\n@2~1.5\n", "solve q.mtx --fix fix.csv"},
    {"data.csv", "node~value~sd\n@2~1.5~0.5\n@1~NA~1\n@3~2~1.25\n@1~~\n",
     "solve q.mtx --observe data.csv"},
    {"keep.csv", "node\n@3\n@1\n", "marginal q.mtx --keep keep.csv"},
    {"sites.csv",
     "x~y~z\n0.5~0.25~1.5\n1.5~0.5~2.75\n0.25~1.5~\n1~1~2.5\n1.75~1.5~4\n0.5~1.75~NA\n0.75~0.5~1\n"
     "0.25~1~0.5\n",
     krige + "mesh.off"},
    {"mesh.off",
     "OFF\n5~3~0\n0~0~0\n2.5~0~0\n2.5~2~0\n0~2.25~0\n1~1.25~0\n4~@4~@0~@1~@2\n3~@2~@3~@4\n"
     "3~@3~@0~@4\n",
     krige + "mesh.off"},
    {"mesh.obj", "v~0~0~0\nv~2.5~0~0\nv~2.5~2~0\nv~0~2.25~0\nf~@1/1~@2/2~@3/3~-1\n",
     krige + "mesh.obj"},
    {"at.csv", "x~y\n0.5~1\n2~0.25\n", krige + "mesh.off --at at.csv"},
    {"regions.csv",
     "id~name~cases~e\n@2~Bay~3~5.5\n@1~Ash~9~4.25\n@3~Cove~~6\n@4~Dale~20~7.5\n@3~Cove~NA~1\n",
     "areal from_0.graph" + areal + "id"},
    {"from_0.graph", "4\n@0~1~@1\n@1~2~@0~@2\n@2~2~@1~@3\n@3~1~@2~NA\n",
     "areal from_0.graph" + areal + "id"},
    {"names.gal", "0~4~map~name\nAsh~1\nBay\nBay~2\nAsh~Cove\nCove~1\nBay\nDale~0\n\n",
     "areal names.gal" + areal + "name"}};

std::string replaced(const std::string& text, char old, const std::string& substitute) {
  std::string result;
  for (const char c : text) result += c == old ? substitute : std::string(1, c);
  return result;
}

/// change(cell, line, column) replaces each cell of the lines that have any.
std::string each_cell(const std::string& text,
                      const std::function<std::string(std::string, int, int)>& change) {
  std::istringstream lines(text);
  std::string result;
  int number = 0;
  for (std::string line; std::getline(lines, line); result += '\n', ++number) {
    std::istringstream cells(line.empty() ? "" : line + '~');
    int column = 0;
    for (std::string cell; std::getline(cells, cell, '~'); ++column) {
      result += (column > 0 ? "~" : "") + change(cell, number, column);
    }
  }
  return result;
}

/// The text, with any separators and ids that are left in their usual form.
std::string saved(const Reader& reader, const std::string& text) {
  return replaced(replaced(text, '~', reader.is_table() ? "," : " "), '@', "");
}

std::string in_utf16(const std::string& ascii) {
  std::string text = "\xFF\xFE";
  for (const char c : ascii) text += {c, '\0'};
  return text;
}

std::vector<std::string> forms_of(const Reader& reader) {
  const std::string& text = reader.text;
  const std::string tabs = replaced(text, '~', "\t");
  std::string capitals = text;
  for (char& c : capitals) c = static_cast<char>(std::toupper(c));
  std::vector<std::string> forms{
      "\uFEFF" + replaced(text, '\n', "\r\n"),
      replaced(text, '\n', "\r"),
      "Survey of May, 2024\n\n" + replaced(text, '\n', "\n\n"),
      replaced(replaced(text, '~', ";"), '.', ","),
      in_utf16(replaced(saved(reader, tabs), '\n', "\r\n")),
      capitals,
      replaced(text, '@', "00"),
      each_cell(text, [](const std::string& cell, int, int) { return '"' + cell + '"'; }),
      each_cell(text, [](const std::string& cell, int, int) {
        return cell.find('.') == std::string::npos ? cell : cell + "D+00";
      })};
  if (!reader.is_table()) return forms;
  // R's write.csv and write.table.
  for (const std::string heading : {"\"\"~", ""}) {
    forms.push_back(each_cell(text, [&](const std::string& cell, int line, int column) {
      return (column > 0 ? "" : line == 0 ? heading : '"' + std::to_string(line) + "\"~") + cell;
    }));
  }
  return forms;
}

struct CleanFiles : Program {
  CleanFiles() {
    for (const Reader& reader : readers) write(reader.file, saved(reader, reader.text));
  }

  /// The last two cells of each row, which are always computed.
  [[nodiscard]] std::string result(const Reader& reader) const {
    std::istringstream lines(run(reader.arguments + " --threads 1 -o -"));
    std::string ends;
    for (std::string line; std::getline(lines, line);) {
      ends += line.substr(line.rfind(',', line.rfind(',') - 1) + 1) + '\n';
    }
    return ends;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(forms, CleanFiles)

BOOST_AUTO_TEST_CASE(each_reader_gives_the_clean_result) {
  for (const Reader& reader : readers) {
    const std::string clean = result(reader);
    for (const std::string& form : forms_of(reader)) {
      write(reader.file, saved(reader, form));
      BOOST_TEST_CONTEXT(read(reader.file)) BOOST_TEST(result(reader) == clean);
    }
    write(reader.file, saved(reader, reader.text));
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_mesh_or_text_is_named_with_its_line) {
  const std::string triangle = "v 0 0 0\nv 9 0 0\nv 0 9 0\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"ply\n", "m: this is not a mesh"},
           {"\xFF\xFEv", "m: this UTF-16 text is damaged"},
           {triangle, "m: the mesh has no faces"},
           {triangle + "f 1 2 4\n", "m:4: the corner \"4\" is not a vertex"},
           {triangle + "f 1 2 3\nf 1 2 2\n", "m:5: this face has a triangle with no area"},
           {triangle + "f 1 2 3\nf 3 2 1\n", "m:5: this face overlaps that on line 4"},
           {triangle + "v 1 1 0\nf 1 2 3\nf 1 2 4\n", "m:6: this face overlaps that on line 5"},
           {triangle + "v 9 9 1\nf 1 2 4 3\n", "m:4: this vertex has another z"},
           {triangle + "v 9 0 0\nf 1 2 3\nf 1 4 3\n", "m:4: this vertex is at the same place"},
           {"OFF 3 1\n0 0\n9 NA\n", "m:3: the coordinate \"NA\""},
           {"OFF 3 1\n0 0\n1,250 0\n0 9\n3 0 1 2\n", "m:3: the comma in \"1,250\""},
           {"OFF 3 1\n0 0\n9 0\n0 9\n3 0 1 2\n3 0 1 2\n", "m:6: there is more than"},
           {"OFF 3 1\n0 0\n2 0\n0 1.5\n3 0 1 2\n", "sites.csv:3: this place lies outside"}}) {
    write("m", text);
    check_refused(krige + "m -o out.csv", message);
  }
}

BOOST_AUTO_TEST_SUITE_END()
