// Every step is a loop of vectors over planes that hold a patch and its margin. The loops run
// straight on from one row to the next: what they compute in between is never used.
#include "imaging/patch_rows.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "solver/dense/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "imaging/patch_rows.cpp"
#include <hwy/foreach_target.h>

#include "solver/dense/vectors_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace gmrf::HWY_NAMESPACE {
namespace {

using namespace dense::HWY_NAMESPACE;

/// The structure tensor is averaged over a Gaussian window of this sd, cut off at this radius.
constexpr double window_sd = 2;
constexpr int window_radius = 5;

/// Added to the structure tensor's eigenvalues: squared slopes below it are noise, not edges.
constexpr double flat_slope_squared = 2;

/// A row of Λ needs D and w two pixels away, and they need the window's slopes.
constexpr Index row_margin = 2;
constexpr Index guide_margin = row_margin + window_radius + 1;

constexpr int square_size = square_side * square_side;

/// A value for each place of a Frame.
struct Plane {
  HWY_INLINE Vector operator[](Index place) const { return hn::LoadU(doubles, values + place); }
  HWY_INLINE void set(Index place, Vector value) const { store(value, values + place); }

  double* values;
};

/// A symmetric 2 × 2 matrix for each place.
struct Tensors {
  Plane xx;
  Plane xy;
  Plane yy;
};

/// A symmetric matrix with rows that sum to zero, by its entries between adjacent pixels.
struct Operator {
  Plane right;    ///< Between (x, y) and (x + 1, y).
  Plane down;     ///< Between (x, y) and (x, y + 1).
  Plane falling;  ///< Between (x, y) and (x + 1, y + 1).
  Plane rising;   ///< Between (x, y + 1) and (x + 1, y).
  Plane diagonal;
};

/// Where the pixels of a patch and its margin lie in a plane.
struct Frame {
  /// Loops begin and end on whole vectors, and so stray this far beyond the margin.
  static constexpr Index slack = 2 * dense::tile;
  static constexpr Index most_side = Holes::patch_side + 2 * guide_margin;
  static constexpr Index most_places = most_side * most_side + 2 * slack;
  static_assert(most_side % dense::tile == 0);

  Frame(const Box& inner, Index margin)
      : patch(inner), box(inner.grown(margin)), row((box.width() + lanes - 1) / lanes * lanes) {}

  [[nodiscard]] Index place(Index x, Index y) const {
    return slack + (y - box.top) * row + x - box.left;
  }
  /// The ends of a loop over the patch and `margin` pixels around it.
  [[nodiscard]] Index begin(Index margin) const {
    return place(patch.left - margin, patch.top - margin) / lanes * lanes;
  }
  [[nodiscard]] Index end(Index margin) const {
    return place(patch.right + margin, patch.bottom + margin - 1);
  }

  /// The entries of `matrix` between the pixels from `at` on and those dx, dy from them.
  [[nodiscard]] HWY_INLINE Vector entry(const Operator& matrix, Index at, int dx, int dy) const {
    const Plane& plane = dy == 0    ? (dx == 0 ? matrix.diagonal : matrix.right)
                         : dx == 0  ? matrix.down
                         : dx == dy ? matrix.falling
                                    : matrix.rising;
    return plane[at + std::min(dx, 0) + std::min(dy, 0) * row];
  }

  Box patch;
  Box box;
  Index row;
};

using Window = std::array<double, window_radius + 1>;

Window gaussian_window() {
  Window taps{};
  double sum = 0;
  for (int k = 0; k <= window_radius; ++k) {
    taps[k] = std::exp(-0.5 * k * k / (window_sd * window_sd));
    sum += k == 0 ? taps[k] : 2 * taps[k];
  }
  for (double& tap : taps) tap /= sum;
  return taps;
}

/// Averages each value with its neighbours at multiples of `step`.
void blur(const Window taps, const Plane source, Index step, Index begin, Index end,
          const Plane target) {
  for (Index at = begin; at < end; at += lanes) {
    Vector sum = broadcast(taps[0]) * source[at];
    GMRF_UNROLL
    for (int k = 1; k <= window_radius; ++k) {
      sum += broadcast(taps[k]) * (source[at - k * step] + source[at + k * step]);
    }
    target.set(at, sum);
  }
}

class Assembler {
 public:
  Assembler(const PixelPrior& prior, const Levels& image, const Holes& holes)
      : prior_(prior),
        image_(image),
        holes_(holes),
        storage_((own_planes + image.channels) * Frame::most_places, 0.0) {}

  void assemble(const Box& patch, const HoleEquations& equations) const {
    const Frame frame(patch, prior_.guide != nullptr ? guide_margin : row_margin);
    read_image(frame);
    if (prior_.guide != nullptr) {
      find_structure_tensor(frame);
      follow_edges(frame);
      set_holes(frame, row_margin, Columns());
    } else {
      make_isotropic(frame);
    }
    find_operator(frame, diffusion_, bending_);
    find_operator(frame, weighted_diffusion_, tension_);
    for (Index y = patch.top; y < patch.bottom; ++y) write_rows(frame, y, equations);
  }

 private:
  static constexpr Index own_planes = 18;

  [[nodiscard]] Plane plane(Index k) const { return {&storage_[k * Frame::most_places]}; }
  [[nodiscard]] Plane channel(Index c) const { return plane(own_planes + c); }

  [[nodiscard]] Box within_image(const Box& box) const {
    return {std::max<Index>(box.left, 0), std::max<Index>(box.top, 0),
            std::min(box.right, image_.width), std::min(box.bottom, image_.height)};
  }

  /// The holes hold the guide, or zero. Beyond the border, the nearest pixel is repeated.
  void read_image(const Frame& frame) const {
    const Box& box = frame.box;
    const Box inside = within_image(box);
    for (Index c = 0; c < image_.channels; ++c) {
      image_.read(inside, c, channel(c).values + frame.place(inside.left, inside.top), frame.row);
    }
    set_holes(frame, frame.patch.top - box.top,
              prior_.guide != nullptr ? *prior_.guide : Columns());
    if (inside.width() == box.width() && inside.height() == box.height()) return;
    for (Index c = 0; c < image_.channels; ++c) {
      double* values = channel(c).values;
      for (Index y = box.top; y < box.bottom; ++y) {
        const Index nearest_y = std::clamp(y, inside.top, inside.bottom - 1);
        for (Index x = box.left; x < box.right; ++x) {
          const Index nearest_x = std::clamp(x, inside.left, inside.right - 1);
          values[frame.place(x, y)] = values[frame.place(nearest_x, nearest_y)];
        }
      }
    }
  }

  void set_holes(const Frame& frame, Index margin, const Columns& fill) const {
    const Box box = within_image(frame.patch.grown(margin));
    for (Index y = box.top; y < box.bottom; ++y) {
      const Index offset = frame.place(0, y) - y * image_.width;
      const Node first = holes_.node_from(box.left, y);
      const Node last = holes_.node_from(box.right, y);
      for (Index c = 0; c < image_.channels; ++c) {
        double* values = channel(c).values;
        for (Node node = first; node < last; ++node) {
          values[holes_.pixels()[node] + offset] = fill.at(node, c);
        }
      }
    }
  }

  /// J = ∇u∇uᵀ, averaged over the channels and the window. It is left in the planes of D.
  void find_structure_tensor(const Frame frame) const {
    const Tensors j = diffusion_;
    const Vector scale = broadcast(0.25 / image_.channels);
    const Index slope_margin = row_margin + window_radius;
    for (Index at = frame.begin(slope_margin); at < frame.end(slope_margin); at += lanes) {
      Vector xx = broadcast(0);
      Vector xy = xx;
      Vector yy = xx;
      for (Index c = 0; c < image_.channels; ++c) {
        const Plane u = channel(c);
        const Vector across = u[at + 1] - u[at - 1];
        const Vector down = u[at + frame.row] - u[at - frame.row];
        xx += across * across;
        xy += across * down;
        yy += down * down;
      }
      j.xx.set(at, scale * xx);
      j.xy.set(at, scale * xy);
      j.yy.set(at, scale * yy);
    }
    const Index begin = frame.begin(row_margin);
    const Index end = frame.end(row_margin);
    for (const Plane& entries : {j.xx, j.xy, j.yy}) {
      blur(window_, entries, frame.row, begin - dense::tile, end + window_radius, spare_);
      blur(window_, spare_, 1, begin, end, entries);
    }
  }

  // With eigenvalues l₁ ≥ l₂ of J, D = l₂J⁻¹ diffuses by 1 along an edge and by l₂/l₁ across it,
  // and w = l₂^−¾ l₁^−¼ lets the image vary where it is rough.
  void follow_edges(const Frame frame) const {
    const Tensors d = diffusion_;
    const Tensors wd = weighted_diffusion_;
    const Plane weights = weights_;
    for (Index at = frame.begin(row_margin); at < frame.end(row_margin); at += lanes) {
      const Vector xx = d.xx[at] + broadcast(flat_slope_squared);
      const Vector xy = d.xy[at];
      const Vector yy = d.yy[at] + broadcast(flat_slope_squared);
      const Vector gap = hn::Sqrt((xx - yy) * (xx - yy) + broadcast(4) * xy * xy);
      const Vector larger = broadcast(0.5) * (xx + yy + gap);
      const Vector smaller = larger - gap;
      const Vector inverse = broadcast(1) / larger;
      const Vector w = hn::Sqrt(hn::Sqrt(smaller * inverse)) / smaller;
      weights.set(at, w);
      d.xx.set(at, yy * inverse);
      d.xy.set(at, hn::Neg(xy) * inverse);
      d.yy.set(at, xx * inverse);
      wd.xx.set(at, w * d.xx[at]);
      wd.xy.set(at, w * d.xy[at]);
      wd.yy.set(at, w * d.yy[at]);
    }
  }

  void make_isotropic(const Frame& frame) const {
    const auto fill = [&](const Plane& target, double value) {
      std::fill(target.values + frame.begin(row_margin), target.values + frame.end(row_margin),
                value);
    };
    fill(weights_, 1);
    for (const Tensors& tensors : {diffusion_, weighted_diffusion_}) {
      fill(tensors.xx, 1);
      fill(tensors.xy, 0);
      fill(tensors.yy, 1);
    }
  }

  /// −div(D∇): the matrix of the energy Σ ∇uᵀD∇u, averaged over the four one-sided gradients at
  /// each pixel.
  void find_operator(const Frame frame, const Tensors d, const Operator result) const {
    const Index row = frame.row;
    for (Index at = frame.begin(2); at < frame.end(1); at += lanes) {
      result.right.set(at, broadcast(-0.5) * (d.xx[at] + d.xx[at + 1]));
      result.down.set(at, broadcast(-0.5) * (d.yy[at] + d.yy[at + row]));
      result.falling.set(at, broadcast(-0.25) * (d.xy[at + 1] + d.xy[at + row]));
      result.rising.set(at, broadcast(0.25) * (d.xy[at] + d.xy[at + row + 1]));
    }
    free_the_border(frame, d.xy.values, result);
    for (Index at = frame.begin(1); at < frame.end(1); at += lanes) {
      Vector sum = broadcast(0);
      GMRF_UNROLL
      for (int k = 0; k < 4; ++k) {
        const int dx = k % 3 - 1;
        const int dy = k / 3 - 1;
        sum -= frame.entry(result, at, dx, dy) + frame.entry(result, at, -dx, -dy);
      }
      result.diagonal.set(at, sum);
    }
  }

  /// A difference across the image's border is zero. The mixed terms of opposite gradients, which
  /// cancel along the axes elsewhere, then remain.
  void free_the_border(const Frame& frame, const double* xy, const Operator& result) const {
    const Box box = frame.patch.grown(2);
    if (holes_.contains(box.left - 1, box.top - 1) && holes_.contains(box.right, box.bottom))
      return;
    const auto lean = [](Index k, Index count) {
      return (k + 1 < count ? 0.25 : 0) - (k > 0 ? 0.25 : 0);
    };
    for (Index y = box.top; y < box.bottom - 1; ++y) {
      for (Index x = box.left; x < box.right - 1; ++x) {
        const Index at = frame.place(x, y);
        const bool has_right = holes_.contains(x, y) && x + 1 < image_.width;
        const bool has_below = holes_.contains(x, y) && y + 1 < image_.height;
        double& right = result.right.values[at];
        double& down = result.down.values[at];
        right = has_right ? right - lean(y, image_.height) * (xy[at] - xy[at + 1]) : 0;
        down = has_below ? down - lean(x, image_.width) * (xy[at] - xy[at + frame.row]) : 0;
        if (!has_right || !has_below) result.falling.values[at] = result.rising.values[at] = 0;
      }
    }
  }

  /// The rows of Λ for the pixels from `at` on, an entry for each neighbour's bit.
  HWY_INLINE void find_rows(const Frame& frame, Index at, Vector (&rows)[square_size]) const {
#pragma GCC unroll 25
    for (Vector& entry : rows) entry = broadcast(0);
#pragma GCC unroll 9
    for (int k = 0; k < 9; ++k) {
      const int dx = k % 3 - 1;
      const int dy = k / 3 - 1;
      const Index middle = at + dy * frame.row + dx;
      const Vector factor =
          broadcast(prior_.bending) * frame.entry(bending_, at, dx, dy) * weights_[middle];
      rows[neighbour_bit(dx, dy)] += broadcast(prior_.tension) * frame.entry(tension_, at, dx, dy);
#pragma GCC unroll 9
      for (int m = 0; m < 9; ++m) {
        const int ex = m % 3 - 1;
        const int ey = m / 3 - 1;
        rows[neighbour_bit(dx + ex, dy + ey)] += factor * frame.entry(bending_, middle, ex, ey);
      }
    }
  }

  void write_rows(const Frame& frame, Index y, const HoleEquations& equations) const {
    const Index offset = frame.place(0, y) - y * image_.width;
    const auto place_of = [&](Node node) { return holes_.pixels()[node] + offset; };
    const Node last = holes_.node_from(frame.patch.right, y);
    for (Node first = holes_.node_from(frame.patch.left, y), end = first; first < last;
         first = end) {
      const Index at = place_of(first);
      while (end < last && place_of(end) < at + lanes) ++end;
      Vector rows[square_size];
      find_rows(frame, at, rows);

      const auto* entries = reinterpret_cast<const double*>(rows);
      double* target = &equations.precision.values[equations.precision.pattern->starts[first]];
      for (Node node = first; node < end; ++node) {
        const Index lane = place_of(node) - at;
        for (Neighbours rest = holes_.neighbours(node) & equations.reach; rest != 0;
             rest &= rest - 1) {
          *target++ = entries[std::countr_zero(rest) * lanes + lane];
        }
      }

      // The holes hold zero, so the whole row gives Λ_ab x_b.
      for (Index c = 0; c < image_.channels; ++c) {
        const Plane known = channel(c);
        Vector sum = broadcast(0);
        GMRF_UNROLL
        for (int dy = -2; dy <= 2; ++dy) {
          Vector part = broadcast(0);
          GMRF_UNROLL
          for (int dx = -2; dx <= 2; ++dx) {
            part += rows[neighbour_bit(dx, dy)] * known[at + dy * frame.row + dx];
          }
          sum -= part;
        }
        HWY_ALIGN double sums[lanes];
        store(sum, sums);
        for (Node node = first; node < end; ++node) {
          equations.linear(node, c) = sums[place_of(node) - at];
        }
      }
    }
  }

  PixelPrior prior_;
  const Levels& image_;
  const Holes& holes_;
  Window window_ = gaussian_window();
  mutable Buffer<double> storage_;
  Plane spare_ = plane(0);
  Plane weights_ = plane(1);                                                 ///< w
  Tensors diffusion_{plane(2), plane(3), plane(4)};                          ///< D
  Tensors weighted_diffusion_{plane(5), plane(6), plane(7)};                 ///< wD
  Operator bending_{plane(8), plane(9), plane(10), plane(11), plane(12)};    ///< A
  Operator tension_{plane(13), plane(14), plane(15), plane(16), plane(17)};  ///< −div(wD∇)
};

}  // namespace

void assemble_patches(const PixelPrior& prior, const Levels& image, const Holes& holes,
                      std::span<const Box> patches, const HoleEquations& equations) {
  const Assembler assembler(prior, image, holes);
  for (const Box& patch : patches) assembler.assemble(patch, equations);
}

}  // namespace gmrf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gmrf {

HWY_EXPORT(assemble_patches);

void assemble_patches(const PixelPrior& prior, const Levels& image, const Holes& holes,
                      std::span<const Box> patches, const HoleEquations& equations) {
  HWY_DYNAMIC_DISPATCH(assemble_patches)(prior, image, holes, patches, equations);
}

}  // namespace gmrf
#endif
