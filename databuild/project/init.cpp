#include "databuild/project/init.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "builders/texture/image_size.h"
#include "core/glob.h"
#include "core/json.h"
#include "core/path.h"
#include "core/platform/file.h"
#include "core/platform/folder.h"
#include "core/text.h"
#include "databuild/project/project.h"

namespace databuild {
namespace {

constexpr uint32_t kPixelArtSide = 64;
// Enough to find an example in a project of any size.
constexpr size_t kMaxImagesProbed = 2000;

constexpr std::string_view kTemplate = R"toml([project]
name = {}
assets = {}
schemas = "schemas"
# Not built and not shipped. An asset repository still keeps these.
ignore = [
{}]
{}
[targets.desktop]
texture = "bc"  # bc, astc or rgba

# Later rules win, and a sidecar FILE.meta with the same keys wins over all. This one would keep
# pixel art exact:
#
{})toml";

constexpr std::string_view kAuthoringFormats = R"toml(  # Authoring formats, which games do not load
  "*.psb", "*.blend", "*.xcf", "*.kra", "*.aseprite", "*.ma", "*.mb", "*.max", "*.ztl", "*.spp",
  "*.wings", "*.aup3",
)toml";
constexpr std::string_view kCompiledCode = R"toml(  # Code
  "*.{c,cc,cpp,cxx,hh,hpp,hxx,mm,cs,rs,go,java,kt,swift,zig,hx}",
  "*.{asmdef,asmref,csproj,sln,vcxproj,pdb}",
)toml";
// In a folder of assets, a script may be content and a header a shader's.
constexpr std::string_view kOtherCode =
    R"toml(  "*.{h,inl,m,py,pyc,js,mjs,jsx,ts,tsx,gd,lua,rb,sh,bat,cmd,ps1,cmake,gradle,md}",
  "{CMakeLists.txt,Makefile,Dockerfile,meson.build,Cargo.toml,Cargo.lock}",
  "{package.json,package-lock.json,tsconfig.json}", "node_modules/",
)toml";

std::string FindAssetsFolder(const std::string& root, const std::vector<FolderEntry>& entries) {
  // Of several spellings, the last in order is the one in lower case.
  std::string found = ".";
  for (const FolderEntry& entry : entries) {
    if (AsciiLower(entry.name) == "assets" && IsFolder(JoinPath(root, entry.name)))
      found = std::max(found, entry.name);
  }
  return found;
}

std::string UntrackedSetting(const Untracked& untracked) {
  if (untracked.patterns().empty()) return "";
  std::string text =
      "# What git ignores: not built, and not kept in an asset repository either.\nuntracked = [\n";
  for (const std::string& pattern : untracked.patterns()) text += "  " + WriteJson(pattern) + ",\n";
  return text + "]\n";
}

// A PSD beside an image of its name is that image's working file.
std::string ExportedPsds(const std::vector<std::string>& files) {
  const std::set<std::string_view> exports = {"bmp",  "dds", "exr", "hdr", "jpeg", "jpg",
                                              "ktx2", "png", "tga", "tif", "tiff", "webp"};
  std::set<std::string> exported;
  std::map<std::string, std::string> psds;
  for (const std::string& file : files) {
    const size_t dot = file.rfind('.');
    if (dot == std::string::npos) continue;
    const std::string suffix = AsciiLower(file.substr(dot + 1));
    if (suffix == "psd") psds[file] = Fold(file.substr(0, dot));
    if (exports.contains(suffix)) exported.insert(Fold(file.substr(0, dot)));
  }
  std::string text;
  for (const auto& [file, stem] : psds) {
    if (exported.contains(stem)) text += "  " + WriteJson(Glob::Escape(file)) + ",\n";
  }
  return text.empty() ? "" : "  # Photoshop files whose exported image lies beside them\n" + text;
}

bool IsSmallImage(const std::string& path) {
  const Result<File> file = File::OpenToRead(path);
  if (!file.ok()) return false;
  const Result<Bytes> head = file->ReadAt(0, 4096);
  const std::optional<ImageSize> size = head.ok() ? PeekImageSize(*head) : std::nullopt;
  return size && std::max(size->width, size->height) <= kPixelArtSide;
}

struct PixelArt {
  size_t images = 0;
  std::string pattern = "sprites/**";
};

// Points at the folder that has the most small images.
PixelArt FindPixelArt(const std::string& assets, const std::vector<std::string>& files) {
  std::map<std::string, size_t> per_folder;
  PixelArt found;
  size_t probed = 0;
  size_t most = 0;
  for (const std::string& file : files) {
    const std::string suffix =
        AsciiLower(file.substr(file.size() - std::min<size_t>(4, file.size())));
    if (suffix != ".png" && suffix != ".bmp" && suffix != ".tga") continue;
    if (++probed > kMaxImagesProbed) break;
    if (!IsSmallImage(JoinPath(assets, file))) continue;
    ++found.images;
    const std::string folder(FolderOf(file));
    if (++per_folder[folder] <= most) continue;
    most = per_folder[folder];
    found.pattern = Glob::Escape(JoinPath(folder, "_"));
    found.pattern.replace(found.pattern.size() - 1, 1, "*" + suffix);
  }
  return found;
}

std::string PixelArtRule(const std::string& pattern, std::string_view indent) {
  return fmt::format(
      "{0}[[rule]]\n{0}match = {1}\n{0}texture.compress = false\n{0}texture.mips = false\n", indent,
      WriteJson(pattern));
}

}  // namespace

Result<std::string> InitProject(const std::string& folder) {
  const std::optional<std::string> root = RealPath(folder);
  if (!root || !IsFolder(*root)) {
    return Error(codes::kNoProject, fmt::format("there is no folder {}", folder), "make it first");
  }
  const std::string path = JoinPath(*root, kProjectFile);
  if (StatusOf(path)) {
    return Error(codes::kProjectExists, fmt::format("{} exists already", path),
                 "edit it, or delete it to start again");
  }
  DB_ASSIGN(const std::vector<FolderEntry> entries, ListFolder(*root));
  const std::string assets = FindAssetsFolder(*root, entries);
  const bool takes_all = assets == ".";
  const Untracked untracked = takes_all ? WhatGitIgnores(*root) : Untracked();
  // Only hints are lost when a folder cannot be listed, and the build will name that folder.
  Result<std::vector<std::string>> listed = ListTree(JoinPath(*root, assets));
  const std::vector<std::string> files =
      listed.ok() ? *std::move(listed) : std::vector<std::string>();
  const PixelArt pixel_art = FindPixelArt(JoinPath(*root, assets), files);
  DB_TRY(WriteFile(
      path, fmt::format(kTemplate, WriteJson(FileNameOf(*root)), WriteJson(assets),
                        fmt::format("{}{}{}{}", kAuthoringFormats, ExportedPsds(files),
                                    kCompiledCode, takes_all ? kOtherCode : ""),
                        UntrackedSetting(untracked), PixelArtRule(pixel_art.pattern, "# "))));

  std::string message = fmt::format("Wrote {}, with assets = \"{}\".\n", kProjectFile, assets);
  if (takes_all)
    message += "That is this whole folder, less code and what git ignores; see `ignore` there.\n";
  if (pixel_art.images > 0) {
    message += fmt::format(
        "Small images ({} pixels a side or less): {}. If they are pixel art, this rule keeps them "
        "exact:\n\n{}\n",
        kPixelArtSide, pixel_art.images, PixelArtRule(pixel_art.pattern, "  "));
  }
  return message + "Next: databuild --sourcepull --compile all\n";
}

}  // namespace databuild
