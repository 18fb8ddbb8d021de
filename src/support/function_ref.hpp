#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

namespace gmrf {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters: unlike std::function it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <std::invocable<Arguments...> Callable>
  FunctionRef(const Callable& callable)
      : callable_(static_cast<const void*>(&callable)),
        call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace gmrf
