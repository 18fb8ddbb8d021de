#include "distributed/ranks.hpp"

#include <cstdint>
#include <optional>

namespace gmrf::distributed {
namespace {

static_assert(sizeof(Index) == sizeof(std::int64_t));

template <class List>
void broadcast(List& list, MPI_Datatype type, int source, MPI_Comm communicator) {
  auto size = static_cast<int>(list.size());
  MPI_Bcast(&size, 1, MPI_INT, source, communicator);
  list.resize(size);
  MPI_Bcast(list.data(), size, type, source, communicator);
}

}  // namespace

Ranks::Ranks(MPI_Comm communicator) : communicator_(communicator) {
  MPI_Comm_rank(communicator, &rank_);
  MPI_Comm_size(communicator, &count_);
}

double Ranks::reduce(double value, MPI_Op operation) const {
  double result = 0;
  MPI_Allreduce(&value, &result, 1, MPI_DOUBLE, operation, communicator_);
  return result;
}

std::vector<Index> Ranks::gather(Index value) const {
  std::vector<Index> values(count_);
  MPI_Allgather(&value, 1, MPI_INT64_T, values.data(), 1, MPI_INT64_T, communicator_);
  return values;
}

void Ranks::together(FunctionRef<void()> work) const {
  std::optional<std::string> fault;
  std::vector<Index> places;
  bool is_invalid_input = false;
  try {
    work();
  } catch (const Error& error) {
    fault = error.text();
    places = error.places();
    is_invalid_input = dynamic_cast<const InvalidInput*>(&error) != nullptr;
  } catch (const std::bad_alloc&) {
    fault = "out of memory";
  } catch (const std::exception& error) {
    fault = error.what();
  }
  const auto first = static_cast<int>(minimum(fault ? rank_ : count_));
  if (first == count_) return;
  std::string text = fault.value_or("");
  broadcast(text, MPI_CHAR, first, communicator_);
  broadcast(places, MPI_INT64_T, first, communicator_);
  if (any(rank_ == first && is_invalid_input)) throw InvalidInput(text, places);
  throw Error(text, places);
}

}  // namespace gmrf::distributed
