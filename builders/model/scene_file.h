// FBX and Collada. A split turns one into a GLB, once for all targets, which is compiled in its
// place.
#pragma once
#include "builders/job.h"
#include "builders/model/model.h"
#include "core/result.h"

namespace databuild::model {

/// The suffix of that GLB. Its images' URIs are paths on the artist's computer.
inline constexpr std::string_view kImportedSuffix = "imported";

/// Of a file that is not glTF.
inline constexpr size_t kMaxModelBytes = size_t{1} << 30;
/// Of a binary FBX. The module is given only one whose header is whole.
inline constexpr ByteView kFbxMagic = "Kaydara FBX Binary";
inline constexpr size_t kFbxVersionOffset = 23;
inline constexpr size_t kFbxHeaderSize = 27;

inline bool IsSceneFile(std::string_view suffix) { return suffix == "fbx" || suffix == "dae"; }

/// The GLB, its embedded images, and a request for each place where another image may be.
Result<SplitOutput> SplitSceneFile(const Job& job);

/// For that GLB: takes each image from the first place that has it, and leaves out the maps of
/// those that none has.
void LinkArtistImages(Model& model, const InputFile& source);

}  // namespace databuild::model
