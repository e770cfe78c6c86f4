#pragma once
#include <vector>

#include "builders/sound/container.h"

namespace databuild::sound {

inline constexpr int kMaxChannels = 8;

struct ChannelLayout {
  /// Ogg Opus's mapping family: 0 for mono and stereo, 1 for surround, 255 for unassigned.
  int family = 0;
  /// For each output channel, the source channel that fills it.
  std::vector<int> sources;

  bool is_unassigned() const { return family == 255; }
};

/// `channels` is from 1 to kMaxChannels.
ChannelLayout ChooseLayout(const Container& container, int channels);

}  // namespace databuild::sound
