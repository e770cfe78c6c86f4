#include "worker/batch_memory.h"

#include <algorithm>

#include "builders/built_in/built_in.h"
#include "remote/batch.h"
#include "store/blob_head.h"
#include "worker/services.h"

namespace databuild {
namespace {

using BatchFiles = std::map<std::string, BlobId>;

// As graph/job_costs has it for a job that stays at home.
uint64_t JobMemory(DiskStore& store, const BatchFiles& files, const BuilderRegistry& builders,
                   const Builder* builder, const BatchJob& sent) {
  const Builder& texture = *builders.Find(kTextureType);
  const auto head_of = [&](const BlobId& id) {
    return HeadOf([&](const ByteSink& sink) { return store.Read(id, sink); });
  };
  Bytes head;
  uint64_t bytes = 0;
  uint64_t images = 0;
  for (size_t i = 0; i < std::min(sent.inputs.size(), sent.job.files.size()); ++i) {
    const auto file = files.find(InputFileName(sent.inputs[i]));
    if (file == files.end() || !store.Has(file->second)) return 0;
    const BlobId& id = file->second;
    bytes += id.size;
    if (i == 0) {
      head = head_of(id);
    } else if (std::ranges::count(texture.info().suffixes, sent.job.files[i].suffix) > 0) {
      images += texture.Estimate(head_of(id), id.size, sent.job.options).memory_bytes;
    }
  }
  // Nothing is known of a tool.
  if (builder == nullptr) return texture.Builder::Estimate("", bytes, {}).memory_bytes;
  return builder->Estimate(head, bytes, sent.job.options).memory_bytes + images;
}

}  // namespace

uint64_t BatchMemory(DiskStore& store, const BatchFiles& files) {
  static const Result<BuilderRegistry> kBuilders = BuiltInBuilders();
  const auto jobs = files.find(std::string(kJobsFile));
  if (!kBuilders.ok() || jobs == files.end() || jobs->second.size > kMaxStoredMessage) return 0;
  const Result<Bytes> bytes = store.Get(jobs->second);
  const std::optional<BatchRequest> request =
      bytes.ok() ? DecodeBatchRequest(*bytes) : std::nullopt;
  if (!request) return 0;
  const Builder* builder = kBuilders->Find(request->builder.type);
  uint64_t most = 0;
  for (const BatchJob& job : request->jobs)
    most = std::max(most, JobMemory(store, files, *kBuilders, builder, job));
  return most;
}

}  // namespace databuild
