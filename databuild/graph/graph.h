#pragma once
#include <algorithm>
#include <mutex>
#include <string>

#include "databuild/graph/asset_table.h"
#include "databuild/jobs/cache.h"
#include "databuild/jobs/job_runner.h"
#include "databuild/jobs/memory_budget.h"
#include "databuild/source/source_reader.h"
#include "formats/id_file.h"
#include "schema/schema.h"

namespace databuild {

inline constexpr uint64_t kMostLinkBytes = uint64_t{32} << 20;

/// What Builder::Flatten has made in this build, by type and tree hash.
struct FlattenedAssets {
  std::mutex mutex;
  FlatMap<Hash, Bytes> bytes;
};

/// A branch's sources, the assets that they are, and what each names.
struct Graph {
  const Builder& BuilderOf(const Asset& asset) const { return *builders.Find(asset.traits->type); }
  bool IsScanned(const Asset& asset) const {
    const BuilderInfo& info = BuilderOf(asset).info();
    if (info.ReadsAsText(asset.traits->suffix)) return true;
    if (!info.scans) return !asset.traits->reference_pattern.empty();
    return info.scanned_suffixes.empty() ||
           std::ranges::count(info.scanned_suffixes, asset.traits->suffix) > 0;
  }
  /// Its rule's, or else its type's.
  const std::string& OwnerOf(const Asset& asset) const {
    return asset.traits->owner.empty() ? BuilderOf(asset).info().owner : asset.traits->owner;
  }
  /// Whether the file's own builder would refuse it, by its path, size and sidecar.
  bool IsPastItsLimit(const SourceFile& file) {
    const auto recognizes = [&](const Builder& builder, const std::string& suffix) {
      return builder.Recognizes(suffix, reader.Head(file));
    };
    const Traits traits = classifier.Classify(file.path, classifier.Identify(file.path),
                                              *file.sidecar, {.recognizes = recognizes});
    return !traits.feeder &&
           !CheckSize(builders.Find(traits.type)->info(), traits.suffix, file.size).ok();
  }

  const Project& project;
  const BuilderRegistry& builders;
  const Classifier& classifier;
  const schema::Schema& schema;
  /// The branch's, which keeps the first failure to read or write it.
  Database& database;
  SourceProvider& provider;
  /// Scans, and the bytes of parts.
  Cache& cache;
  IdFile ids;

  JobRunner runner{project, builders};
  SourceTable sources{database};
  /// For what builders do outside an executor's queue, such as scans.
  MemoryBudget budget{project.memory_budget};
  SourceReader reader{project.assets_folder, project.memory_budget / 8, project.state().folder(),
                      &provider, [this](const SourceFile& file) { return IsPastItsLimit(file); }};
  AssetTable assets{database, std::min(project.memory_budget / 8, kMostLinkBytes),
                    project.state().folder()};
  FlattenedAssets flattened;
  /// Runs of importers since the graph was opened, and those of them that were a worker's.
  size_t imports = 0;
  size_t distributed_imports = 0;
};

}  // namespace databuild
