#include "cli/precision_file.hpp"

namespace gmrf::cli {

io::MatrixFile read_precision(const std::string& path, const Options& options) {
  io::MatrixFile file(io::TextFile(path), options);
  const SparseView& matrix = file.entries();
  if (matrix.rows != matrix.columns) {
    file.refuse_size("the precision is not square: it is " + std::to_string(matrix.rows) + " by " +
                     std::to_string(matrix.columns));
  }
  return file;
}

Field make_field(const io::MatrixFile& file, FunctionRef<Field(const SymmetricView&)> make) {
  try {
    return make({file.entries(), file.triangle()});
  } catch (const InvalidInput& error) {
    const std::vector<Index>& places = error.places();
    if (places.size() >= 2) file.refuse_entry(places[0], places[1], error.message(1));
    file.refuse_banner(error.message(1));
  }
}

void refuse_precision(const std::string& path, const NotPositiveDefinite& error,
                      const std::string& remedy) {
  const bool is_singular = error.cause() == NotPositiveDefinite::Cause::singular;
  throw InvalidInput(io::InputFile::name_of(path) + ": " + error.message(1) +
                     (is_singular ? remedy : ""));
}

}  // namespace gmrf::cli
