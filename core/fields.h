#pragma once
#include <tuple>

/// Lists the members that core/wire.h stores, in order. Changing a list changes a stored format.
#define DATABUILD_FIELDS(...)                                        \
  static constexpr const char* FieldNames() { return #__VA_ARGS__; } \
  auto Fields() { return std::tie(__VA_ARGS__); }                    \
  auto Fields() const { return std::tie(__VA_ARGS__); }
