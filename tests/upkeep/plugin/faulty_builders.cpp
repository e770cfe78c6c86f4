// Builders that are not functions of their inputs, and one that is.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "builders/derived_builder.h"

namespace {

using databuild::Json;

class Stamp final : public databuild::DerivedBuilder {
 public:
  explicit Stamp(int64_t (*value)()) : value_(value) {}

  databuild::Status Transform(Json& data, databuild::DerivedContext& /*context*/) const override {
    data.At("stats").Set("stamp", value_());
    return {};
  }

 private:
  int64_t (*value_)();
};

int64_t Unset() {
  char* volatile block = new char[4000];
  int32_t value = 0;
  std::memcpy(&value, block + 2000, sizeof value);
  delete[] block;
  return value;
}

int64_t Counted() {
  static std::atomic<int64_t> count;
  return ++count;
}

int64_t IsFirstJob() {
  static std::atomic<bool> first = true;
  return first.exchange(false) ? 1 : 0;
}

}  // namespace

DATABUILD_PLUGIN(builders) {
  builders["Leaky"] = std::make_unique<Stamp>(Unset);
  builders["Counting"] = std::make_unique<Stamp>(Counted);
  builders["Lazy"] = std::make_unique<Stamp>(IsFirstJob);
  builders["Timed"] = std::make_unique<Stamp>([]() -> int64_t { return std::time(nullptr); });
  builders["Moody"] =
      std::make_unique<Stamp>([]() -> int64_t { return secure_getenv("MOOD") != nullptr ? 1 : 0; });
  builders["Pure"] = std::make_unique<Stamp>([]() -> int64_t { return 7; });
}
