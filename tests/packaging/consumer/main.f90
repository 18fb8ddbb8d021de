! The main job, as a user's Fortran program, with indices that count from 1.
program main
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: gmrf_options
    integer(c_int32_t) :: index_base = 1, index_bits = 32, threads = 0, expected_factorisations = 0
    integer(c_int64_t) :: memory_limit = 0
  end type

  type, bind(c) :: gmrf_matrix
    integer(c_int64_t) :: rows, columns
    type(c_ptr) :: starts, indices, values
    integer(c_int32_t) :: layout = 0, triangle = 0
  end type

  interface
    integer(c_int) function gmrf_field_create(precision, mean, options, field) bind(c)
      import
      type(gmrf_matrix), intent(in) :: precision
      real(c_double), intent(in) :: mean(*)
      type(gmrf_options), intent(in) :: options
      type(c_ptr), intent(out) :: field
    end function

    integer(c_int) function gmrf_field_variances(field, variances) bind(c)
      import
      type(c_ptr), value :: field
      real(c_double), intent(out) :: variances(*)
    end function

    subroutine gmrf_field_free(field) bind(c)
      import
      type(c_ptr), value :: field
    end subroutine
  end interface

  integer(c_int32_t), parameter :: gmrf_lower = 1
  integer(c_int32_t), target :: starts(4) = [1, 3, 5, 6], rows(5) = [1, 2, 2, 3, 3]
  real(c_double), target :: values(5) = [2, -1, 2, -1, 2]
  real(c_double) :: mean(3) = 0, variances(3)
  type(gmrf_matrix) :: precision
  type(c_ptr) :: field

  precision = gmrf_matrix(3, 3, c_loc(starts), c_loc(rows), c_loc(values), triangle=gmrf_lower)
  if (gmrf_field_create(precision, mean, gmrf_options(), field) /= 0) error stop 1
  if (gmrf_field_variances(field, variances) /= 0) error stop 2
  call gmrf_field_free(field)
  if (.not. all(abs(variances - [0.75, 1.0, 0.75]) < 1e-12)) error stop 3
end program
