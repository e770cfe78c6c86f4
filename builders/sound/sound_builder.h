#pragma once
#include <memory>

#include "builders/builder.h"

namespace databuild {

/// WAV, FLAC, Ogg Vorbis, Ogg Opus and MP3 to Ogg Opus. See docs/types/sound.md.
std::unique_ptr<Builder> MakeSoundBuilder();

}  // namespace databuild
