// std::format, compiled once. Every unit that calls std::format itself instantiates the formatters
// of all built-in types, which takes several seconds and 100 kB.
#pragma once

#include <format>
#include <string>

namespace gmrf {

[[nodiscard]] std::string formatted_from(std::string_view pattern, std::format_args arguments);

template <class... Arguments>
[[nodiscard]] std::string formatted(std::format_string<const Arguments&...> pattern,
                                    const Arguments&... arguments) {
  return formatted_from(pattern.get(), std::make_format_args(arguments...));
}

}  // namespace gmrf
