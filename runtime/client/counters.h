#pragma once
#include <atomic>
#include <cstdint>

namespace databuild::client {

struct Counters {
  std::atomic<uint64_t> blobs_downloaded;
  std::atomic<uint64_t> bytes_downloaded;
  std::atomic<uint64_t> archive_hits;
  std::atomic<uint64_t> retries;
};

}  // namespace databuild::client
