#pragma once
#include <string>

#include "builders/job.h"

namespace databuild::model {

/// A request, and where its name stands in the file's normalized text.
struct Mention {
  Request request;
  size_t offset = 0;
  size_t length = 0;
};

/// A request for an image. One in a format that Texture does not read may be of any type.
Request ImageRequest(std::string name, Position at, IfMissing if_missing);

}  // namespace databuild::model
