/* The C interface of gmrf, for C99 and for languages that call C: Fortran, Julia, R.
 *
 * A function that can fail returns a status, and gmrf_last_error() then says why. None throws,
 * prints or exits. A null pointer is refused, except where it is said to be optional. Arrays are
 * read or written only during the call. Dense matrices are column-major, without gaps. */
#ifndef GMRF_C_GMRF_H
#define GMRF_C_GMRF_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum gmrf_status {
  GMRF_OK = 0,
  GMRF_INVALID_INPUT = 1,         /* A null pointer, a wrong size or index, NaN, asymmetry. */
  GMRF_NOT_POSITIVE_DEFINITE = 2, /* The precision is singular or indefinite. */
  GMRF_OUT_OF_MEMORY = 3,         /* Refused by the memory limit, or by the allocator. */
  GMRF_FAILED = 4                 /* Anything else, such as a solve before any factorisation. */
} gmrf_status;

/* The message of this thread's latest failure, or "". It lasts until the thread's next failure. */
const char* gmrf_last_error(void);

/* The library's version, such as "0.2.0". */
const char* gmrf_version(void);

/* Zero is the default of each, and a null pointer stands for all the defaults. A handle keeps its
 * options, so they hold for every index passed with it, and for the nodes that its messages name.
 */
typedef struct gmrf_options {
  int32_t index_base;              /* What indices and starts count from: 0 or 1. */
  int32_t index_bits;              /* Of each index and start: 32 (the default) or 64. */
  int32_t threads;                 /* The most to use; by default, every core. */
  int32_t expected_factorisations; /* More justify a longer search for an ordering. */
  int64_t memory_limit;            /* In bytes; by default, what the machine has. */
} gmrf_options;

enum { GMRF_BY_COLUMNS = 0, GMRF_BY_ROWS = 1 };
enum { GMRF_WHOLE = 0, GMRF_LOWER = 1, GMRF_UPPER = 2 };

/* A sparse matrix in compressed columns or rows. Indices may be unsorted; repeated ones add up. */
typedef struct gmrf_matrix {
  int64_t rows;
  int64_t columns;
  const void* starts;   /* Where each column (or row) begins, and where the last one ends. */
  const void* indices;  /* The row (or column) of each entry. */
  const double* values; /* The value of each entry. */
  int32_t layout;       /* GMRF_BY_COLUMNS or GMRF_BY_ROWS. */
  int32_t triangle;     /* GMRF_WHOLE; or, of a precision, the one triangle to read. */
} gmrf_matrix;

/* ---- A Cholesky factorisation, for callers that factor one pattern in a loop ----
 *
 * Only pivots are checked, and rounding can give a singular matrix positive ones; a field also
 * estimates the error. Many threads may call the functions that take a const handle at once. */

typedef struct gmrf_cholesky gmrf_cholesky;

/* Analyses a pattern, whose values are not read and may be null. On failure *result is null. */
gmrf_status gmrf_cholesky_create(const gmrf_matrix* pattern, const gmrf_options* options,
                                 gmrf_cholesky** result);

/* Accepts null. */
void gmrf_cholesky_free(gmrf_cholesky* cholesky);

/* Factors Q + diag(shift), given Q's value at each entry of the pattern, in the pattern's order.
 * The shift is optional. If the matrix is refused, there is no factor until one is accepted. */
gmrf_status gmrf_cholesky_factor(gmrf_cholesky* cholesky, const double* values,
                                 const double* shift);

/* Overwrites the `columns` columns of B with the solution X of Q X = B. */
gmrf_status gmrf_cholesky_solve(const gmrf_cholesky* cholesky, int64_t columns,
                                double* right_hand_sides);

gmrf_status gmrf_cholesky_log_determinant(const gmrf_cholesky* cholesky, double* result);

/* Writes the diagonal of the inverse. This and the next fail with GMRF_NOT_POSITIVE_DEFINITE if the
 * inverse shows that the matrix is singular, although rounding left its pivots positive. */
gmrf_status gmrf_cholesky_inverse_diagonal(const gmrf_cholesky* cholesky, double* result);

/* Writes the inverse at each entry of the pattern, in the pattern's order. An entry outside the
 * triangle that is read gets NaN, unless its mirror image is in the pattern too. */
gmrf_status gmrf_cholesky_selected_inverse(const gmrf_cholesky* cholesky, double* result);

/* ---- A Gaussian Markov random field ----
 *
 * A field never changes, keeps no other alive, and may be queried by many threads. It is factored
 * by the first question, which is where a singular or indefinite precision is reported. A function
 * that makes a field sets *result to null on failure; each field made must be freed. */

typedef struct gmrf_field gmrf_field;

/* The field of this precision and mean. The mean is optional: by default, zero. */
gmrf_status gmrf_field_create(const gmrf_matrix* precision, const double* mean,
                              const gmrf_options* options, gmrf_field** result);

/* The field whose mean m solves Q m = linear. */
gmrf_status gmrf_field_create_canonical(const gmrf_matrix* precision, const double* linear,
                                        const gmrf_options* options, gmrf_field** result);

/* Accepts null. */
void gmrf_field_free(gmrf_field* field);

/* The field given x[nodes] = values. Numbering is kept: those nodes get variance 0. */
gmrf_status gmrf_field_condition(const gmrf_field* field, int64_t count, const void* nodes,
                                 const double* values, gmrf_field** result);

/* The field given data = A x + noise, with a standard deviation for each row of A. */
gmrf_status gmrf_field_observe(const gmrf_field* field, const gmrf_matrix* design,
                               const double* data, const double* deviations, gmrf_field** result);

/* The field given C x = values exactly. Rows may depend on one another. */
gmrf_status gmrf_field_constrain(const gmrf_field* field, const gmrf_matrix* rows,
                                 const double* values, gmrf_field** result);

/* The field given that each connected component sums to zero. */
gmrf_status gmrf_field_sum_to_zero(const gmrf_field* field, gmrf_field** result);

/* The field of x[keep], numbered in that order. */
gmrf_status gmrf_field_marginal(const gmrf_field* field, int64_t count, const void* keep,
                                gmrf_field** result);

/* The number of nodes. */
gmrf_status gmrf_field_size(const gmrf_field* field, int64_t* result);

/* These two write a value for each node. */
gmrf_status gmrf_field_mean(const gmrf_field* field, double* result);
gmrf_status gmrf_field_variances(const gmrf_field* field, double* result);

/* Both together, in much less memory. Samples and covariances would then factor again. */
gmrf_status gmrf_field_moments(const gmrf_field* field, double* mean, double* variances);

/* Writes the covariance of first[k] and second[k] for each k. Any pairs may be asked for. */
gmrf_status gmrf_field_covariances(const gmrf_field* field, int64_t count, const void* first,
                                   const void* second, double* result);

/* Writes `count` independent draws, a column each. They do not depend on the thread count. */
gmrf_status gmrf_field_sample(const gmrf_field* field, int64_t count, uint64_t seed,
                              double* result);

/* Both are taken on the subspace that fixed nodes and constraints leave. */
gmrf_status gmrf_field_log_determinant(const gmrf_field* field, double* result);
gmrf_status gmrf_field_log_density(const gmrf_field* field, const double* point, double* result);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
