// Between generated structs and the values that are written, converted and reflected on.
#pragma once
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "runtime/types.h"

namespace databuild::runtime {

template <typename T, template <typename...> typename Template>
inline constexpr bool kIs = false;
template <typename... Arguments, template <typename...> typename Template>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

template <typename T>
concept Nullable = kIs<T, std::optional> || kIs<T, Box>;
template <typename T>
concept Container = kIs<T, std::vector> || kIs<T, std::set> || kIs<T, std::map>;

template <typename T>
binary::Value ToValue(const T& from) {
  binary::Value out;
  if constexpr (VectorType<T>) {
    out.bytes.assign(reinterpret_cast<const char*>(&from), sizeof from);
  } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    out.bits = static_cast<uint64_t>(static_cast<int64_t>(from));
  } else if constexpr (Plain<T>) {
    std::memcpy(&out.bits, &from, sizeof from);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.bytes = from;
  } else if constexpr (Nullable<T>) {
    if (from) out.items.push_back(ToValue(*from));
  } else if constexpr (Container<T>) {
    out.items.reserve(from.size());
    for (const typename T::value_type& item : from) out.items.push_back(ToValue(item));
  } else if constexpr (kIs<T, std::pair>) {
    out.items.push_back(ToValue(from.first));
    out.items.push_back(ToValue(from.second));
  } else if constexpr (kIs<T, std::variant>) {
    out.bits = from.index();
    out.items.push_back(std::visit([](const auto& held) { return ToValue(held); }, from));
  } else {
    Declared<T>::Append(from, out);
  }
  return out;
}

template <typename T>
T FromValue(const binary::Value& from);

template <typename Variant, size_t... kIndex>
Variant VariantFromValue(const binary::Value& from, std::index_sequence<kIndex...>) {
  constexpr std::array kMakers{+[](const binary::Value& held) {
    using Alternative = std::variant_alternative_t<kIndex, Variant>;
    return Variant(std::in_place_index<kIndex>, FromValue<Alternative>(held));
  }...};
  return kMakers[from.bits](from.items[0]);
}

template <typename T>
T FromValue(const binary::Value& from) {
  if constexpr (VectorType<T>) {
    return binary::Peek<T>(from.bytes.data());
  } else if constexpr (Plain<T>) {
    return binary::Peek<T>(reinterpret_cast<const char*>(&from.bits));
  } else if constexpr (std::is_same_v<T, std::string>) {
    return from.bytes;
  } else if constexpr (Nullable<T>) {
    T out;
    if (!from.items.empty()) out.emplace(FromValue<std::decay_t<decltype(*out)>>(from.items[0]));
    return out;
  } else if constexpr (Container<T>) {
    T out;
    for (const binary::Value& item : from.items) {
      out.insert(out.end(), FromValue<typename T::value_type>(item));
    }
    return out;
  } else if constexpr (kIs<T, std::pair>) {
    return {FromValue<std::remove_const_t<typename T::first_type>>(from.items[0]),
            FromValue<typename T::second_type>(from.items[1])};
  } else if constexpr (kIs<T, std::variant>) {
    return VariantFromValue<T>(from, std::make_index_sequence<std::variant_size_v<T>>());
  } else {
    return T(from);
  }
}

}  // namespace databuild::runtime
