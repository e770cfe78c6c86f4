#include "builders/raw/raw_builder.h"

namespace databuild {
namespace {

class RawBuilder final : public Builder {
 public:
  RawBuilder()
      : Builder(
            {.type = "Raw", .type_id = kRawType, .versions = {{"builder", "1"}}, .copies = true}) {}

  Result<CompileOutput> Compile(const Job& job) const override {
    return CompileOutput{.bytes = job.source().bytes};
  }

  Cost Estimate(ByteView, uint64_t size, const Settings&) const override {
    return {.microseconds = size / 500};
  }
};

}  // namespace

std::unique_ptr<Builder> MakeRawBuilder() { return std::make_unique<RawBuilder>(); }

}  // namespace databuild
