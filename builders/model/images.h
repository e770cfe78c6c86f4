// A model's images, which are Textures of their own.
#pragma once
#include <map>
#include <vector>

#include "builders/job.h"
#include "builders/model/gltf_data.h"
#include "builders/model/model.h"

namespace databuild::model {

struct EmbeddedImage {
  /// Without a type when Texture does not read the image's format.
  Part part;
  std::string mime_type;
  /// What stands for it in the compiled model.
  std::string uri;
};

/// By image index.
using EmbeddedImages = std::map<size_t, EmbeddedImage>;

Result<EmbeddedImages> ReadEmbeddedImages(const Json& root, const GltfData& data);

/// Gives each image a URI, and the GUID of its part or of the Texture that it names.
void LinkImages(Model& model, EmbeddedImages embedded, const InputFile& source);

/// Sets `extras.guid`, or removes it for a null GUID.
void SetImageGuid(Json& image, Guid guid);

/// Each image's GUID, once for each slot that it fills.
std::vector<Reference> ImageReferences(const Json& root);

}  // namespace databuild::model
