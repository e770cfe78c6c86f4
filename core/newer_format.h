// One refusal for every stored format that a later DataBuild wrote.
#pragma once
#include "core/bytes.h"
#include "core/result.h"

namespace databuild {

/// `what` starts the sentence: "this patch", or a path.
Diagnostic NewerFormat(std::string_view what, int64_t found, int64_t known);

/// Fails when `bytes` starts with `mark` and then a decimal number above `known`.
Status RefuseNewerText(std::string_view what, ByteView bytes, ByteView mark, int64_t known);

}  // namespace databuild
