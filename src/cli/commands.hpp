// The commands, and what the command line tells each. An empty path is an option not given.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gmrf/imaging/inpaint.hpp"
#include "gmrf/recipes/areal.hpp"
#include "gmrf/support/options.hpp"

namespace gmrf::cli {

struct SolveArguments {
  std::string precision;
  std::string mean;
  std::string linear;
  std::string fix;
  std::string observe;
  std::vector<std::string> missing;
  bool sum_to_zero = false;
  Index samples = 0;
  std::uint64_t seed = 0;
  std::string output;
  std::string report;
};

struct MarginalArguments {
  std::string precision;
  std::string keep;
  std::string output;
};

struct ArealArguments {
  std::string graph;
  std::string data;
  std::string value;
  std::vector<std::string> missing;
  std::string id;
  std::vector<std::string> covariates;
  std::string expected;
  std::string exposure;
  std::string trials;
  ArealModel model = ArealModel::bym2;
  std::optional<Family> family;
  Method method = Method::bayes;
  std::string output;
  std::string report;
};

struct InpaintArguments {
  std::string image;
  std::string mask;
  bool invert_mask = false;
  Index grow = 0;
  InpaintSettings settings;
  std::string output;
  std::string sd;
  std::string side_by_side;
};

struct KrigeArguments {
  std::string data;
  std::string x;
  std::string y;
  std::string value;
  std::vector<std::string> missing;
  std::vector<std::string> covariates;
  std::string time;
  bool sphere = false;
  bool no_trend = false;
  Index nodes = 0;
  std::string mesh;
  std::string at;
  std::optional<double> grid;
  std::string output;
  std::string map;
  std::string report;
};

void run_solve(const SolveArguments& arguments, const Options& options);
void run_marginal(const MarginalArguments& arguments, const Options& options);
void run_areal(const ArealArguments& arguments, const Options& options);
void run_inpaint(const InpaintArguments& arguments, const Options& options);
void run_krige(const KrigeArguments& arguments, const Options& options);

}  // namespace gmrf::cli
