#pragma once
#include "databuild/driver/build.h"

namespace databuild::serve {

/// What a configuration has yet to compile, to be done a little at a time, the latest first.
class CompileQueue {
 public:
  /// Adds what has changed after generation `since`, unless a whole build has covered it or it has
  /// been added before.
  void AddChanged(Engine& engine, const Plan& plan, int64_t since = 0);
  void AddFailed(Engine& engine, const Plan& plan);
  /// Gives `compile` as much as should keep the cores busy for a tenth of a second. The batch stays
  /// in the queue if that fails.
  Status CompileBatch(Graph& graph, const Configuration& configuration,
                      const std::function<Status(const Selection&)>& compile);

  size_t size() const { return keys_.size(); }
  /// Since it was last empty.
  size_t done() const { return done_; }

 private:
  std::vector<AssetKey> keys_;
  size_t done_ = 0;
  /// Generations, by compiler and group.
  std::map<std::pair<int64_t, int64_t>, int64_t> added_through_;
};

}  // namespace databuild::serve
