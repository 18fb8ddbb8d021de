#include "cli/mpi/matrix_files.hpp"

#include <petscviewer.h>

#include <cstring>
#include <filesystem>
#include <optional>

#include "io/matrices/matrix_market_body.hpp"

namespace gmrf::distributed {
namespace {

/// Integer number `k` of a binary file, which is big-endian; −1 if the file is too short.
Index binary_integer(const io::InputFile& file, std::size_t k) {
  PetscInt value = -1;
  if (file.bytes().size() < (k + 1) * sizeof value) return value;
  std::memcpy(&value, file.bytes().data() + k * sizeof value, sizeof value);
  if (PetscBinaryBigEndian() == PETSC_FALSE) check(PetscByteSwap(&value, PETSC_INT, 1));
  return value;
}

/// PETSc trusts a file's header, and ranks that read past the end would not fail together.
Handle<PetscViewer> open_binary(const Ranks& ranks, const std::string& path, PetscInt kind) {
  ranks.together([&] {
    const io::InputFile file(path);
    const bool is_matrix = kind == MAT_FILE_CLASSID;
    if (binary_integer(file, 0) != kind) {
      file.refuse(std::string("this PETSc file holds no ") + (is_matrix ? "matrix" : "vector"));
    }
    const Index rows = binary_integer(file, 1);
    const Index values = is_matrix ? binary_integer(file, 3) : rows;
    const Index integers = is_matrix ? 4 + rows + values : 2;
    if (rows < 0 || values < 0 || (is_matrix && binary_integer(file, 2) < 0) ||
        file.bytes().size() < integers * sizeof(PetscInt) + values * sizeof(double)) {
      file.refuse("this PETSc file is cut short, or is not in the sparse format");
    }
  });
  Handle<PetscViewer> viewer;
  check(PetscViewerCreate(ranks, viewer.receive()));
  check(PetscViewerSetType(viewer, PETSCVIEWERBINARY));
  check(PetscViewerBinarySetSkipInfo(viewer, PETSC_TRUE));
  check(PetscViewerBinarySetUseMPIIO(viewer, PETSC_TRUE));
  check(PetscViewerFileSetMode(viewer, FILE_MODE_READ));
  check(PetscViewerFileSetName(viewer, path.c_str()));
  return viewer;
}

/// Tells every rank the first line of each piece that lies on one side of the diagonal.
void share_places(const Ranks& ranks, const io::TextFile& file, std::vector<io::BodyPiece>& pieces,
                  const char* io::BodyPiece::* place) {
  const char* const start = file.bytes().data();
  const char* const own = pieces[ranks.rank()].*place;
  const std::vector<Index> offsets = ranks.gather(own != nullptr ? own - start : -1);
  for (int rank = 0; rank < ranks.count(); ++rank) {
    pieces[rank].*place = offsets[rank] >= 0 ? start + offsets[rank] : nullptr;
  }
}

Handle<Mat> read_matrix_market(const Ranks& ranks, const std::string& path) {
  std::optional<io::TextFile> file;
  io::MatrixHeader header;
  std::vector<io::BodyPiece> pieces(ranks.count());
  io::BodyPiece& own = pieces[ranks.rank()];
  ranks.together([&] {
    const auto memory = static_cast<std::size_t>(memory_limit({}) * ranks.count());
    header = io::read_matrix_header(file.emplace(path), {.memory_limit = memory});
    own.text = file->share_of(header.body, share_of(ranks));
    io::count_entries(*file, own);
  });
  const std::vector<Index> counts = ranks.gather(own.entries);
  Coordinates entries;
  ranks.together([&] {
    for (int rank = 0; rank < ranks.count(); ++rank) {
      pieces[rank].text = file->share_of(header.body, {rank, ranks.count()});
      pieces[rank].entries = counts[rank];
    }
    io::number_entries(*file, header, pieces);
    io::parse_piece(*file, header, own, [&](const Triplet& entry) {
      if (header.array && entry.value == 0) return;
      entries.add(entry.row, entry.column, entry.value);
      if (header.symmetric && entry.row != entry.column) {
        entries.add(entry.column, entry.row, entry.value);
      }
    });
    io::check_commas(*file, header, pieces);
  });
  if (header.symmetric) {
    share_places(ranks, *file, pieces, &io::BodyPiece::first_below);
    share_places(ranks, *file, pieces, &io::BodyPiece::first_above);
    static_cast<void>(io::listed_triangle(*file, pieces));
  }
  file.reset();
  return assemble(ranks, even_share(ranks, static_cast<PetscInt>(header.rows)),
                  even_share(ranks, static_cast<PetscInt>(header.columns)), std::move(entries));
}

}  // namespace

void require_shared_file(const Ranks& ranks, const std::string& path) {
  ranks.together([&] {
    std::error_code absent;
    if (path == "-" || std::filesystem::is_other(path, absent)) {
      throw InvalidInput(io::InputFile::name_of(path) +
                         ": each rank reads its own part of an input, so it must be a plain file");
    }
    static_cast<void>(io::InputFile(path));
  });
}

bool is_petsc_binary(const std::string& path) {
  const Index kind = binary_integer(io::InputFile(path), 0);
  return kind == MAT_FILE_CLASSID || kind == VEC_FILE_CLASSID;
}

Handle<Mat> read_matrix(const Ranks& ranks, const std::string& path) {
  if (!is_petsc_binary(path)) return read_matrix_market(ranks, path);
  Handle<Mat> matrix;
  check(MatCreate(ranks, matrix.receive()));
  check(MatSetType(matrix, MATAIJ));
  check(MatLoad(matrix, open_binary(ranks, path, MAT_FILE_CLASSID)));
  return matrix;
}

Handle<Vec> read_binary_vector(const Ranks& ranks, const std::string& path) {
  Handle<Vec> vector;
  check(VecCreate(ranks, vector.receive()));
  check(VecLoad(vector, open_binary(ranks, path, VEC_FILE_CLASSID)));
  return vector;
}

}  // namespace gmrf::distributed
