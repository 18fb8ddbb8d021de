/* The main job, as a user's C program. */
#include <gmrf/c/gmrf.h>
#include <math.h>
#include <stdio.h>

int main(void) {
  const int32_t starts[] = {0, 2, 4, 5}, rows[] = {0, 1, 1, 2, 2};
  const double values[] = {2, -1, 2, -1, 2}, linear[] = {0, 0, 4};
  const gmrf_matrix precision = {3, 3, starts, rows, values, GMRF_BY_COLUMNS, GMRF_LOWER};
  gmrf_field* field = NULL;
  double mean[3], variances[3];
  if (gmrf_field_create_canonical(&precision, linear, NULL, &field) ||
      gmrf_field_mean(field, mean) || gmrf_field_variances(field, variances)) {
    fprintf(stderr, "%s\n", gmrf_last_error());
    return 1;
  }
  gmrf_field_free(field);
  return fabs(mean[2] - 3) + fabs(variances[2] - 0.75) < 1e-12 ? 0 : 1;
}
