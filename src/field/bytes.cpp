// A field's definition as bytes: 64-bit numbers and arrays in the machine's own byte order.
#include <cstring>
#include <limits>

#include "field/state.hpp"
#include "gmrf/field/field.hpp"
#include "sparse/algebra.hpp"
#include "sparse/import.hpp"
#include "support/format.hpp"

namespace gmrf {
namespace {

/// "gmrffild" on a little-endian machine, so the other byte order is refused too.
constexpr std::int64_t signature = 0x646c696666726d67;
/// To be raised whenever the layout, or the meaning of a Definition, changes. Format 1 ends before
/// the contributions.
constexpr std::int64_t format_version = 2;
constexpr Index most_items = std::numeric_limits<Node>::max();
/// Each channel normally takes some bytes, which bounds their number. A field that got its channels
/// from an empty list of values stores nothing for them, and may have this many.
constexpr Index bare_channels = 1 << 16;

class Writer {
 public:
  template <class T>
  void raw(const T* items, Index count) {
    if (count > 0) bytes_.append(reinterpret_cast<const char*>(items), count * sizeof(T));
  }

  void integer(std::int64_t value) { raw(&value, 1); }

  template <class T>
  void array(const Buffer<T>& items) {
    integer(std::ssize(items));
    raw(items.data(), std::ssize(items));
  }

  void columns(const Columns& matrix) {
    const Index count = matrix.is_zero() ? 0 : matrix.columns;
    integer(count);
    for (Index j = 0; j < count; ++j) raw(matrix.column(j), matrix.rows);
  }

  void sparse(const SparseMatrix& matrix) {
    array(matrix.pattern->starts);
    array(matrix.pattern->indices);
    raw(matrix.values.data(), std::ssize(matrix.values));
  }

  [[nodiscard]] std::string finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Reads what Writer wrote, and checks all that an index or a size depends on.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  static void expect(bool holds) {
    if (!holds) throw InvalidInput("the stored field is damaged or cut short");
  }

  template <class T>
  [[nodiscard]] Buffer<T> raw(Index count) {
    expect(count >= 0 && static_cast<std::size_t>(count) <= rest_.size() / sizeof(T));
    Buffer<T> items(count);
    if (count > 0) std::memcpy(items.data(), rest_.data(), count * sizeof(T));
    rest_.remove_prefix(count * sizeof(T));
    return items;
  }

  [[nodiscard]] std::int64_t integer() { return raw<std::int64_t>(1)[0]; }

  [[nodiscard]] int integer_up_to(Index most) {
    const std::int64_t value = integer();
    expect(value >= 0 && value <= most);
    return static_cast<int>(value);
  }

  template <class T>
  [[nodiscard]] Buffer<T> array() {
    return raw<T>(integer());
  }

  [[nodiscard]] Columns columns(Index rows, Index channels, Tasks& tasks) {
    const Index count = integer();
    if (count == 0 || rows == 0) return {};
    expect(count == 1 || count == channels);
    const Buffer<double> values = raw<double>(rows * count);
    const MatrixView view(values.data(), rows, count, rows);
    check_dense(view, rows, "the stored field", tasks);
    return {view, rows, count, tasks};
  }

  [[nodiscard]] SparseMatrix sparse(Index rows, bool is_symmetric, Tasks& tasks) {
    const Buffer<Index> starts = array<Index>();
    const Buffer<Node> indices = array<Node>();
    const Buffer<double> values = raw<double>(std::ssize(indices));
    SparseView view;
    view.rows = rows;
    view.columns = std::ssize(starts) - 1;
    view.starts = starts;
    view.indices = indices;
    view.values = values.data();
    const std::string name = "a matrix of the stored field";
    return is_symmetric ? import_symmetric(view, name, tasks) : import_matrix(view, name, tasks);
  }

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

void write_options(Writer& writer, const Options& options) {
  writer.integer(options.threads);
  writer.integer(static_cast<std::int64_t>(options.memory_limit));
  writer.integer(static_cast<int>(options.backend));
  writer.integer(static_cast<int>(options.ordering));
  writer.integer(options.expected_factorisations);
}

Options read_options(Reader& reader) {
  return {reader.integer_up_to(most_items), static_cast<std::size_t>(reader.integer()),
          static_cast<Backend>(reader.integer_up_to(static_cast<int>(Backend::cholmod))),
          static_cast<Ordering>(reader.integer_up_to(static_cast<int>(Ordering::metis))),
          static_cast<int>(reader.integer())};
}

std::shared_ptr<const Numbering> read_numbering(Reader& reader, Node size) {
  Buffer<Node> nodes = reader.array<Node>();
  Node previous = -1;
  for (const Node node : nodes) Reader::expect(std::exchange(previous, node) < node && node < size);
  Buffer<Node> positions = positions_in(nodes, size);
  return std::make_shared<const Numbering>(Numbering{std::move(nodes), std::move(positions)});
}

Constraints read_constraints(Reader& reader, const Definition& definition, Tasks& tasks) {
  Equations equations{reader.sparse(definition.free_size(), false, tasks), {}, {}};
  const Index count = equations.rows.columns();
  equations.targets = reader.columns(count, definition.channels, tasks);
  equations.magnitudes = reader.columns(count, definition.channels, tasks);
  // One column serves every channel, so their number alone makes nothing larger.
  const auto width = std::max<Index>({1, equations.targets.columns, equations.magnitudes.columns});
  for (Columns* part : {&equations.targets, &equations.magnitudes}) {
    *part = {*part, count, width, tasks};
  }
  return reduce_equations(std::move(equations));
}

void write_contribution(Writer& writer, const Contribution& contribution) {
  writer.integer(contribution.rows.pattern ? 1 : 0);
  if (contribution.rows.pattern) writer.sparse(contribution.rows);
  writer.integer(contribution.precision ? 1 : 0);
  if (contribution.precision) writer.sparse(*contribution.precision);
  writer.raw(contribution.deviations.data(), std::ssize(contribution.deviations));
  writer.columns(contribution.data);
  writer.columns(contribution.linear);
  writer.integer(contribution.is_wide ? 1 : 0);
}

Contribution read_contribution(Reader& reader, const Definition& definition, Tasks& tasks) {
  Contribution contribution;
  if (reader.integer() != 0) contribution.rows = reader.sparse(definition.size, false, tasks);
  const Index count = contribution.rows.pattern ? contribution.rows.columns() : definition.size;
  if (reader.integer() != 0) {
    contribution.precision =
        std::make_shared<const SparseMatrix>(reader.sparse(count, true, tasks));
  } else {
    contribution.deviations = reader.raw<double>(count);
    for (const double deviation : contribution.deviations) {
      Reader::expect(std::isnormal(deviation) && deviation > 0);
    }
  }
  contribution.data = reader.columns(count, definition.channels, tasks);
  contribution.linear = reader.columns(count, definition.channels, tasks);
  contribution.is_wide = reader.integer() != 0;
  Reader::expect(!contribution.is_wide ||
                 (count > 0 && contribution.rows.pattern && !contribution.precision));
  return contribution;
}

}  // namespace

std::string Field::to_bytes() const {
  const Definition& definition = state_->definition();
  Writer writer;
  writer.integer(signature);
  writer.integer(format_version);
  write_options(writer, definition.options);
  writer.integer(definition.size);
  writer.integer(definition.channels);
  writer.integer(definition.numbering ? 1 : 0);
  if (definition.numbering) writer.array(definition.numbering->free_nodes);
  writer.sparse(*definition.precision);
  writer.columns(definition.centre);
  writer.columns(definition.linear);
  writer.integer(definition.constraints ? 1 : 0);
  if (definition.constraints) {
    writer.sparse(definition.constraints->given.rows);
    writer.columns(definition.constraints->given.targets);
    writer.columns(definition.constraints->given.magnitudes);
  }
  writer.integer(definition.null_space ? 1 : 0);
  if (definition.null_space) {
    writer.sparse(definition.null_space->basis);
    writer.raw(&definition.null_space->tolerance, 1);
    writer.integer(definition.null_space->is_declared ? 1 : 0);
  }
  writer.integer(std::ssize(definition.contributions));
  for (const auto& contribution : definition.contributions)
    write_contribution(writer, *contribution);
  writer.raw(&definition.rounded_size, 1);
  return writer.finish();
}

Field Field::from_bytes(std::string_view bytes) {
  Reader reader(bytes);
  if (reader.integer() != signature) throw InvalidInput("these bytes are not a stored field");
  const std::int64_t version = reader.integer();
  if (version < 1 || version > format_version) {
    throw InvalidInput(formatted(
        "the field was stored in format {}, but this version of gmrf reads formats 1 to {}",
        version, format_version));
  }
  Definition definition;
  definition.options = read_options(reader);
  Tasks tasks(definition.options);
  definition.size = reader.integer_up_to(std::min(most_items, std::ssize(bytes)));
  definition.channels =
      reader.integer_up_to(std::min(most_items, std::ssize(bytes) + bare_channels));
  Reader::expect(definition.channels > 0);
  require_memory("the stored field", 1.0 * sizeof(double) * definition.size * definition.channels,
                 {});
  if (reader.integer() != 0) definition.numbering = read_numbering(reader, definition.size);
  const Index free_size =
      definition.numbering ? std::ssize(definition.numbering->free_nodes) : definition.size;
  definition.precision =
      std::make_shared<const SparseMatrix>(reader.sparse(free_size, true, tasks));
  definition.centre = reader.columns(definition.size, definition.channels, tasks);
  definition.linear = reader.columns(free_size, definition.channels, tasks);
  if (reader.integer() != 0)
    definition.set_constraints(read_constraints(reader, definition, tasks));
  if (reader.integer() != 0) {
    definition.null_space = share(
        {reader.sparse(free_size, false, tasks), reader.raw<double>(1)[0], reader.integer() != 0});
  }
  if (version > 1) {
    for (int count = reader.integer_up_to(most_items); count > 0; --count) {
      definition.contributions.push_back(
          std::make_shared<const Contribution>(read_contribution(reader, definition, tasks)));
    }
    definition.rounded_size = reader.raw<double>(1)[0];
  }
  Reader::expect(reader.is_at_end());
  return Field(std::make_shared<const FieldState>(std::move(definition)));
}

}  // namespace gmrf
