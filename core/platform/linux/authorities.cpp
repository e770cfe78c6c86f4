#include "core/platform/authorities.h"

namespace databuild {

std::string SystemAuthorities() { return ""; }

}  // namespace databuild
