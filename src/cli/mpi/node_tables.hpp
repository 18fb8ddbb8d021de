// The tables of `gmrf solve`, of which each rank reads and writes a share. These calls are
// collective, and throw the same error on every rank.
#pragma once

#include <string>
#include <vector>

#include "cli/node_files.hpp"
#include "distributed/petsc.hpp"
#include "gmrf/distributed/field.hpp"
#include "io/outputs.hpp"

namespace gmrf::distributed {

/// A value for each row of `precision`, from a table whose column may be headed `name`, a Matrix
/// Market column or a PETSc binary vector.
[[nodiscard]] Handle<Vec> read_values(Mat precision, const std::string& path,
                                      const std::string& name, const cli::NodeReader& reader);

/// `field` given the rows of node,value in a file.
[[nodiscard]] DistributedField with_fixes(const Ranks& ranks, const DistributedField& field,
                                          const std::string& path, const cli::NodeReader& reader);

/// `field` given the rows of node,value,sd in a file.
[[nodiscard]] DistributedField with_observations(const Ranks& ranks, const DistributedField& field,
                                                 const std::string& path,
                                                 const cli::NodeReader& reader);

struct NamedVector {
  std::string name;
  Handle<Vec> values;
};

/// Every rank formats its rows, and the first, whose `file` alone is used, writes them in order.
void write_node_table(const Ranks& ranks, io::OutputFile* file,
                      const std::vector<NamedVector>& columns);

}  // namespace gmrf::distributed
