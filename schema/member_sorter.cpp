#include "schema/member_sorter.h"

#include <algorithm>
#include <map>
#include <optional>

namespace databuild::schema {
namespace {

constexpr size_t kBatchWeight = size_t{128} << 10;

}  // namespace

void MemberSorter::Add(JsonMember member) {
  if (packing_ != JsonPacking::kNone) pending_weight_ += member.key.size() + WeightOf(member.value);
  pending_.push_back(std::move(member));
  if (pending_weight_ >= kBatchWeight) PackPending();
}

void MemberSorter::DrainPending(const Sink& sink) {
  std::vector<std::pair<SortKey, size_t>> order;
  order.reserve(pending_.size());
  for (const JsonMember& member : pending_) order.emplace_back(key_of_(member), order.size());
  std::ranges::sort(order);
  for (size_t i = 0; i < order.size(); ++i)
    sink(std::move(pending_[order[i].second]), i > 0 && order[i - 1].first == order[i].first);
  pending_.clear();
  pending_weight_ = 0;
}

void MemberSorter::PackPending() {
  std::vector<JsonMember>& batch = batches_.emplace_back();
  JsonPacker<JsonMember> packer(packing_);
  DrainPending([&](JsonMember member, bool) {
    batch.push_back(std::move(member));
    packer.NoteAdded(batch);
  });
  packer.Finish(batch);
}

void MemberSorter::Drain(const Sink& sink) {
  if (batches_.empty()) return DrainPending(sink);
  PackPending();
  std::vector<JsonChildren<JsonMember>> readers(batches_.begin(), batches_.end());
  // The next member of each batch, by its key and the batch.
  std::map<std::pair<SortKey, size_t>, const JsonMember*> heads;
  const auto advance = [&](size_t batch) {
    if (const JsonMember* next = readers[batch].Next()) {
      heads.emplace(std::pair(key_of_(*next), batch), next);
    } else {
      batches_[batch] = std::vector<JsonMember>();
    }
  };
  for (size_t batch = 0; batch < readers.size(); ++batch) advance(batch);
  for (std::optional<SortKey> last; !heads.empty();) {
    auto least = heads.extract(heads.begin());
    sink(*least.mapped(), last == least.key().first);
    last = std::move(least.key().first);
    advance(least.key().second);
  }
}

}  // namespace databuild::schema
