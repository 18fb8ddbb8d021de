#include "support/format.hpp"

namespace gmrf {

std::string formatted_from(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace gmrf
