#pragma once
#include "builders/job.h"
#include "builders/model/model.h"

namespace databuild::model {

/// For a model whose images have GUIDs. An image whose uses are served by several assets becomes
/// one for each, and so does its texture. Then each image gets the URI and media type of its
/// compiled file, and each texture the extension that makes a loader read it.
void NameImageFiles(Model& model, const Job& job);

}  // namespace databuild::model
