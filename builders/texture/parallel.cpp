#include "builders/texture/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace databuild::texture {

void InParallel(size_t pieces, uint32_t threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t piece = next++; piece < pieces; piece = next++) work(piece);
  };
  std::vector<std::future<void>> others;
  // The default policy defers the call when no thread can be started.
  for (size_t i = 1; i < std::min<size_t>(threads, pieces); ++i)
    others.push_back(std::async(drain));
  drain();
  for (std::future<void>& other : others) other.get();
}

}  // namespace databuild::texture
