#pragma once
#include <string>
#include <utility>

#include "core/diagnostic.h"

namespace databuild::model {

inline Diagnostic Invalid(std::string cause, Position at = {}) {
  return Error(codes::kModelInvalid, std::move(cause), "correct it, or export the model again", at);
}

inline Diagnostic CutOff(std::string cause, Position at = {}) {
  return Error(codes::kModelTruncated, std::move(cause),
               "restore the whole file, or export the model again", at);
}

inline Diagnostic Empty(std::string cause) {
  return Error(codes::kModelEmpty, std::move(cause), "export the model again, or delete the file");
}

inline Diagnostic TooLarge(std::string cause, Position at = {}) {
  return Error(codes::kModelTooLarge, std::move(cause), "split it into smaller pieces", at);
}

}  // namespace databuild::model
