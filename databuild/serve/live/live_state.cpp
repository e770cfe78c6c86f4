#include "databuild/serve/live/live_state.h"

namespace databuild::serve {

Json StatusJson(const LiveState& state) {
  const auto& [verb, done, total] = state.progress;
  return Json::Object()
      .Add("version", state.version)
      .Add("manifest", state.manifest.Hex())
      .Add("sources", std::to_string(state.sources))
      .Add("assets", state.assets)
      .Add("compiled", state.compiled)
      .Add("progress",
           verb.empty() ? Json()
                        : Json::Object().Add("verb", verb).Add("done", done).Add("total", total));
}

}  // namespace databuild::serve
