// The compact encoding of database records and of messages to builder processes: varints,
// length-prefixed strings, and the members that DATABUILD_FIELDS lists. It is unambiguous, so keys
// are hashed from it too.
#pragma once
#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "core/bytes.h"
#include "core/fields.h"

namespace databuild {

template <typename T>
concept WireNumber = std::is_integral_v<T> || std::is_enum_v<T>;
template <typename T>
concept WireRecord = requires(T& record) {
  record.Fields();
};
/// A type that is stored as the value that `AsStored` gives, and can be made from that.
template <typename T>
concept WireStandIn = requires(const T& value) {
  value.AsStored();
};

class WireWriter {
 public:
  /// Room for a usual record, which would otherwise grow through five allocations.
  WireWriter() { out_.reserve(kUsualSize); }

  template <typename... T>
  WireWriter& Add(const T&... values) {
    (Put(values), ...);
    return *this;
  }
  const Bytes& bytes() const { return out_; }
  Bytes Take() { return std::move(out_); }

 private:
  template <WireNumber T>
  void Put(T number) {
    auto value = static_cast<uint64_t>(number);
    for (; value >= 0x80; value >>= 7) out_ += static_cast<char>(value | 0x80);
    out_ += static_cast<char>(value);
  }
  void Put(char tag) { Put(static_cast<uint8_t>(tag)); }
  void Put(double value) { AppendRaw(out_, value); }
  void Put(std::string_view text) {
    Put(text.size());
    out_ += text;
  }
  template <size_t N>
  void Put(const std::array<uint8_t, N>& raw) {
    AppendRaw(out_, raw);
  }
  template <typename T>
  void Put(const std::vector<T>& items) {
    Put(items.size());
    for (const T& item : items) Put(item);
  }
  template <typename K, typename V, typename C>
  void Put(const std::map<K, V, C>& items) {
    Put(items.size());
    for (const auto& [key, value] : items) Add(key, value);
  }
  template <typename T>
  void Put(const std::optional<T>& item) {
    Put(item.has_value());
    if (item) Put(*item);
  }
  template <typename... T>
  void Put(const std::variant<T...>& item) {
    Put(item.index());
    std::visit([this](const auto& value) { this->Put(value); }, item);
  }
  template <WireRecord T>
  void Put(const T& record) {
    std::apply([this](const auto&... fields) { this->Add(fields...); }, record.Fields());
  }
  template <WireStandIn T>
  void Put(const T& value) {
    Put(value.AsStored());
  }

  static constexpr size_t kUsualSize = 239;

  Bytes out_;
};

/// Safe on damaged input: `done()` is then false.
class WireReader {
 public:
  explicit WireReader(ByteView bytes) : rest_(bytes) {}
  template <typename... T>
  WireReader& Read(T&... values) {
    (Get(values), ...);
    return *this;
  }
  bool done() const { return ok_ && rest_.empty(); }
  bool has_more() const { return ok_ && !rest_.empty(); }

 private:
  ByteView Take(uint64_t size) {
    if (size > rest_.size()) ok_ = false;
    if (!ok_) return {};
    const ByteView taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  uint64_t Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(rest_.front());
      rest_.remove_prefix(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    ok_ = false;
    return 0;
  }
  // Every item takes a byte at least.
  uint64_t Count() {
    const uint64_t count = Varint();
    if (count > rest_.size()) ok_ = false;
    return ok_ ? count : 0;
  }
  template <typename T>
  void GetRaw(T& value) {
    const ByteView raw = Take(sizeof value);
    if (ok_) value = LoadRaw<T>(raw, 0);
  }

  template <WireNumber T>
  void Get(T& number) {
    number = static_cast<T>(Varint());
  }
  void Get(double& value) { GetRaw(value); }
  void Get(std::string& text) { text = Take(Varint()); }
  template <size_t N>
  void Get(std::array<uint8_t, N>& raw) {
    GetRaw(raw);
  }
  template <typename T>
  void Get(std::vector<T>& items) {
    uint64_t left = Count();
    items.clear();
    // A damaged count must not reserve far more memory than the input has.
    items.reserve(std::min<uint64_t>(left, kReservedPerByte * rest_.size() / sizeof(T) + 1));
    for (; left > 0 && ok_; --left) Get(items.emplace_back());
  }
  template <typename K, typename V, typename C>
  void Get(std::map<K, V, C>& items) {
    for (uint64_t left = Count(); left > 0 && ok_; --left) {
      K key{};
      Get(key);
      Get(items[key]);
    }
  }
  template <typename T>
  void Get(std::optional<T>& item) {
    if (Varint() != 0) Get(item.emplace());
  }
  template <typename... T>
  void Get(std::variant<T...>& item) {
    const uint64_t index = Varint();
    if (index >= sizeof...(T)) ok_ = false;
    uint64_t position = 0;
    ((position++ == index ? Get(item.template emplace<T>()) : void()), ...);
  }
  template <WireRecord T>
  void Get(T& record) {
    std::apply([this](auto&... fields) { this->Read(fields...); }, record.Fields());
  }
  template <WireStandIn T>
  void Get(T& value) {
    std::remove_cvref_t<decltype(value.AsStored())> stored;
    Get(stored);
    value = T(std::move(stored));
  }

  static constexpr size_t kReservedPerByte = 16;

  ByteView rest_;
  bool ok_ = true;
};

template <typename... T>
Bytes Encode(const T&... values) {
  return WireWriter().Add(values...).Take();
}

template <typename T>
std::optional<T> Decode(ByteView bytes) {
  T value{};
  if (!WireReader(bytes).Read(value).done()) return std::nullopt;
  return value;
}

}  // namespace databuild
