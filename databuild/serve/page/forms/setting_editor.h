// An asset's settings as a form, which is kept in a sidecar. With a `target` they are that one's,
// and with none those that all targets share. Any thread but the build's may call these.
#pragma once
#include "databuild/serve/live/live_build.h"
#include "databuild/serve/page/forms/edit_history.h"

namespace databuild::serve {

/// `SettingsForm` of form.d.ts.
Result<Json> ReadSettingsForm(LiveBuild& build, const std::string& path, const std::string& target);
/// `request` has `path`, `target`, `if_digest`, the setting's name as its `field`, and `json`: a
/// value's text, or absent to take the setting out of the sidecar.
Result<Json> SetSetting(LiveBuild& build, EditHistory& history, const Json& request);

}  // namespace databuild::serve
