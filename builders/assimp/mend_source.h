// Valid files that Assimp would refuse or read only in part are first put in a form that it takes.
#pragma once
#include "core/bytes.h"
#include "core/result.h"

namespace databuild::model {

/// Gives each blend shape normals that do not move, if it has none: Maya writes them so, and Assimp
/// then leaves the shape out. A damaged file is returned as it is.
Result<Bytes> MendFbx(ByteView file);

/// In UTF-8, and with no space before an element's text, where Assimp expects a number.
Result<Bytes> MendCollada(ByteView file);

}  // namespace databuild::model
