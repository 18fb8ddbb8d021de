#pragma once

#include <list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "gmrf/support/types.hpp"
#include "support/forks.hpp"
#include "support/memory.hpp"

namespace gmrf {

/// Scratch memory that tasks borrow and return, so that it is touched for the first time only once
/// and a repeated computation allocates nothing. Thread-safe.
class Workspace {
 public:
  /// Uninitialised doubles that start on a cache line, and go back when this is destroyed.
  class Block {
   public:
    Block() = default;
    Block(Workspace& workspace, Index size);
    Block(Block&& other) noexcept { *this = std::move(other); }
    Block& operator=(Block&& other) noexcept {
      std::swap(workspace_, other.workspace_);
      std::swap(data_, other.data_);
      return *this;
    }
    ~Block() {
      if (data_ != nullptr) workspace_->release(data_);
    }

    [[nodiscard]] double* data() const { return data_; }

   private:
    Workspace* workspace_ = nullptr;
    double* data_ = nullptr;
  };

  /// Value-initialised objects in a Block.
  template <class T>
  class Array {
   public:
    Array(Workspace& workspace, Index size)
        : block_(workspace, doubles_for<T>(size)),
          items_(reinterpret_cast<T*>(block_.data()), size) {
      std::uninitialized_value_construct(items_.begin(), items_.end());
    }
    Array(const Array&) = delete;
    Array& operator=(const Array&) = delete;
    ~Array() { std::destroy(items_.begin(), items_.end()); }

    [[nodiscard]] std::span<T> items() const { return items_; }

   private:
    Block block_;
    std::span<T> items_;
  };

  template <class T>
  static constexpr Index doubles_for(Index count) {
    return (count * Index{sizeof(T)} + 7) / 8;
  }

  /// Memory is taken from the system `chunk_size` doubles at a time, or more for a larger block.
  explicit Workspace(Index chunk_size) : chunk_size_(chunk_size) {}

 private:
  struct Loan {
    Index begin;
    Index end;
  };
  struct Chunk {
    explicit Chunk(Index doubles);
    Chunk(const Chunk&) = delete;
    Chunk& operator=(const Chunk&) = delete;
    ~Chunk();

    double* storage;
    Index size;
    Index charged = 0;  ///< The end of the part that has ever been lent. The rest is untouched.
    std::vector<Loan> lent;  ///< Sorted.
  };

  double* acquire(Index size);
  void release(const double* data) noexcept;

  Index chunk_size_;
  Mutex mutex_;
  std::list<Chunk> chunks_;
};

}  // namespace gmrf
