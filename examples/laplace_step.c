/* The Laplace approximation for daily counts whose log rate drifts, through the C interface.
 *
 * The model is y[t] ~ Poisson(exp x[t]), with x a stationary autoregression of precision Q. Each
 * Newton step factors Q + diag(exp x) on one analysis. The last factor gives the standard
 * deviations of x and the marginal likelihood, by which the prior's correlation is chosen. */
#include <gmrf/c/gmrf.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { days = 2000, entries = 2 * days - 1, most_steps = 50 };

static void check(gmrf_status status) {
  if (status == GMRF_OK) return;
  fprintf(stderr, "%s\n", gmrf_last_error());
  exit(EXIT_FAILURE);
}

static double true_log_rate(int day) { return sin(day / 40.0) + 0.5 * cos(day / 17.0); }

/* The number of uniforms whose product stays above exp(-rate) has the Poisson distribution. */
static double draw_count(double rate) {
  static uint64_t state = 1;
  double count = -1;
  for (double product = 1; product > exp(-rate); ++count) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    product *= (double)(state >> 11) / 0x1p53;
  }
  return count;
}

/* The lower triangle of Q, column by column, for a marginal variance of 1. */
static void fill_prior(double correlation, double* prior) {
  const double scale = 1 / (1 - correlation * correlation);
  for (int t = 0; t < days; ++t) {
    const int is_end = t == 0 || t == days - 1;
    prior[2 * t] = scale * (is_end ? 1 : 1 + correlation * correlation);
    if (t < days - 1) prior[2 * t + 1] = -scale * correlation;
  }
}

/* Replaces x by the solution of (Q + W) x' = W x + y - exp x, with W = diag(exp x).
 * Returns the largest change. */
static double newton_step(gmrf_cholesky* factor, const double* prior, const double* counts,
                          double* x) {
  double weights[days];
  double next[days];
  for (int t = 0; t < days; ++t) {
    weights[t] = exp(x[t]);
    next[t] = weights[t] * (x[t] - 1) + counts[t];
  }
  check(gmrf_cholesky_factor(factor, prior, weights));
  check(gmrf_cholesky_solve(factor, 1, next));
  double change = 0;
  for (int t = 0; t < days; ++t) {
    change = fmax(change, fabs(next[t] - x[t]));
    x[t] = next[t];
  }
  return change;
}

/* Moves x to the posterior's mode, and returns
 * log p(y) = log p(y | x) - x'Qx/2 + (log |Q| - log |Q + W|)/2. */
static double laplace(gmrf_cholesky* factor, const double* prior, const double* counts, double* x) {
  double of_prior = 0;
  check(gmrf_cholesky_factor(factor, prior, NULL));
  check(gmrf_cholesky_log_determinant(factor, &of_prior));
  for (int step = 1; newton_step(factor, prior, counts, x) > 1e-10; ++step) {
    if (step < most_steps) continue;
    fprintf(stderr, "Newton's method did not converge\n");
    exit(EXIT_FAILURE);
  }
  double of_posterior = 0;
  check(gmrf_cholesky_log_determinant(factor, &of_posterior));
  double sum = (of_prior - of_posterior) / 2;
  for (int t = 0; t < days; ++t) {
    sum += counts[t] * x[t] - exp(x[t]) - lgamma(counts[t] + 1) - prior[2 * t] * x[t] * x[t] / 2;
    if (t < days - 1) sum -= prior[2 * t + 1] * x[t] * x[t + 1];
  }
  return sum;
}

int main(void) {
  static int32_t starts[days + 1], rows[entries];
  static double prior[entries], counts[days], x[days], variances[days];
  for (int t = 0; t < days; ++t) {
    counts[t] = draw_count(exp(true_log_rate(t)));
    starts[t] = 2 * t;
  }
  starts[days] = entries;
  for (int e = 0; e < entries; ++e) rows[e] = (e + 1) / 2;

  const gmrf_matrix pattern = {days, days, starts, rows, NULL, GMRF_BY_COLUMNS, GMRF_LOWER};
  gmrf_cholesky* factor = NULL;
  check(gmrf_cholesky_create(&pattern, NULL, &factor));

  const double correlations[] = {0.9, 0.97, 0.99, 0.997, 0.999};
  double best = 0;
  double highest = -INFINITY;
  for (size_t k = 0; k < sizeof correlations / sizeof *correlations; ++k) {
    fill_prior(correlations[k], prior);
    const double evidence = laplace(factor, prior, counts, x);
    printf("correlation %.3f: log marginal likelihood %.2f\n", correlations[k], evidence);
    if (evidence > highest) best = correlations[k];
    highest = fmax(highest, evidence);
  }

  fill_prior(best, prior);
  laplace(factor, prior, counts, x);
  check(gmrf_cholesky_inverse_diagonal(factor, variances));
  gmrf_cholesky_free(factor);
  int covered = 0;
  for (int t = 0; t < days; ++t) {
    covered += fabs(x[t] - true_log_rate(t)) < 1.96 * sqrt(variances[t]);
  }
  printf("At %.3f, the 95%% intervals hold the true log rate on %d of %d days.\n", best, covered,
         days);
  return EXIT_SUCCESS;
}
