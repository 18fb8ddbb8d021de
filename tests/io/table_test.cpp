#include "io/tables/table.hpp"

#include <cmath>
#include <random>

#include "common/files.hpp"
#include "io/tables/text_writers.hpp"

using namespace gmrf;
using namespace gmrf::testing;

namespace {

struct Tables : Folder {
  std::vector<std::string> missing;

  /// The named columns, one after another.
  [[nodiscard]] std::vector<double> cells(const std::string& text,
                                          const std::vector<std::string>& names) const {
    Tasks tasks({});
    std::vector<double> all;
    const io::TextFile file(write("t.csv", text));
    const io::Table table(file, io::find_shape(file, names, io::TableKind::nodes),
                          {names.back(), names, {}, missing}, tasks);
    for (const std::string& name : names) all.append_range(table.numbers(name));
    return all;
  }

  void check_refused(const std::string& text, const std::vector<std::string>& names,
                     const std::string& message) const {
    BOOST_TEST(mentions(refusal([&] { static_cast<void>(cells(text, names)); }), message));
  }

  [[nodiscard]] io::Table data(const std::string& text, const io::TableRequest& request) const {
    Tasks tasks({});
    return io::Table::of_data(io::TextFile(write("t.csv", text)), request, tasks);
  }

  /// The response of a table of data, with 0 for NaN.
  [[nodiscard]] std::vector<double> response(const std::string& text,
                                             const io::TableRequest& request = {"v"}) const {
    std::vector<double> values(std::from_range, data(text, request).numbers(request.response));
    std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, 0);
    return values;
  }

  void check_data_refused(const std::string& text, const std::string& message,
                          const io::TableRequest& request = {"v"}) const {
    BOOST_TEST(mentions(refusal([&] { static_cast<void>(response(text, request)); }), message));
  }
};

using Numbers = std::vector<double>;

const std::vector<std::string> pair{"node", "value"};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(table, Tables)

BOOST_AUTO_TEST_CASE(two_columns_as_people_save_them) {
  for (const char* text : {
           "node,value\n3,1.5\n7,-250\n",
           "3,1.5\n7,-250",
           "\uFEFF3,1.5\r\n7,-250\r\n",
           "node,value\r3,1.5\r7,-250\r",
           "node\tvalue\n3\t1.5\n7\t-250\n",
           "  3   1.5\n  7  -250\n",
           "node | value\n3 | 1.5\n7 | -250\n",
           "Node;VALUE\n3;1,5\n7;-250\n",
           "3;1,5\n7;-250,0\n",
           "sep=;\nnode;value\n3;1,500\n7;-250\n",
           "node,value\n3,\"1,5\"\n7,-250\n",
           "\"node\", \"value\"\n\"3\", \"1.5\"\n\"7\", \"-250\"\n",
           "\"\",\"node\",\"value\"\n\"1\",3,1.5\n\"2\",7,-250\n",
           "\"node\" \"value\"\n\"1\" 3 1.5\n\"2\" 7 -250\n",
           ",site,height\n0,3,1.5\n1,7,-250\n",
           "value,node\n1.5,3\n-250,7\n",
           "value,site\n1.5,3\n-250,7\n",
           "# value,node\n1.5e+00,3.0e+00\n-2.5e+02,7.0e+00\n",
           "Survey,2024\n,\nnode,value\n\n3,1.5\n,\n# checked\n7,-250\n\n",
           "node\tvalue\n1\t3\t1.5\n2\t7\t-250\n",
           "Fixed, 2024\nnode;value\n3;1,5\n7;-250,0\n",
           "2024\nnode,value\n3,1.5\n#5,9\n7,-250\n",
           "station,node,value\n\"#1\",3,1.5\nTotal,7,-250\n",
           "\"node\",\"value\",\"note\"\n\"a\",3,1.5,\n\"b\",7,-250,\"wet\"\n",
           ",0,1\n0,3,1.5\n1,7,-250\n",
           "Fixed nodes\n3,1.5\n7,-250\n",
           "# value per node\n3 1.5\n7 -250\n",
           "The value at each node\nvalue node\n1.5 3\n-250 7\n",
           "node,value,note\r3,1.5,\"a\nb\"\r7,-250,c\r",
           "node,value\r\r\n3,1.5\r\r\n7,-250\r\r\n",
           ",3,1.5,\n,7,-250,\n",
           "node,value\n003,+.15D+01\n007,\u2212250\n",
           "note,node,value\n\"a, \"\"b\"\"\n4,4\",3,1.5\n5\" pipe,7,-250\n",
       }) {
    BOOST_TEST_CONTEXT(text)
    BOOST_TEST(cells(text, pair) == (std::vector<double>{3, 7, 1.5, -250}));
  }
}

BOOST_AUTO_TEST_CASE(one_column_as_people_save_it) {
  for (const char* text :
       {"1.5\n2\n", "mean\n1.5\n2\n", "Prior mean\n1,5\n2\n", "1,5\n2\n", "value\n1,5\n2,0\n",
        "\"1,5\"\n\"2\"\n", "1.5,\n2,\n", "\"\",\"x\"\n\"1\",1.5\n\"2\",2\n",
        "\"x\"\n\"1\" 1.5\n\"2\" 2\n", "node,value\n1,1.5\n2,2\n"}) {
    BOOST_TEST_CONTEXT(text) BOOST_TEST(cells(text, {"value"}) == (std::vector<double>{1.5, 2}));
  }
  BOOST_TEST(cells("Mittel\n0,5\n2,5\n", {"value"}) == (std::vector<double>{0.5, 2.5}));
}

BOOST_AUTO_TEST_CASE(thousands_marks_are_read_where_the_file_shows_that_they_are) {
  for (const char* text :
       {"\"1,250\",\"-2,000,300.5\"\n", "1.250;-2.000.300,5\n", "1'250;-2'000'300.5\n",
        "1\u00A0250\t-2\u202F000\u202F300,5\n", "node;value;cost\n1.250;-2000300,5;4.000,25\n"}) {
    BOOST_TEST_CONTEXT(text)
    BOOST_TEST(cells(text, pair) == (std::vector<double>{1250, -2000300.5}));
  }
  for (const char* text : {"1,1.250\n", "1\t1.250\n", "1;1,250\n"}) {
    BOOST_TEST_CONTEXT(text) BOOST_TEST(cells(text, pair) == (std::vector<double>{1, 1.25}));
  }
}

BOOST_AUTO_TEST_CASE(a_table_may_have_no_rows) {
  for (const char* text : {"", "\n", "node,value\n"}) BOOST_TEST(cells(text, pair).empty());
}

BOOST_AUTO_TEST_CASE(missing_cells_are_nan) {
  const std::vector<double> all = cells("1,NA\n2,\n3,null\n4,#N/A\n5,6\n", pair);
  for (int row = 0; row < 4; ++row) BOOST_TEST(std::isnan(all.at(5 + row)));
  BOOST_TEST(all.at(9) == 6);
  BOOST_TEST(cells("1,\n2,6\n", pair).at(3) == 6);
}

BOOST_AUTO_TEST_CASE(a_last_row_that_only_resembles_a_total_is_a_row) {
  for (const char* text : {"node,value,site\n1,2,A\n2,3,B\n3,5,Summit\n",
                           "node,value,kind\n1,2,total N\n2,3,total N\n3,5,total N\n"}) {
    BOOST_TEST(cells(text, pair) == (std::vector<double>{1, 2, 3, 2, 3, 5}));
  }
}

BOOST_AUTO_TEST_CASE(faults_and_ambiguities_are_named_with_their_line) {
  check_refused("node,value\n1,2\n\n2,abc\n", pair, "t.csv:4: the value \"abc\" is not a finite");
  check_refused("x,2\n2,3\n", pair, "t.csv:1: the node \"x\"");
  check_refused("1,2\n#REF!,3\n", pair, "t.csv:2: the node \"#REF!\"");
  check_refused("#DIV/0!\n2\n", {"node"}, "t.csv:1: the node \"#DIV/0!\"");
  check_refused("1,inf\n", pair, "t.csv:1: the value \"inf\"");
  check_refused("1\n2,3\n4,5\n", pair, "t.csv:1: expected the columns node,value");
  check_refused("1,2,3\n", pair, "t.csv:1: expected the columns node,value");
  check_refused("node,value\n1,2\n2,3,5\n", pair, "t.csv:3: this row has 3 cells");
  check_refused("node,value\n1,2,5\n2,3,5\n", pair, "t.csv:2: this row has 3 cells");
  check_refused("node,VALUE,Value\n1,2,3\n", pair, "t.csv:1: 2 columns are named \"value\"");
  check_refused("node,value\n1,\"2\n", pair, "t.csv:2: a quotation mark is never closed");
  check_refused("node,value\n1,\"1,250\"\n", pair, "t.csv:2: the comma in \"1,250\" may be");
  check_refused("1;1.250\n2;2,5\n", pair,
                "t.csv:2: \"2,5\" does not agree with \"1.250\" on line 1");
  check_refused("1;1.250\n2;300\n", pair, "t.csv:1: the point in \"1.250\" may be");
  check_refused("node\tvalue\tage\n1\t1.250\t2,5\n", pair, "t.csv:2: \"2,5\" does not agree");
  check_refused("1;1,250.5\n2;2,5\n", pair, "t.csv:1: \"1,250.5\" does not agree with \"2,5\"");
  check_refused("1;12,34.5\n", pair, "t.csv:1: the value \"12,34.5\" is not");
  check_refused("site,node,value\n#1,1,2\nA,2,3\n", pair, "t.csv:2: \"#1,1,2\" may be a row or");
  check_refused("site,node,value\nA,1,2\nB,2,3\nTotal,3,5\n", pair,
                "t.csv:4: this row is the total");
  check_refused("some words\n", pair, "t.csv:1: expected the columns");
  check_refused("1,5\n2,5\n", {"value"}, "t.csv:1: expected the column value");
  check_refused("Means for May\n1,10\n2,20\n", {"value"}, "t.csv:2: expected the column value");
  check_refused("node\n1 3\n", {"node"}, "t.csv:2: the node \"1 3\"");
  check_refused("node;value;month\n1;1.250;05.2024\n", pair, "t.csv:2: the point in \"1.250\"");
  check_refused("node\tvalue\tplots\n1\t1,250\t1,2\n", pair, "t.csv:2: the comma in \"1,250\"");
  check_refused("node,value,site\n1,5,\"Old\n2,6,b\n3,7,\"New\n", pair,
                "t.csv:2: a quotation mark is not closed");
}

BOOST_AUTO_TEST_CASE(the_header_is_the_line_that_names_the_columns_and_fits_the_rows) {
  for (const char* text :
       {"Run 3\nx\tv\tw\n1\t4\t9\n2\t\t9\n3\t6\n", "3,3\nx,v,w\n1,4,9\n2,,9\n3,6,9\n",
        "# x, v\n1 4\n2 NA\n3 6\n", "# x v\nv,x\n4,1\n,2\n6,3\n",
        "s\tx\tv\tw\nA\t1\t4\t9\nPlot 2\t2\t\t9\n####\t3\t6\t9\n",
        "\"x\",\"v\",\"note\"\n\"1\",1,4,\n\"2\",2,,\n\"3\",3,6,\n"}) {
    BOOST_TEST_CONTEXT(text) BOOST_TEST(response(text, {"v", {"x"}}) == (Numbers{4, 0, 6}));
  }
  check_data_refused("A,1\ns,v\nB,2\n", "t.csv:1: \"A,1\" reads as a row");
  check_data_refused("s,v\nA,1\ns,v\nB,2\n", "t.csv:3: this is a second header");
  check_data_refused("s,2020\nA,1\ns,2020\n", "t.csv:3: this is a second header", {"2020"});
  check_data_refused("s,v\nA,1\nsee sheet 2\n", "t.csv:3: this row has 1 cell,");
  check_data_refused("s v w\nA 1 2\nB 3\n", "t.csv:3: this row has 2 cells");
  check_data_refused("a;v;b,v\n1;2;3,4\n", "may be separated by");
  check_data_refused("s\tv\nA\t2.050\nB\t870\n", "t.csv:2: the point in \"2.050\" may be");
}

BOOST_AUTO_TEST_CASE(columns_may_be_given_by_position) {
  const io::TableRequest third{"3", {"1", "2"}};
  BOOST_TEST(response("9 8 7\n1 2 3\n", third) == (Numbers{7, 3}));
  BOOST_TEST(response("3,1,2\n5,5,4\n", third) == (Numbers{2, 4}));
  BOOST_TEST(response("a,b,c\n5,5,4\n", third) == Numbers{4});
  BOOST_TEST(response("id,1,2,3\n9,5,6,7\n", third) == Numbers{7});
  check_data_refused("1,2,3\n5,5,4\n", "may be a header or a row", third);
  check_data_refused("1 2\n3 4\n", "give each column's position");
}

BOOST_AUTO_TEST_CASE(sums_and_means_are_a_footer_unless_chance_explains_them) {
  const std::string rows = "s,x,v,year\nA,17,2,2020\nB,45,9,2020\nC,83,7,2020\nD,64,2,2020\n";
  const io::TableRequest request{"v", {"x", "year"}};
  for (const char* footer : {"Razem,209,20,8080\n", "Razem,,20,\nŚrednia,52.25,5.00,2020\n",
                             "Średnia,52.25,5.00,2020\n", "Average,52,5,2020\n"}) {
    BOOST_TEST_CONTEXT(footer)
    BOOST_TEST(response(rows + footer, request) == (Numbers{2, 9, 7, 2}));
  }
  BOOST_TEST(response(rows + "E,30,5,2020\n").size() == 5);
  BOOST_TEST(response(rows + "Centre,52.25,,2020\n", request).size() == 5);
  check_data_refused(rows + "Total,0,20,0\n", "t.csv:6: this row is the total", request);
  check_data_refused(rows + "Razem,209,20,0\nMax,83,9,0\n", "t.csv:6: this row is", request);
}

BOOST_AUTO_TEST_CASE(other_summaries_are_refused) {
  const std::string rows = "a,1.5,20.25\nb,2.5,31.5\nc,7,12\nd,4,18.75\n";
  const io::TableRequest request{"v", {"x"}};
  const auto check = [&](const std::string& body, const std::string& place) {
    check_data_refused("name,x,v\n" + body, place + ": this row is the total", request);
  };
  check(rows + "Min,1.5,12\nMax,7,31.5\nMean,3.75,20.625\n", "t.csv:6");
  check(rows + "Hajonta,2.4,8.1\nYhteensä,15,82.5\n", "t.csv:6");
  check(rows + "Median,3.25,19.5\n", "t.csv:6");
  check(rows + ",15,82.5\n", "t.csv:6");
  check("Yhteensä,15,82.5\n" + rows, "t.csv:2");
  BOOST_TEST(response("kind,v\nmin,1\nmax,9\nmin,2\nmax,7\n") == (Numbers{1, 9, 2, 7}));
}

BOOST_AUTO_TEST_CASE(lines_that_are_easily_mistaken_are_read_rightly_or_refused) {
  check_refused("node,value,note\n1,2,\"\n2,4,wet\n3,6,\"\n", pair, "t.csv:3: this reads as a row");
  check_refused("# node value variance\n1 2 4\n", {"node", "value", "sd"}, "expected the columns");
  check_data_refused("0,1,2\n5,3,8\n2,2,9\n", "header or a row", {"3", {"1", "2"}});
  BOOST_TEST(response("Year,2021,,\nname,x,y,v\na,1,2,3\n", {"v", {"x", "y"}}) == Numbers{3});
  const io::Table censored = data("v,c\n1,<0.5\n2,<0.5\n3,1.2\n4,2.8\n", {"v", {"c"}});
  BOOST_TEST(mentions(refusal([&] { (void)censored.column("c"); }), "t.csv:2: the c has numbers"));
}

BOOST_AUTO_TEST_CASE(a_code_for_a_missing_value_must_be_declared_or_denied) {
  for (const std::string code :
       {"-9999", "-999.0", "-99.9", "9999", "1e20", "9.96921e36", "-32768"}) {
    const std::string text = "v\n12\n" + code + "\n15\n";
    check_data_refused(text, "t.csv:3: the v ");
    BOOST_TEST(response(text, {.response = "v", .missing = {code}}) == (Numbers{12, 0, 15}));
    BOOST_TEST(response(text, {.response = "v", .missing = {"none"}})[1] == std::stod(code));
  }
  BOOST_TEST(response("v\n1\nND\n", {.response = "v", .missing = {"ND"}}) == (Numbers{1, 0}));
  for (const char* text : {"v\n1003\n999\n1002\n", "v\n-700\n-999\n40\n", "v\n1\n5000\n2\n"}) {
    BOOST_TEST(response(text).size() == 3);
  }
}

BOOST_AUTO_TEST_CASE(empty_rows_count_only_where_order_needs_them) {
  const std::string text = "v,e\n3,1\n,\n4,1\n,\n,\n";
  BOOST_TEST(response(text) == (Numbers{3, 4}));
  BOOST_TEST(response(text, {.response = "v", .ordered_rows = 3}) == (Numbers{3, 0, 4}));
  BOOST_TEST(response(text, {.response = "v", .ordered_rows = 4}) == (Numbers{3, 4}));
}

BOOST_AUTO_TEST_CASE(a_column_is_what_most_of_its_cells_are) {
  const io::Table table =
      data("d,c,n,e\n1970-01-03,wood,1,a\nNA,7,about 2,#REF!\n1970-02-01,bog,3,b\n",
           {"", {"d", "c", "n", "e"}});
  BOOST_TEST(table.column("d").values[2] == 31);
  BOOST_TEST(table.column("c").levels == (std::vector<std::string>{"7", "bog", "wood"}));
  for (const char* name : {"n", "e"}) {
    BOOST_TEST(mentions(refusal([&] { static_cast<void>(table.column(name)); }), "t.csv:3: "));
  }
}

BOOST_AUTO_TEST_CASE(a_written_table_reads_back_exactly) {
  missing = {"none"};
  std::mt19937_64 random(2);
  std::vector<double> values{5e-324, -1.7976931348623157e308, -2.2250738585072014e-308, 0.1};
  while (values.size() < 200'000) {
    values.push_back(
        std::ldexp(-static_cast<double>(random()), static_cast<int>(random() % 200) - 160));
  }
  std::vector<double> expected;
  for (std::size_t row = 1; row <= values.size(); ++row) expected.push_back(row);
  expected.insert(expected.end(), values.begin(), values.end());
  for (const int threads : {1, 2}) {
    Tasks tasks({.threads = threads});
    io::Outputs outputs;
    io::write_node_table(outputs.add(path("out.csv")), std::ssize(values),
                         {{"value", values.data()}}, tasks);
    outputs.commit();
    BOOST_TEST((cells(read("out.csv"), pair) == expected));
  }
}

BOOST_AUTO_TEST_CASE(a_table_with_a_header_is_repeated_as_plain_csv) {
  Tasks tasks({});
  const auto repeated = [&](const std::string& text) {
    const io::Table table = io::Table::of_data(io::TextFile(write("t.csv", text)), {"x"}, tasks);
    io::Outputs outputs;
    io::write_extended_table(outputs.add(path("out.csv")), table,
                             {{"sd", table.numbers("x").data()}}, tasks);
    outputs.commit();
    return read("out.csv");
  };
  BOOST_TEST(repeated("X,x,sd,note\n1,2.50,3\n") == "X,x,input_sd,note,sd\n1,2.50,3,,2.5\n");
  BOOST_TEST(repeated("Title\nName;X\r\nHam, \"Lower\";1,5\r\n\"a\"\"\nb\";2\r\n") ==
             "Name,X,sd\n\"Ham, \"\"Lower\"\"\",1.5,1.5\n\"a\"\"\nb\",2,2\n");
  BOOST_TEST(repeated("\"x\" \"y\"\n\"1\" 5 6\n") == ",x,y,sd\n1,5,6,5\n");
  BOOST_TEST(repeated("x,=h,b,c,d,e,f,g\n-1,=1+2,+A1,-2+3,@x,-,+5,-1e-3\n") ==
             "x,'=h,b,c,d,e,f,g,sd\n-1,'=1+2,'+A1,'-2+3,'@x,-,+5,-1e-3,-1\n");
  BOOST_TEST(repeated("#,x,zip,key,lot\n\"#1\",0.5,01001,1234567890123456,12D3\n") ==
             "\"#\",x,zip,key,lot,sd\n\"#1\",0.5,\"01001\",\"1234567890123456\",12D3,0.5\n");
  BOOST_TEST(repeated("x;cost;lots\n\u22121,5D+01;1.250;1,2\n2;2.000,5;none\n") ==
             "x,cost,lots,sd\n-1.5e+01,1250,\"1,2\",-15\n2,2000.5,none,2\n");
  BOOST_TEST(repeated("x,key\n1.250,12.345.678\n") == "x,key,sd\n1.250,12.345.678,1.25\n");
  BOOST_TEST(repeated("x,lots\n1.5,\"1,2\"\n") == "x,lots,sd\n1.5,\"1,2\",1.5\n");
  BOOST_TEST(repeated("x,lots,id\n1,\"1,2\",1D-3\n") == "x,lots,id,sd\n1,\"1,2\",1D-3,1\n");
  BOOST_TEST(repeated("x\tph\n1,5\t6,5\n") == "x,ph,sd\n1.5,6.5,1.5\n");
  BOOST_TEST(repeated("x\tcost\n2\t1,250\n") == "x,cost,sd\n2,\"1,250\",2\n");
  BOOST_TEST(mentions(refusal([&] { repeated("East\n1\n"); }),
                      "t.csv:1: there is no column \"x\" among \"East\""));
  BOOST_TEST(mentions(refusal([&] { repeated("x,y\n"); }), "there are no rows"));
}

BOOST_AUTO_TEST_SUITE_END()
