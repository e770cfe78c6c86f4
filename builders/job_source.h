// For a builder that streams, whether or not this job does.
#pragma once
#include "builders/job.h"

namespace databuild {

inline ByteView SourceBytes(const Job& job) {
  return job.stream != nullptr ? job.stream->source() : job.source().bytes;
}

/// See JobStream::Forget.
inline void ForgetSource(const Job& job) {
  if (job.stream != nullptr) job.stream->Forget();
}

}  // namespace databuild
