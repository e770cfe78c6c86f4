// Paths as text. An asset path is relative to the assets folder, with `/` between its segments.
#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace databuild {

std::string JoinPath(std::string_view folder, std::string_view name);
/// "" for a path of one segment. A root, such as `/` or `C:/`, is its own folder.
std::string_view FolderOf(std::string_view path);
std::string_view FileNameOf(std::string_view path);
/// True when `path` is `folder` or lies below it. Everything lies below "".
bool IsWithin(std::string_view path, std::string_view folder);

/// The asset path that `name` stands for when a file in `folder` mentions it. Takes backslashes,
/// `.`, `..` and a leading `/`. Nullopt when it leaves the assets folder or names a drive.
std::optional<std::string> ResolveName(std::string_view folder, std::string_view name);
/// The shortest relative name of `path` from `folder`.
std::string RelativeName(std::string_view folder, std::string_view path);

}  // namespace databuild
