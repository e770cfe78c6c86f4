#include "builders/shader/spirv_module.h"

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>

#include "core/text.h"

namespace databuild {
namespace {

spvtools::MessageConsumer KeepFirstError(std::string& cause) {
  return [&cause](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
    if (cause.empty() && level <= SPV_MSG_ERROR) cause = Printable(Split(text, '\n').front());
  };
}

Diagnostic Refused(const std::string& cause) {
  return Error(codes::kShaderCompile, "Vulkan would refuse this shader: " + cause,
               "correct the shader");
}

Result<Bytes> RunPasses(spvtools::Optimizer& optimizer, ByteView module, bool validate) {
  std::string cause;
  optimizer.SetMessageConsumer(KeepFirstError(cause));
  // Blocks are checked afterwards, when those that are not used have gone.
  spvtools::ValidatorOptions rules;
  rules.SetSkipBlockLayout(true);
  rules.SetRelaxLogicalPointer(true);
  rules.SetBeforeHlslLegalization(true);
  std::vector<uint32_t> words = SpirvWords(module);
  if (!optimizer.Run(words.data(), words.size(), &words, rules, !validate)) return Refused(cause);
  return Bytes(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
}

}  // namespace

std::vector<uint32_t> SpirvWords(ByteView module) {
  std::vector<uint32_t> words(module.size() / sizeof(uint32_t));
  module.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t));
  return words;
}

Result<Bytes> OptimizeSpirv(ByteView module, spv_target_env environment) {
  spvtools::Optimizer optimizer(environment);
  optimizer.RegisterPerformancePasses();
  return RunPasses(optimizer, module, true);
}

Status ValidateSpirv(ByteView module, spv_target_env environment, bool scalar_layout) {
  const std::vector<uint32_t> words = SpirvWords(module);
  std::string cause;
  spvtools::SpirvTools tools(environment);
  tools.SetMessageConsumer(KeepFirstError(cause));
  spvtools::ValidatorOptions options;
  options.SetScalarBlockLayout(scalar_layout);
  if (tools.Validate(words.data(), words.size(), options)) return {};
  return Refused(cause);
}

Result<Bytes> StripSpirvNames(ByteView module) {
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_2);
  optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
  return RunPasses(optimizer, module, false);
}

}  // namespace databuild
