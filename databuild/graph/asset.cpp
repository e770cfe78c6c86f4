#include "databuild/graph/asset.h"

#include <algorithm>

#include "core/made_names.h"
#include "core/text.h"
#include "core/wire.h"

namespace databuild {
namespace {

constexpr size_t kShortLinkBytes = 48;
constexpr int64_t kByTargetBit = int64_t{1} << 62;
// An include has no use for a type, and a field of its own would change every key.
constexpr std::string_view kImpliedMark = "*";

}  // namespace

bool Link::RefersToRaw() const {
  return guid.type() == kRawType &&
         (request.kind == LinkKind::kReference || request.kind == LinkKind::kWeakReference);
}

Link Link::Implied(std::string name, std::optional<uint32_t> file) {
  return {.request = {.kind = LinkKind::kInclude,
                      .name = std::move(name),
                      .type = std::string(kImpliedMark)},
          .file = file};
}

bool Link::IsImplied() const { return request.type == kImpliedMark; }

uint64_t ImportsName(std::string_view folded_importer) {
  return Hash64(std::string(folded_importer) + "#");
}
uint64_t FolderName(std::string_view folded_folder) {
  return Hash64(std::string(folded_folder) + "/");
}

void LinkList::Add(const std::vector<Link>& links) {
  if (links.empty()) return;
  WireWriter out;
  for (const Link& link : links) out.Add(link);
  bytes = empty() ? StowableBytes(out.bytes()) : StowableBytes(bytes.Read() + out.bytes());
}

std::vector<Link> LinkList::Unpack() const {
  std::vector<Link> links;
  const Bytes packed = bytes.Read();
  links.reserve(packed.size() / kShortLinkBytes);
  for (WireReader reader(packed); reader.has_more();) reader.Read(links.emplace_back());
  return links;
}

LookupList::LookupList(std::vector<Lookup> lookups) { Add(std::move(lookups)); }

void LookupList::Add(std::vector<Lookup> lookups) {
  if (lookups.empty()) return;
  for (const Lookup& known : Unpack()) lookups.push_back(known);
  std::ranges::sort(lookups);
  lookups.erase(std::unique(lookups.begin(), lookups.end()), lookups.end());
  bytes = StowableBytes(Encode(lookups));
}

std::vector<Lookup> LookupList::Unpack() const {
  if (bytes.size() == 0) return {};
  return Decode<std::vector<Lookup>>(bytes.Read()).value();
}

const Traits& SharedTraits::operator*() const {
  static const Traits kNone;
  return traits_ != nullptr ? *traits_ : kNone;
}

std::tuple<Traits&> SharedTraits::Fields() {
  const auto own = std::make_shared<Traits>();
  traits_ = own;
  return *own;
}

int64_t Group::Pack() const {
  return (by_target ? kByTargetBit : 0) | int64_t{type} << 48 | int64_t{excluded_regions} << 16 |
         int64_t{specialization.Pack()} << 2 | static_cast<int64_t>(stage);
}

Group Group::Unpack(int64_t packed) {
  return {static_cast<TypeId>((packed & ~kByTargetBit) >> 48), Specialization::Unpack(packed >> 2),
          static_cast<Environment>(packed & 3), static_cast<uint32_t>(packed >> 16),
          (packed & kByTargetBit) != 0};
}

bool Group::Enters(const Configuration& configuration) const {
  return stage >= configuration.environment && configuration.audience.Takes(specialization) &&
         !Excludes(configuration.audience.region);
}

uint64_t Asset::NameHash() const { return Hash64(Fold(name())); }

int64_t Asset::PackedGroup() const {
  return wanted || IsBlocked() ? Group{traits->type, specialization(), stage, excluded_regions,
                                       !traits->target_settings.empty()}
                                     .Pack()
                               : 0;
}

bool Asset::IsBlocked() const {
  return HasErrors(traits->problems) ||
         std::ranges::any_of(analysis.problems, &Diagnostic::is_error, &Problem::diagnostic);
}

std::string_view Asset::Use() const {
  if (kind != AssetKind::kVariant) return uses.empty() ? std::string_view() : uses[0].use;
  return std::string_view(name()).substr(VariantName(OriginalName(name()), "").size());
}

const ServedUse* Asset::FindUse(std::string_view use) const {
  const auto found = std::ranges::find(uses, use, &ServedUse::use);
  return found != uses.end() ? &*found : nullptr;
}

const StoredPart* Asset::Replacement() const { return FindPart(""); }

std::optional<Asset> Asset::StandIn() const {
  const StoredPart* part = Replacement();
  if (part == nullptr) return std::nullopt;
  Asset stand_in{.kind = AssetKind::kPart,
                 .file = {.digest = part->digest, .size = part->size},
                 .traits = Traits{.type = traits->type,
                                  .suffix = part->suffix,
                                  .settings = traits->settings,
                                  .target_settings = traits->target_settings},
                 .importer = key};
  std::vector<Link> links = LinksAt(0);
  std::erase_if(links, [](const Link& link) {
    return link.request.kind != LinkKind::kReference && link.request.kind != LinkKind::kPart;
  });
  stand_in.analysis.links.Add(links);
  stand_in.analysis.places = analysis.places;
  return stand_in;
}

const StoredPart* Asset::FindPart(std::string_view name) const {
  const auto found = std::ranges::find(analysis.parts, name, &StoredPart::name);
  return found == analysis.parts.end() ? nullptr : &*found;
}

const ImportedFile* Asset::FindImported(std::string_view folded) const {
  const auto found = std::ranges::lower_bound(imported, folded, std::less(), &ImportedFile::name);
  return found != imported.end() && found->name == folded ? &*found : nullptr;
}

Position Asset::PlaceOf(Guid target) const {
  for (const Link& link : LinksAt(0)) {
    if (link.guid == target) return link.request.at;
  }
  return {};
}

uint64_t Asset::TreeBytes() const {
  uint64_t bytes = file.size;
  for (const IncludedFile& included : analysis.includes) bytes += included.file.size;
  return bytes;
}

const SourceFile& Asset::FileAt(size_t index) const {
  return index == 0 ? file : analysis.includes[index - 1].file;
}

const std::string& Asset::SuffixAt(size_t index) const {
  return index == 0 ? traits->suffix : analysis.includes[index - 1].suffix;
}

const std::string& Asset::RoleAt(size_t index) const {
  return index == 0 ? traits->reference_pattern : analysis.includes[index - 1].role;
}

const LinkList& Asset::PackedLinksAt(size_t index) const {
  return index == 0 ? analysis.links : analysis.includes[index - 1].links;
}

BlobId Asset::InputAt(size_t index) const {
  const SourceFile& source = FileAt(index);
  const std::map<Digest, BlobId>& with_lf = analysis.with_lf;
  const auto found = with_lf.find(source.digest);
  return found != with_lf.end() ? found->second : BlobId{source.digest, source.size};
}

}  // namespace databuild
