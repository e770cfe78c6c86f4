// The input is a DDS or KTX2 file for the Texture builder.
#include "builders/texture/containers/container.h"
#include "builders/texture/texture_builder.h"
#include "tests/fuzz/fuzzer.h"

namespace databuild::fuzz {
namespace {

Result<CompileOutput> CompileFor(const std::string& family, ByteView file) {
  static const std::unique_ptr<Builder> builder = MakeTextureBuilder();
  Job job{.files = {{.bytes = Bytes(file), .suffix = "dds"}},
          .settings = WithDefaults(builder->info(), {}),
          .options = builder->Options({.texture = family}, Environment::kDevelopment)};
  job.settings.Set("quality", "fast");
  return builder->Compile(job);
}

// Of 4x4 pixels with two levels. Without a DXGI format, it has 16-bit masks.
Bytes Dds(uint32_t dxgi, uint32_t flags = 0, uint32_t layers = 1) {
  Bytes file = "DDS " + Raw(124, 0, 4, 4, 0, 0, 2) + Bytes(44, '\0') + Raw(32, dxgi ? 4 : 0x41) +
               "DX10" + Raw(16, 0xF00, 0xF0, 0xF, 0xF000) + Bytes(20, '\0');
  if (dxgi != 0) file += Raw(dxgi, 3, flags, layers, 0);
  for (int i = 0; i < 400; ++i) file += static_cast<char>(i * 37);
  return file;
}

}  // namespace

bool Fuzz(ByteView file) {
  if (!texture::IsContainer(file)) return false;
  const Result<CompileOutput> built = CompileFor("bc", file);
  if (!built.ok()) return false;
  for (const Bytes& output : {built->bytes, Must(CompileFor("rgba", file)).bytes}) {
    Require(Must(texture::ReadContainer(output)).shape.images() ==
                Must(texture::ReadContainer(file)).shape.images(),
            "the output is a sound KTX2 file of as many images");
  }
  return true;
}

std::vector<Bytes> Seeds() {
  std::vector<Bytes> seeds;
  for (const Bytes& dds : {Dds(0), Dds(2), Dds(71, 4), Dds(74), Dds(77, 0, 2), Dds(84), Dds(95),
                           Dds(96), Dds(98, 4, 2)}) {
    seeds.push_back(dds);
    seeds.push_back(Must(CompileFor("bc", dds)).bytes);
  }
  return seeds;
}

}  // namespace databuild::fuzz
