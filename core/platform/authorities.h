#pragma once
#include <string>

namespace databuild {

/// As PEM, the authorities that this machine trusts. Empty where TLS libraries find them unaided.
std::string SystemAuthorities();

}  // namespace databuild
