#include "core/result.h"

namespace databuild {

Status::Status(Diagnostic error) : error_(std::make_unique<Diagnostic>(std::move(error))) {}

Status::Status(const Status& other)
    : error_(other.ok() ? nullptr : std::make_unique<Diagnostic>(other.error())) {}

Status& Status::operator=(Status other) noexcept {
  error_.swap(other.error_);
  return *this;
}

void Status::Release() { error_.reset(); }

}  // namespace databuild
