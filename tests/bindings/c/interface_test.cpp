#include <boost/test/unit_test.hpp>
#include <cmath>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "common/files.hpp"
#include "gmrf/c/gmrf.h"

namespace {

using gmrf::testing::mentions;
using Values = std::vector<double>;

/// Indices as the options say that they are written.
class Indices {
 public:
  Indices(const std::vector<int>& from_zero, const gmrf_options& options) {
    for (const int index : from_zero) narrow_.push_back(index + options.index_base);
    if (options.index_bits == 64) wide_.assign(narrow_.begin(), narrow_.end());
  }

  operator const void*() const {
    return wide_.empty() ? static_cast<const void*>(narrow_.data()) : wide_.data();
  }

 private:
  std::vector<std::int32_t> narrow_;
  std::vector<std::int64_t> wide_;
};

/// A path of three nodes, with −1 beside the given diagonal.
struct Path {
  Path(const gmrf_options& options, double end, double middle)
      : starts({0, 2, 5, 7}, options),
        indices({0, 1, 2, 1, 0, 1, 2}, options),
        values{end, -1, -1, middle, -1, -1, end},
        matrix{3, 3, starts, indices, values.data(), GMRF_BY_COLUMNS, GMRF_WHOLE} {}

  Indices starts;
  Indices indices;
  Values values;
  gmrf_matrix matrix;
};

template <class Handle, void (*release)(Handle*)>
struct Owned {
  Handle* handle = nullptr;

  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { release(handle); }
  operator Handle*() const { return handle; }
};

using Field = Owned<gmrf_field, gmrf_field_free>;
using Cholesky = Owned<gmrf_cholesky, gmrf_cholesky_free>;

const std::vector<gmrf_options> indexings{
    {0, 0, 0, 0, 0}, {1, 32, 0, 0, 0}, {0, 64, 1, 0, 0}, {1, 64, 0, 100, 0}};

void succeeds(gmrf_status status) { BOOST_REQUIRE_MESSAGE(status == GMRF_OK, gmrf_last_error()); }

void fails(gmrf_status status, gmrf_status expected, const std::string& part) {
  BOOST_TEST(status == expected);
  BOOST_TEST(mentions(gmrf_last_error(), part));
}

void check_close(const Values& found, const Values& expected) {
  BOOST_REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) BOOST_CHECK_SMALL(found[i] - expected[i], 1e-12);
}

void check_moments(const gmrf_field* field, const Values& means, const Values& variances) {
  std::int64_t size = 0;
  succeeds(gmrf_field_size(field, &size));
  Values found(size);
  Values spread(size);
  succeeds(gmrf_field_moments(field, found.data(), spread.data()));
  check_close(found, means);
  check_close(spread, variances);
  succeeds(gmrf_field_mean(field, found.data()));
  check_close(found, means);
  succeeds(gmrf_field_variances(field, found.data()));
  check_close(found, variances);
}

}  // namespace

BOOST_AUTO_TEST_CASE(a_cholesky_answers_under_every_indexing) {
  for (const gmrf_options& options : indexings) {
    Cholesky factor;
    {
      Path gone(options, 0, 0);
      gone.matrix.values = nullptr;
      succeeds(gmrf_cholesky_create(&gone.matrix, &options, &factor.handle));
    }
    const Path path(options, 1, 2);
    const Values shift{1, 0, 1};
    // From the third factorisation on, the values are read where they are.
    for (int repeat = 0; repeat < 4; ++repeat) {
      succeeds(gmrf_cholesky_factor(factor, path.values.data(), shift.data()));
      Values sides{0, 0, 4, 4, 0, 0};
      succeeds(gmrf_cholesky_solve(factor, 2, sides.data()));
      check_close(sides, {1, 2, 3, 3, 2, 1});
    }
    Values scalar(1), diagonal(3), selected(7);
    succeeds(gmrf_cholesky_log_determinant(factor, scalar.data()));
    check_close(scalar, {std::log(4)});
    succeeds(gmrf_cholesky_inverse_diagonal(factor, diagonal.data()));
    check_close(diagonal, {0.75, 1, 0.75});
    succeeds(gmrf_cholesky_selected_inverse(factor, selected.data()));
    check_close(selected, {0.75, 0.5, 0.5, 1, 0.5, 0.5, 0.75});
  }
}

BOOST_AUTO_TEST_CASE(a_triangle_is_named_for_the_matrix_and_not_for_its_storage) {
  const std::vector<int> starts{0, 2, 3}, indices{0, 1, 1};
  const Values values{2, -1, 1};
  for (const auto& [layout, triangle] :
       {std::pair{GMRF_BY_COLUMNS, GMRF_LOWER}, std::pair{GMRF_BY_ROWS, GMRF_UPPER}}) {
    const gmrf_matrix half{2, 2, starts.data(), indices.data(), values.data(), layout, triangle};
    Field field;
    succeeds(gmrf_field_create(&half, nullptr, nullptr, &field.handle));
    check_moments(field, {0, 0}, {1, 2});
  }
}

BOOST_AUTO_TEST_CASE(a_field_answers_under_every_indexing) {
  for (const gmrf_options& options : indexings) {
    const Path path(options, 2, 2);
    const Values linear{0, 0, 4}, mean{1, 2, 3}, zero{0}, one{1};
    Field field, same, fixed, kept, observed, constrained;
    succeeds(gmrf_field_create_canonical(&path.matrix, linear.data(), &options, &field.handle));
    succeeds(gmrf_field_create(&path.matrix, mean.data(), &options, &same.handle));
    for (const gmrf_field* each : {field.handle, same.handle}) {
      check_moments(each, mean, {0.75, 1, 0.75});
    }
    succeeds(gmrf_field_condition(field, 1, Indices({2}, options), zero.data(), &fixed.handle));
    check_moments(fixed, {0, 0, 0}, {2. / 3, 2. / 3, 0});
    succeeds(gmrf_field_marginal(field, 2, Indices({1, 0}, options), &kept.handle));
    check_moments(kept, {2, 1}, {1, 0.75});

    const Indices starts({0, 1}, options), middle({1}, options);
    const gmrf_matrix row{1, 3, starts, middle, one.data(), GMRF_BY_ROWS, GMRF_WHOLE};
    succeeds(gmrf_field_observe(field, &row, zero.data(), one.data(), &observed.handle));
    check_moments(observed, {0.5, 1, 2.5}, {0.625, 0.5, 0.625});
    succeeds(gmrf_field_constrain(field, &row, zero.data(), &constrained.handle));
    check_moments(constrained, {0, 0, 2}, {0.5, 0, 0.5});

    Values pair(2);
    succeeds(gmrf_field_covariances(field, 2, Indices({0, 1}, options), Indices({2, 2}, options),
                                    pair.data()));
    check_close(pair, {0.25, 0.5});
  }
}

BOOST_AUTO_TEST_CASE(an_intrinsic_field_is_refused_until_it_sums_to_zero) {
  const gmrf_options& from_one = indexings[1];
  const Path path(from_one, 1, 2);
  Field field, centred;
  succeeds(gmrf_field_create(&path.matrix, nullptr, &from_one, &field.handle));
  Values draws(6), scalar(1);
  fails(gmrf_field_variances(field, draws.data()), GMRF_NOT_POSITIVE_DEFINITE, "1, 2 and 3");
  succeeds(gmrf_field_sum_to_zero(field, &centred.handle));
  check_moments(centred, {0, 0, 0}, {5. / 9, 2. / 9, 5. / 9});
  succeeds(gmrf_field_log_determinant(centred, scalar.data()));
  check_close(scalar, {std::log(3)});
  succeeds(gmrf_field_log_density(centred, Values{-1, 0, 1}.data(), scalar.data()));
  BOOST_CHECK_SMALL(scalar[0] + 2.2885709221, 1e-9);
  succeeds(gmrf_field_sample(centred, 2, 7, draws.data()));
  check_close({draws[0] + draws[1] + draws[2], draws[3] + draws[4] + draws[5]}, {0, 0});
  BOOST_TEST(draws[0] != draws[3]);
}

BOOST_AUTO_TEST_CASE(a_refused_matrix_leaves_no_factor) {
  Path path({}, 2, 2);
  Cholesky factor;
  succeeds(gmrf_cholesky_create(&path.matrix, nullptr, &factor.handle));
  Values side{1, 1, 1};
  fails(gmrf_cholesky_solve(factor, 1, side.data()), GMRF_FAILED, "no factor");
  succeeds(gmrf_cholesky_factor(factor, path.values.data(), nullptr));
  path.values[3] = -2;
  fails(gmrf_cholesky_factor(factor, path.values.data(), nullptr), GMRF_NOT_POSITIVE_DEFINITE,
        "node");
  fails(gmrf_cholesky_solve(factor, 1, side.data()), GMRF_FAILED, "no factor");
  path.values[3] = NAN;
  fails(gmrf_cholesky_factor(factor, path.values.data(), nullptr), GMRF_INVALID_INPUT, "(1, 1)");
}

BOOST_AUTO_TEST_CASE(null_pointers_are_refused) {
  const Path path({}, 2, 2);
  const gmrf_matrix* matrix = &path.matrix;
  Field field, next;
  Cholesky factor, other;
  succeeds(gmrf_field_create(matrix, nullptr, nullptr, &field.handle));
  succeeds(gmrf_cholesky_create(matrix, nullptr, &factor.handle));
  succeeds(gmrf_cholesky_factor(factor, matrix->values, nullptr));
  Values room(7, 1);
  double* some = room.data();
  const int node = 0;
  const auto refused = [](gmrf_status status) { fails(status, GMRF_INVALID_INPUT, "null"); };
  for (int part = 0; part < 3; ++part) {
    gmrf_matrix broken = *matrix;
    if (part == 0) broken.starts = nullptr;
    if (part == 1) broken.indices = nullptr;
    if (part == 2) broken.values = nullptr;
    refused(gmrf_field_create(&broken, nullptr, nullptr, &next.handle));
  }
  refused(gmrf_cholesky_create(nullptr, nullptr, &other.handle));
  refused(gmrf_cholesky_create(matrix, nullptr, nullptr));
  refused(gmrf_cholesky_factor(nullptr, some, nullptr));
  refused(gmrf_cholesky_factor(factor, nullptr, nullptr));
  refused(gmrf_cholesky_solve(factor, 1, nullptr));
  for (const auto question : {gmrf_cholesky_log_determinant, gmrf_cholesky_inverse_diagonal,
                              gmrf_cholesky_selected_inverse}) {
    refused(question(nullptr, some));
    refused(question(factor, nullptr));
  }
  for (const auto question : {gmrf_field_mean, gmrf_field_variances, gmrf_field_log_determinant}) {
    refused(question(nullptr, some));
    refused(question(field, nullptr));
  }
  refused(gmrf_field_create_canonical(matrix, nullptr, nullptr, &next.handle));
  refused(gmrf_field_condition(field, 1, nullptr, some, &next.handle));
  refused(gmrf_field_condition(field, 1, &node, nullptr, &next.handle));
  refused(gmrf_field_observe(field, nullptr, some, some, &next.handle));
  refused(gmrf_field_observe(field, matrix, some, nullptr, &next.handle));
  refused(gmrf_field_constrain(field, matrix, nullptr, &next.handle));
  refused(gmrf_field_sum_to_zero(field, nullptr));
  refused(gmrf_field_marginal(nullptr, 1, &node, &next.handle));
  refused(gmrf_field_size(field, nullptr));
  refused(gmrf_field_covariances(field, 1, &node, nullptr, some));
  refused(gmrf_field_sample(field, 1, 0, nullptr));
  refused(gmrf_field_log_density(field, nullptr, some));
  succeeds(gmrf_field_condition(field, 0, nullptr, nullptr, &next.handle));
}

BOOST_AUTO_TEST_CASE(mistakes_about_indices_are_explained) {
  const auto refused = [](const gmrf_matrix& matrix, gmrf_options options, const char* part) {
    auto* result = reinterpret_cast<gmrf_field*>(&options);
    fails(gmrf_field_create(&matrix, nullptr, &options, &result), GMRF_INVALID_INPUT, part);
    BOOST_TEST(result == nullptr);
  };
  for (const gmrf_options& written : indexings) {
    for (const gmrf_options& declared : indexings) {
      if (&written != &declared) refused(Path(written, 2, 2).matrix, declared, "index_base and");
    }
  }
  Path path({}, 2, 2);
  refused(path.matrix, {2, 0, 0, 0, 0}, "index_base is 2");
  refused(path.matrix, {0, 8, 0, 0, 0}, "index_bits is 8");
  refused(path.matrix, {0, 0, -1, 0, 0}, "thread count");
  path.matrix.triangle = 3;
  refused(path.matrix, {}, "triangle");
  path.matrix.rows = -1;
  refused(path.matrix, {}, "number of rows");

  Field field, next;
  succeeds(gmrf_field_create(&std::make_unique<Path>(indexings[1], 2, 2)->matrix, nullptr,
                             &indexings[1], &field.handle));
  const int node = 0;
  fails(gmrf_field_marginal(field, 1, &node, &next.handle), GMRF_INVALID_INPUT, "node 0 ");
  fails(gmrf_field_marginal(field, -1, &node, &next.handle), GMRF_INVALID_INPUT, "is -1");
}

BOOST_AUTO_TEST_CASE(the_memory_limit_has_its_own_status) {
  const gmrf_options options{0, 0, 0, 0, 8};
  const Path path(options, 2, 2);
  Field field;
  succeeds(gmrf_field_create(&path.matrix, nullptr, &options, &field.handle));
  fails(gmrf_field_variances(field, Values(3).data()), GMRF_OUT_OF_MEMORY, "limit is 8 bytes");
}

BOOST_AUTO_TEST_CASE(each_thread_has_its_own_message) {
  fails(gmrf_field_size(nullptr, nullptr), GMRF_INVALID_INPUT, "handle");
  std::size_t length = 1;
  std::thread([&] { length = std::strlen(gmrf_last_error()); }).join();
  BOOST_TEST(length == 0U);
}
