#include "cli/precision_file.hpp"
#include "support/format.hpp"

namespace gmrf::cli {

io::MatrixFile read_precision(const std::string& path, const Options& options) {
  io::MatrixFile file(io::TextFile(path), options);
  const SparseView& matrix = file.entries();
  if (matrix.rows != matrix.columns) {
    file.refuse_size(
        formatted("the precision is not square: it is {} by {}", matrix.rows, matrix.columns));
  }
  return file;
}

void refuse_precision(const std::string& path, const NotPositiveDefinite& error,
                      const std::string& remedy) {
  // The remedy is about the nodes that the error names.
  const bool is_singular =
      error.cause() == NotPositiveDefinite::Cause::singular && !error.places().empty();
  throw InvalidInput(formatted("{}: {}{}", io::InputFile::name_of(path), error.message(1),
                               is_singular ? remedy : ""));
}

}  // namespace gmrf::cli
