#pragma once
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <vector>

namespace databuild {

/// For each index below `count`, runs `prepare(index)` on any core, and then
/// `consume(index, prepared)` on one core at a time, in order. It keeps the other cores busy ahead
/// of what cannot be shared, such as a database.
template <typename Prepare, typename Consume>
void PrepareAndConsume(size_t count, const Prepare& prepare, const Consume& consume) {
  constexpr size_t kChunk = 512;
  struct Chunk {
    size_t first = 0;
    std::vector<decltype(prepare(0))> prepared;
  };
  size_t next = 0;
  const auto take = [&](tbb::flow_control& control) {
    if (next >= count) control.stop();
    return std::exchange(next, next + kChunk);
  };
  const auto prepare_chunk = [&](size_t first) {
    Chunk chunk{first};
    const size_t end = std::min(first + kChunk, count);
    chunk.prepared.reserve(end - first);
    for (size_t index = first; index < end; ++index) chunk.prepared.push_back(prepare(index));
    return chunk;
  };
  const auto consume_chunk = [&](Chunk chunk) {
    for (size_t i = 0; i < chunk.prepared.size(); ++i) consume(chunk.first + i, chunk.prepared[i]);
  };
  tbb::parallel_pipeline(
      tbb::this_task_arena::max_concurrency() * 4,
      tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, take) &
          tbb::make_filter<size_t, Chunk>(tbb::filter_mode::parallel, prepare_chunk) &
          tbb::make_filter<Chunk, void>(tbb::filter_mode::serial_in_order, consume_chunk));
}

}  // namespace databuild
