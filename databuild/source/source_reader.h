#pragma once
#include <atomic>
#include <mutex>
#include <string>
#include <vector>

#include "core/flat_map.h"
#include "core/platform/file.h"
#include "databuild/source/source_file.h"
#include "databuild/source/source_provider.h"
#include "databuild/source/spool.h"

namespace databuild {

/// Reads source files, and never hands over bytes other than those that were hashed. Any thread
/// may call any method.
class SourceReader {
 public:
  /// Up to `keep_budget` bytes of what is hashed stay in memory for the steps that follow, and
  /// small files past that go to a spool in `scratch_folder`. `provider` lends the files that are
  /// not in the folder. A large file that `is_past_its_limit` accepts is not hashed.
  SourceReader(std::string assets_folder, uint64_t keep_budget, std::string scratch_folder,
               SourceProvider* provider = nullptr,
               std::function<bool(const SourceFile&)> is_past_its_limit = {})
      : folder_(std::move(assets_folder)),
        provider_(provider),
        is_past_its_limit_(std::move(is_past_its_limit)),
        keep_budget_(keep_budget),
        spool_(std::move(scratch_folder)) {}

  /// Hashes a file. The sidecar is read whichever engine's it is. A failure is left in
  /// `read_error`. `size` is what it had a moment ago, and `known` the digest that it had at the
  /// last pull.
  SourceFile Measure(const std::string& path, uint64_t size, bool has_sidecar, const Digest& known);

  /// Fails with codes::kSourceChanged when the file no longer has its digest, and with
  /// codes::kLfsPointer.
  Result<Bytes> Read(const SourceFile& file);
  /// As Read, but the check comes after the last piece.
  Status Stream(const SourceFile& file, const ByteSink& sink);
  /// The first bytes, unchecked, or nothing.
  Bytes Head(const SourceFile& file);

  /// The paths that were found to have changed since this was last called.
  std::vector<std::string> TakeChanged();

 private:
  Status MeasureContent(SourceFile& file, uint64_t size, const Digest& known);
  Status ReadSidecar(SourceFile& file) const;
  bool ReserveRoom(uint64_t size);
  const Bytes* Kept(const Digest& digest);

  std::string folder_;
  SourceProvider* provider_;
  std::function<bool(const SourceFile&)> is_past_its_limit_;
  uint64_t keep_budget_;
  Spool spool_;
  std::atomic<size_t> measured_ = 0;
  std::mutex mutex_;  // Guards all below.
  /// The bytes of the first files hashed, so that an edit is read once and a second save cannot
  /// disturb its build. Entries are never removed.
  FlatMap<Digest, Bytes> kept_;
  /// With those that are being read, and may be kept.
  size_t kept_bytes_ = 0;
  std::vector<std::string> changed_;
};

}  // namespace databuild
