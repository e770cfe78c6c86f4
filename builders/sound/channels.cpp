#include "builders/sound/channels.h"

#include <array>
#include <numeric>

namespace databuild::sound {
namespace {

struct Surround {
  /// The WAV speaker masks that mean this layout: with rear speakers, and with side ones.
  std::array<uint32_t, 2> speakers;
  /// WAV and FLAC go left, right, centre, LFE, rear, side. Opus, like Vorbis, goes left, centre,
  /// right, side, rear, LFE.
  std::array<int, kMaxChannels> sources;
};

// For three to eight channels.
constexpr std::array<Surround, 6> kSurrounds = {{
    {{0x007, 0x007}, {0, 2, 1}},
    {{0x033, 0x603}, {0, 1, 2, 3}},
    {{0x037, 0x607}, {0, 2, 1, 3, 4}},
    {{0x03F, 0x60F}, {0, 2, 1, 4, 5, 3}},
    {{0x70F, 0x70F}, {0, 2, 1, 5, 6, 4, 3}},
    {{0x63F, 0x63F}, {0, 2, 1, 6, 7, 4, 5, 3}},
}};

}  // namespace

ChannelLayout ChooseLayout(const Container& container, int channels) {
  ChannelLayout layout{std::vector<int>(channels)};
  std::iota(layout.sources.begin(), layout.sources.end(), 0);
  const bool in_opus_order = container.kind == ContainerKind::kOgg && !container.speakers;
  if (channels <= 2 || in_opus_order) return layout;
  const Surround& surround = kSurrounds.at(channels - 3);
  const uint32_t speakers = container.speakers.value_or(surround.speakers[0]);
  layout.sources.assign(surround.sources.begin(), surround.sources.begin() + channels);
  layout.is_discrete = speakers != surround.speakers[0] && speakers != surround.speakers[1];
  layout.is_guess = layout.is_discrete && speakers != 0;
  return layout;
}

}  // namespace databuild::sound
