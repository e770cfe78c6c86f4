// Who and where this process is.
#pragma once
#include <string>

namespace databuild {

/// $DATABUILD_USER, else the login name.
std::string UserName();
std::string HostName();
/// From the system's generator, so fit for a token.
std::string RandomHex(size_t bytes);

}  // namespace databuild
