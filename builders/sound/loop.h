#pragma once
#include <vector>

#include "builders/sound/container.h"

namespace databuild::sound {

inline constexpr int kOpusRate = 48000;

bool HasLoop(const Container& container);

/// The loop of a file that has one, in 48 kHz frames. One that makes no sense is dropped, with a
/// warning.
std::optional<Loop> ConvertLoop(const Container& container, int sample_rate, uint64_t frames,
                                std::vector<Diagnostic>& warnings);

}  // namespace databuild::sound
