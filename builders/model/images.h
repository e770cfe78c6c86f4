// A model's images, which are Textures of their own.
#pragma once
#include <map>
#include <vector>

#include "builders/job.h"
#include "builders/model/gltf_data.h"
#include "builders/model/model.h"

namespace databuild::model {

struct EmbeddedImage {
  Bytes bytes;
  std::string mime_type;
  /// Empty when Texture does not read the image's format.
  std::string suffix;
  /// The name of a part, for each of its uses.
  std::map<std::string, std::string> parts;
};

/// By image index.
using EmbeddedImages = std::map<size_t, EmbeddedImage>;

Result<EmbeddedImages> ReadEmbeddedImages(const Json& root, const GltfData& data);

std::vector<Part> PartsOf(EmbeddedImages embedded);

/// Gives each image of a glTF the GUID of its part or of the Texture that it names, for its first
/// use.
void LinkImages(Model& model, EmbeddedImages embedded, const InputFile& source);

/// `extras.guid`, which a null GUID removes.
Guid ImageGuid(const Json& image);
void SetImageGuid(Json& image, Guid guid);

/// Each image's GUID, once for each slot that it fills.
std::vector<Reference> ImageReferences(const Json& root);

}  // namespace databuild::model
