// A distributed field, as a user's program: a standard normal that is observed as 2 has mean 1.
#include <cmath>
#include <gmrf/distributed/field.hpp>

namespace {

double sum_of_means() {
  gmrf::Handle<Mat> identity;
  MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, 3, 3, 1, nullptr, 0, nullptr,
               identity.receive());
  for (PetscInt node = 0; node < 3; ++node) MatSetValue(identity, node, node, 1, INSERT_VALUES);
  MatAssemblyBegin(identity, MAT_FINAL_ASSEMBLY);
  MatAssemblyEnd(identity, MAT_FINAL_ASSEMBLY);
  double sum = 0;
  VecSum(gmrf::DistributedField(identity).observe({1}, {2.0}, {1.0}).mean(), &sum);
  return sum;
}

}  // namespace

int main() {
  PetscInitializeNoArguments();
  const double sum = sum_of_means();
  PetscFinalize();
  return std::abs(sum - 1) < 1e-8 ? 0 : 1;
}
