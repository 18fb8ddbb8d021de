#include "sparse/import.hpp"
#include "support/format.hpp"

#include <array>
#include <atomic>
#include <cmath>
#include <limits>

#include "sparse/columns.hpp"
#include "sparse/digits.hpp"
#include "sparse/symmetry.hpp"
#include "support/messages.hpp"

namespace gmrf {
namespace {

/// Leaves room for padding a front of all the nodes.
constexpr Index most_nodes = std::numeric_limits<Node>::max() - 64;

/// Runs check(begin, end) in parallel; if it finds several faults, the first one is reported.
template <class Check>
void check_ranges(Tasks& tasks, Index count, Index grain, const Check& check) {
  try {
    tasks.for_ranges(count, grain, check);
  } catch (const InvalidInput&) {
    check(0, count);
    throw;
  }
}

std::string shape_text(Index rows, Index columns) {
  return std::to_string(rows) + " by " + std::to_string(columns);
}

/// The user's (row, column) of an entry at (inner, outer) in storage.
std::vector<Index> place(const SparseView& view, Index inner, Index outer) {
  return view.row_major ? std::vector{outer, inner} : std::vector{inner, outer};
}

/// A pattern of the view's stored shape, with its columns' starts checked and gaps closed.
Pattern outline(const SparseView& view, const std::string& name) {
  if (std::min(view.rows, view.columns) < 0 || std::max(view.rows, view.columns) > most_nodes) {
    throw InvalidInput(formatted("{} is {}, but sizes must lie between 0 and {}", name,
                                 shape_text(view.rows, view.columns), most_nodes));
  }
  const auto outer = static_cast<Node>(view.row_major ? view.rows : view.columns);
  const auto inner = static_cast<Node>(view.row_major ? view.columns : view.rows);
  const bool has_gaps = view.counts.size > 0;
  if (outer > 0 && (view.starts.size != outer + 1 || (has_gaps && view.counts.size != outer))) {
    throw InvalidInput(name + " has index arrays of the wrong length for its size");
  }
  Pattern pattern{inner, outer, Buffer<Index>(outer + 1), {}};
  Index total = pattern.starts[0] = 0;
  for (Node j = 0; j < outer; ++j) {
    // No difference is taken that could overflow.
    const bool has_count = view.starts[j] >= 0 && (has_gaps || view.starts[j + 1] >= 0);
    const Index count = has_count ? view.count(j) : -1;
    if (count < 0 || count > view.indices.size - view.starts[j]) {
      throw InvalidInput(name + " has a " + (view.row_major ? "row" : "column") +
                             ", {}, that lies outside its arrays",
                         {j});
    }
    pattern.starts[j + 1] = total += count;
  }
  pattern.indices.resize(total);
  return pattern;
}

/// The view as it is stored: transposed, if it is row-major. Values outside `triangle` are not
/// checked, and absent values are zeros.
SparseMatrix copy_as_stored(const SparseView& view, Triangle triangle, const std::string& name,
                            Tasks& tasks) {
  Pattern pattern = outline(view, name);
  Buffer<double> values(pattern.entries());
  std::atomic<bool> is_sorted{true};
  check_ranges(tasks, pattern.columns, columns_per_task, [&](Index begin, Index end) {
    bool increasing = true;
    for (Index j = begin; j < end; ++j) {
      Index previous = -1;
      for (Index e = pattern.starts[j], from = view.starts[j]; e < pattern.starts[j + 1];
           ++e, ++from) {
        const Index i = view.indices[from];
        const double value = view.values != nullptr ? view.values[from] : 0;
        if (i < 0 || i >= pattern.rows) {
          throw InvalidInput(
              name + " is " + shape_text(view.rows, view.columns) + " but has an entry at ({}, {})",
              place(view, i, j));
        }
        if (!std::isfinite(value) && is_in_triangle(i, j, triangle)) {
          throw InvalidInput(name + " has " + non_finite_text(value) + " at ({}, {})",
                             place(view, i, j));
        }
        increasing &= std::exchange(previous, i) < i;
        pattern.indices[e] = static_cast<Node>(i);
        values[e] = value;
      }
    }
    if (!increasing) is_sorted = false;
  });
  SparseMatrix matrix{std::make_shared<const Pattern>(std::move(pattern)), std::move(values)};
  if (is_sorted) return matrix;
  Buffer<Triplet> entries;
  entries.reserve(matrix.values.size());
  for_each_entry(matrix, [&](Node i, Node j, double value) { entries.push_back({i, j, value}); });
  matrix = from_triplets(matrix.rows(), matrix.columns(), entries);
  for_each_entry(matrix, [&](Node i, Node j, double sum) {
    if (std::isfinite(sum) || !is_in_triangle(i, j, triangle)) return;
    throw InvalidInput(name + " has entries at ({}, {}) whose sum overflows", place(view, i, j));
  });
  return matrix;
}

/// Whether all nonzeros off the diagonal lie in `triangle`, and there are some.
bool holds_only(const SparseMatrix& matrix, Triangle triangle) {
  std::array<bool, 2> has_nonzero{};
  for_each_entry(matrix, [&](Node i, Node j, double value) {
    has_nonzero[is_in_triangle(i, j, triangle) ? 1 : 0] |= i != j && value != 0;
  });
  return has_nonzero[1] && !has_nonzero[0];
}

Triangle opposite(Triangle triangle) {
  return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

std::string triangle_text(const SparseView& view, Triangle stored) {
  return (stored == Triangle::lower) != view.row_major ? "lower" : "upper";
}

/// Throws unless the entries at (i, j) and (j, i) differ by rounding alone.
void check_rounding(const SparseMatrix& matrix, Node i, Node j, double below, double above,
                    double tolerance, const SparseView& view, const std::string& name) {
  const double diagonal =
      std::sqrt(std::abs(matrix.at(i, i))) * std::sqrt(std::abs(matrix.at(j, j)));
  if (std::abs(below - above) <= tolerance * std::max(diagonal, std::abs(below))) return;
  const std::vector<Index> at = place(view, i, j);
  throw InvalidInput(name + " is not symmetric: entry ({}, {}) is " + number_text(below, 12) +
                         " but entry ({}, {}) is " + number_text(above, 12),
                     {at[0], at[1], at[1], at[0]});
}

/// Checks each pair of mirrored entries and makes them equal. Returns whether the pattern was
/// symmetric, with its whole diagonal.
bool equalise(SparseMatrix& matrix, const SparseView& view, const std::string& name, Tasks& tasks) {
  const Pattern& pattern = *matrix.pattern;
  const double tolerance = std::max(symmetry_tolerance, 2 * StoredDigits(matrix).relative_error());
  std::atomic<Index> matched{0};
  std::atomic<Index> diagonals{0};
  check_ranges(tasks, pattern.columns, columns_per_task, [&](Index begin, Index end) {
    Index pairs = 0;
    Index own = 0;
    for (auto j = static_cast<Node>(begin); j < end; ++j) {
      for (Index e = pattern.starts[j + 1] - 1; e >= pattern.starts[j]; --e) {
        const Node i = pattern.indices[e];
        if (i <= j) {
          own += i == j ? 1 : 0;
          break;
        }
        const Index twin = pattern.find(j, i);
        if (twin < 0) return;
        ++pairs;
        if (matrix.values[e] == matrix.values[twin]) continue;
        check_rounding(matrix, i, j, matrix.values[e], matrix.values[twin], tolerance, view, name);
        matrix.values[twin] = matrix.values[e];
      }
    }
    matched += 2 * pairs + own;
    diagonals += own;
  });
  return matched == pattern.entries() && diagonals == pattern.columns;
}

/// The same matrix, with stored zeros that make its pattern symmetric.
SparseMatrix on_symmetric_pattern(const SparseMatrix& matrix) {
  Buffer<Triplet> entries;
  entries.reserve(2 * matrix.values.size() + matrix.rows());
  for (Node j = 0; j < matrix.rows(); ++j) entries.push_back({j, j, 0});
  for_each_entry(matrix, [&](Node i, Node j, double value) {
    entries.push_back({i, j, value});
    entries.push_back({j, i, 0});
  });
  return from_triplets(matrix.rows(), matrix.columns(), entries);
}

}  // namespace

Triangle triangle_as_stored(const SymmetricView& view) {
  if (view.triangle == Triangle::whole || !view.matrix.row_major) return view.triangle;
  return opposite(view.triangle);
}

SparseMatrix import_matrix(const SparseView& view, const std::string& name, Tasks& tasks) {
  SparseMatrix stored = copy_as_stored(view, Triangle::whole, name, tasks);
  if (view.row_major) return transpose(stored);
  return stored;
}

SparseMatrix import_transposed(const SparseView& view, const std::string& name, Tasks& tasks) {
  SparseMatrix stored = copy_as_stored(view, Triangle::whole, name, tasks);
  if (view.row_major) return stored;
  return transpose(stored);
}

SparseMatrix import_symmetric(const SymmetricView& view, const std::string& name, Tasks& tasks) {
  const SparseView& source = view.matrix;
  if (source.rows != source.columns) {
    throw InvalidInput(name + " is not square: it is " + shape_text(source.rows, source.columns));
  }
  const Triangle triangle = triangle_as_stored(view);
  SparseMatrix matrix = copy_as_stored(source, triangle, name, tasks);
  if (triangle != Triangle::whole) {
    SparseMatrix whole = mirror(matrix, triangle);
    if (whole.pattern->entries() == whole.rows() && holds_only(matrix, opposite(triangle))) {
      throw InvalidInput(name + " is declared as a " + triangle_text(source, triangle) +
                         " triangle, but holds only the " +
                         triangle_text(source, opposite(triangle)) + " one");
    }
    return whole;
  }
  if (is_exactly_symmetric(borrowed_view(matrix), tasks)) return matrix;
  if (equalise(matrix, source, name, tasks)) return matrix;
  for (const Triangle held : {Triangle::lower, Triangle::upper}) {
    if (!holds_only(matrix, held)) continue;
    throw InvalidInput(name + " is not symmetric: it holds only its " +
                       triangle_text(source, held) +
                       " triangle. Give both triangles, or declare that it is one");
  }
  matrix = on_symmetric_pattern(matrix);
  equalise(matrix, source, name, tasks);
  return matrix;
}

std::shared_ptr<const Pattern> import_pattern(const SymmetricView& view, const std::string& name,
                                              Tasks& tasks) {
  SymmetricView without_values = view;
  without_values.matrix.values = nullptr;
  return import_symmetric(without_values, name, tasks).pattern;
}

SparseMatrix embed(SparseMatrix matrix, std::shared_ptr<const Pattern> pattern, Tasks& tasks) {
  if (matrix.rows() != pattern->rows) {
    throw InvalidInput(formatted("the precision has {} nodes, but the analysis has {}",
                                 matrix.rows(), pattern->rows));
  }
  const Pattern& given = *matrix.pattern;
  if (given == *pattern) return {std::move(pattern), std::move(matrix.values)};
  Buffer<double> values(pattern->entries(), 0.0);
  check_ranges(tasks, given.columns, columns_per_task, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index e = given.starts[j]; e < given.starts[j + 1]; ++e) {
        if (matrix.values[e] == 0) continue;
        const Index target = pattern->find(given.indices[e], j);
        if (target < 0) {
          throw InvalidInput(
              "the precision has a nonzero at ({}, {}), outside the analysed pattern",
              {given.indices[e], j});
        }
        values[target] = matrix.values[e];
      }
    }
  });
  return {std::move(pattern), std::move(values)};
}

void check_dense(const MatrixView& view, Index rows, std::string_view name, Tasks& tasks) {
  if (view.rows != rows) {
    throw InvalidInput(formatted("{} has {}{}, but {} are needed", name, view.rows,
                                 view.columns == 1 ? " values" : " rows", rows));
  }
  if (all_finite(view, tasks)) return;
  for (Index j = 0; j < view.columns; ++j) {
    for (Index i = 0; i < rows; ++i) {
      if (std::isfinite(view(i, j))) continue;
      const std::string fault = std::string(name) + " has " + non_finite_text(view(i, j));
      if (view.columns == 1) throw InvalidInput(fault + " at position {}", {i});
      throw InvalidInput(fault + " at ({}, {})", {i, j});
    }
  }
}

Buffer<Node> import_nodes(const NodeSpan& nodes, Index size, const std::string& name) {
  Buffer<Node> result(nodes.size);
  for (Index k = 0; k < nodes.size; ++k) {
    if (nodes[k] < 0 || nodes[k] >= size) {
      throw InvalidInput(
          formatted("node {{}} in {} is out of range: there are {} nodes", name, size), {nodes[k]});
    }
    result[k] = static_cast<Node>(nodes[k]);
  }
  return result;
}

Buffer<Node> import_distinct_nodes(const NodeSpan& nodes, Index size, const std::string& name) {
  Buffer<Node> result = import_nodes(nodes, size, name);
  std::vector<bool> is_listed(size);
  for (const Node node : result) {
    if (is_listed[node]) throw InvalidInput("node {} is in " + name + " twice", {node});
    is_listed[node] = true;
  }
  return result;
}

}  // namespace gmrf
