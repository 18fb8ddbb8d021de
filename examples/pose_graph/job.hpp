#pragma once

#include <cstddef>
#include <string>

namespace pose_graph {

/// Solves the g2o file `input`, and writes `stem`.csv and `stem`.svg. With a `window` above zero it
/// estimates online, keeping only that many poses.
void solve_file(const std::string& input, const std::string& stem, std::ptrdiff_t window);

}  // namespace pose_graph
