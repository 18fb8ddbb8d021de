// Solves a pose graph from a g2o file, and writes every pose with its covariance, and a picture.
#include <CLI/CLI.hpp>
#include <iostream>

#include "job.hpp"

int main(int argc, char** argv) {
  std::string input;
  std::string stem;
  std::ptrdiff_t window = 0;
  CLI::App app("Solves a 2-D or 3-D pose graph, with every pose's covariance.");
  app.add_option("graph", input, "A .g2o file")->required();
  app.add_option("output", stem, "Writes OUTPUT.csv and OUTPUT.svg")->required();
  app.add_option("--window", window, "Estimate online, keeping only this many poses")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  try {
    pose_graph::solve_file(input, stem, window);
  } catch (const std::exception& error) {
    std::cerr << "pose_graph: " << error.what() << '\n';
    return 2;
  }
}
