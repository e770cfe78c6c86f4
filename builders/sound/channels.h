#pragma once
#include <vector>

#include "builders/sound/container.h"

namespace databuild::sound {

inline constexpr int kMaxChannels = 8;

struct ChannelLayout {
  /// For each output channel, the source channel that fills it.
  std::vector<int> sources;
  /// The file names speakers that Opus has no layout for, and the usual ones stand in.
  bool is_guess = false;
  /// Nothing says that one channel is the LFE, or that two are a pair, so each is kept whole.
  bool is_discrete = false;
};

/// `channels` is from 1 to kMaxChannels.
ChannelLayout ChooseLayout(const Container& container, int channels);

}  // namespace databuild::sound
