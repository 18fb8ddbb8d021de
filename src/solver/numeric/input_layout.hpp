#pragma once

#include <cstdint>
#include <vector>

#include "solver/symbolic/structure.hpp"
#include "support/tasks.hpp"

namespace gmrf {

/// How a caller stores its matrix. While that stays the same, a refactor reads the caller's values
/// where they are, instead of importing them.
class InputLayout {
 public:
  /// `view` must have passed import_symmetric, and be of the structure's size.
  InputLayout(const SymmetricView& view, const Structure& structure, Tasks& tasks);

  [[nodiscard]] bool describes(const SymmetricView& view, Tasks& tasks) const;

  /// Whether a view that it describes can be factored in place: each analysed entry is stored once,
  /// and mirrored entries agree. NaN is left for the factorisation to find.
  [[nodiscard]] bool can_read(const SparseView& view, Tasks& tasks) const;

  [[nodiscard]] bool is_finite(const double* values) const;

  /// Where each node's diagonal entry is among the caller's values.
  [[nodiscard]] std::span<const std::uint32_t> diagonal() const { return diagonal_; }

  /// The structure's sources, as places among the caller's values.
  [[nodiscard]] const std::uint32_t* sources() const { return sources_.data(); }

 private:
  struct Twins {
    std::uint32_t lower;
    std::uint32_t upper;
  };

  void pair_twins(const Pattern& pattern, Buffer<std::uint32_t>& origins, Tasks& tasks);

  Triangle triangle_;
  bool wide_;
  Index rows_;
  Buffer<std::byte> starts_;
  Buffer<std::byte> indices_;
  Buffer<std::uint32_t> sources_;  ///< Empty if the values cannot be read in place.
  Buffer<std::uint32_t> diagonal_;
  Buffer<Twins> twins_;
  bool are_twins_far_ = false;
};

}  // namespace gmrf
