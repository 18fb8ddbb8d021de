// Measures Field, from a bare matrix to its answers.
#include "gmrf/field/field.hpp"

#include "adapters.hpp"

namespace gmrf::bench {
namespace {

struct Answers {
  Eigen::VectorXd mean;
  Eigen::VectorXd variances;

  explicit Answers(const Field& field) : mean(field.size()), variances(field.size()) {
    field.moments_into(mean, variances);
  }
};

Field make_field(const Request& request) {
  return Field::canonical(as_eigen(request.matrix), request.right_hand_side, options_of(request));
}

/// Times the whole job once, since its first touch of memory is part of the cost.
Answers measure_job(const std::function<Field()>& make) {
  const MemoryGauge memory;
  Stopwatch watch;
  const Field field = make();
  Answers answers(field);
  print("job", watch.lap());
  print("memory", memory.peak_bytes());
  print("process_memory", memory.peak_bytes() + memory.start_bytes());

  const Analysis analysis = field.analysis();
  print("nodes", field.size());
  print("flops", analysis.flops());
  print("predicted_memory", analysis.peak_memory());
  return answers;
}

void job(const Request& request) {
  const Answers answers = measure_job([&] { return make_field(request); });
  check_solution(request, answers.mean.data());
  check_variances(answers.variances);
}

void sum_to_zero(const Request& request) {
  const Answers answers = measure_job([&] { return make_field(request).sum_to_zero(); });
  // The residual h − Λμ is constant in each component, and μ sums to zero there, so μᵀΛμ = μᵀh.
  const Eigen::VectorXd& mean = answers.mean;
  check_solution(request, mean.data());
  print("check_solution", mean.dot(as_eigen(request.matrix) * mean));
}

/// The job on the same pattern with a heavier diagonal, which needs no constraint.
void proper_twin(const Request& request) {
  Eigen::SparseMatrix<double> twin = as_eigen(request.matrix);
  twin.diagonal().array() += 0.01;
  measure_job([&] { return Field::canonical(twin, request.right_hand_side, options_of(request)); });
}

/// From given noise, as the peers draw them, and from a seed, which includes making the noise.
void samples(const Request& request) {
  const Field field(as_eigen(request.matrix), options_of(request));
  const Index size = field.size();
  const std::vector<double> given = noise(size * sample_count);
  Eigen::MatrixXd result = field.sample(sample_count, 1);
  print("seeded_samples", best_seconds(long_budget, [&] { field.sample_into(1, result); }));
  print("samples", best_seconds(long_budget, [&] {
          field.sample_into(MatrixView(given.data(), size, sample_count, size), result);
        }));
  check_sample(request, given.data(), result.data());
}

/// Ten observations, on a field that has answered before and on one that starts again.
void update(const Request& request) {
  constexpr int count = 10;
  const Eigen::VectorXi nodes =
      Eigen::VectorXi::LinSpaced(count, 1, count) * (request.matrix.size() / (count + 1));
  const auto observe = [&](const std::string& name, const std::function<Field()>& prior) {
    Stopwatch watch;
    const Answers answers(prior().observe(nodes, noise(count), Noise::sd(0.1)));
    print(name, watch.lap());
    print("check_updated_mean", answers.mean.squaredNorm());
    print("check_updated_trace", answers.variances.sum());
  };
  observe("again", [&] { return make_field(request); });
  const Field answered = make_field(request);
  (void)answered.variances();  // Unlike moments(), this keeps the whole factor.
  observe("update", [&] { return Field(answered); });
}

}  // namespace
}  // namespace gmrf::bench

int main(int argc, char** argv) {
  using namespace gmrf::bench;
  return run_task(argc, argv,
                  {{"job", job},
                   {"sum-to-zero", sum_to_zero},
                   {"proper-twin", proper_twin},
                   {"samples", samples},
                   {"update", update}});
}
