#include "core/platform/hard_link.h"

#include <fcntl.h>
#include <unistd.h>

namespace databuild {

bool MakeHardLink(const std::string& from, const std::string& to) {
  return linkat(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), 0) == 0;
}

}  // namespace databuild
