#include "core/platform/identity.h"

#include "core/platform/native.h"
#include "core/platform/system.h"

namespace databuild {

std::string UserName() {
  const std::string chosen = EnvironmentVariable("DATABUILD_USER");
  return chosen.empty() ? native::LoginName() : chosen;
}

}  // namespace databuild
