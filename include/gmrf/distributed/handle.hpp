#pragma once

#include <petscsys.h>

#include <utility>

namespace gmrf {

/// A counted reference to a PETSc object, such as a Mat or a Vec, to which it converts. Like the
/// object's own Destroy function, dropping the last one is collective and precedes PetscFinalize.
template <class Object>
class Handle {
 public:
  Handle() = default;

  /// Adds a reference; the caller keeps its own.
  explicit Handle(Object object) : object_(object) { PetscObjectReference(base()); }

  Handle(const Handle& other) : Handle(other.object_) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() { PetscObjectDereference(base()); }

  operator Object() const { return object_; }
  [[nodiscard]] PetscObject base() const { return reinterpret_cast<PetscObject>(object_); }

  /// Empties the handle and returns the place where a PETSc function may create an object.
  [[nodiscard]] Object* receive() {
    *this = {};
    return &object_;
  }

 private:
  Object object_ = nullptr;
};

}  // namespace gmrf
