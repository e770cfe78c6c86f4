// The files that `databuild-worker run` reads and writes. See docs/formats.md.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "builders/job.h"
#include "remote/blob_id.h"

namespace databuild {

/// `env` finds the program on PATH, which engines of version 2.0 need not do.
inline const std::vector<std::string> kRunCommand = {"/usr/bin/env", "databuild-worker", "run"};
inline constexpr std::string_view kJobsFile = "jobs";
inline constexpr std::string_view kResultsFile = "results";
inline constexpr size_t kMaxBatchJobs = 64;

inline std::string InputFileName(const Digest& digest) { return digest.Hex(); }
inline std::string OutputFileName(size_t job) { return "output-" + std::to_string(job); }

/// A compiler ID, less the options, which each job carries.
struct BuilderId {
  std::string type;
  Hash version;
  /// What `version` covers, to say how a worker's differs.
  std::map<std::string, std::string> versions;
  DATABUILD_FIELDS(type, version, versions)
};

struct BatchJob {
  /// Without its files' bytes.
  Job job;
  /// One for each of the job's files.
  std::vector<Digest> inputs;
  /// It is a Split, and its bytes are the encoded SplitOutput.
  bool imports = false;
  DATABUILD_FIELDS(job, inputs, imports)
};

struct BatchRequest {
  BuilderId builder;
  std::vector<BatchJob> jobs;
  DATABUILD_FIELDS(builder, jobs)
};

struct BatchResult {
  std::optional<Diagnostic> error;
  /// Without its bytes, which are a file of their own.
  CompileOutput output;
  DATABUILD_FIELDS(error, output)
};

struct BatchResults {
  /// Why the worker ran nothing, or empty.
  std::string refusal;
  std::vector<BatchResult> jobs;
  DATABUILD_FIELDS(refusal, jobs)
};

Bytes EncodeBatch(const BatchRequest& request);
Bytes EncodeBatch(const BatchResults& results);
/// Nullopt for damaged bytes, and for those of another version.
std::optional<BatchRequest> DecodeBatchRequest(ByteView bytes);
std::optional<BatchResults> DecodeBatchResults(ByteView bytes);

/// "astcenc 4.2.0 here and 4.3.0 there", for each version that differs.
std::string DescribeVersions(const std::map<std::string, std::string>& here,
                             const std::map<std::string, std::string>& there);

}  // namespace databuild
