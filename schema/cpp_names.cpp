#include "schema/cpp_names.h"

namespace databuild::schema {
namespace {

using Wire = binary::Kind;

constexpr std::string_view kReserved =
    // Keywords.
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq"
    // Macros of the standard library and of common platforms.
    " assert errno offsetof stdin stdout stderr alloca linux unix i386 near far major minor NULL "
    "EOF"
    " NAN INFINITY HUGE_VAL BUFSIZ EDOM ERANGE EXIT_SUCCESS EXIT_FAILURE RAND_MAX SIZE_MAX INT_MAX"
    " INT_MIN BIG_ENDIAN LITTLE_ENDIAN BYTE_ORDER TRUE FALSE DEBUG NDEBUG ERROR DELETE IN OUT"
    // What generated code names without qualifying it.
    " std databuild DATABUILD_NAMESPACE ";

std::string Claim(std::string_view wanted, std::set<std::string>& taken) {
  std::string name(wanted);
  // Compilers have keywords and macros of their own in these forms.
  if (name.starts_with("__") ||
      (name.size() > 1 && name[0] == '_' && name[1] >= 'A' && name[1] <= 'Z')) {
    name.insert(0, "x");
  }
  if (kReserved.find(" " + name + " ") != std::string_view::npos) name += '_';
  while (!taken.insert(name).second) name += '_';
  return name;
}

}  // namespace

CppNames::CppNames(const Schema& schema, const BinaryLayout& layout)
    : layout_(layout.tables()), members_(layout.declarations().size()) {
  for (const binary::Declaration& declared : layout.declarations()) {
    // A union's struct cannot have the name of one of its own members.
    const std::string_view last = declared.name.substr(declared.name.rfind('.') + 1);
    const bool clashes = declared.kind == Wire::kUnion && (last == "held" || last == "Alternative");
    declared_.push_back(Place(std::string(declared.name) + (clashes ? "_" : "")));
  }
  for (const AssetType& asset : schema.assets) assets_.push_back(Place(asset.name + "Asset"));
  for (uint32_t index = 0; index < declared_.size(); ++index) NameMembers(index);
}

CppName CppNames::Place(std::string_view dotted) {
  std::string space = kCppNamespace;
  for (size_t dot; (dot = dotted.find('.')) != std::string_view::npos;
       dotted.remove_prefix(dot + 1)) {
    std::string& inner = spaces_[{space, std::string(dotted.substr(0, dot))}];
    if (inner.empty()) inner = Claim(dotted.substr(0, dot), taken_[space]);
    space += "::" + inner;
  }
  return {space, Claim(dotted, taken_[space])};
}

void CppNames::NameMembers(uint32_t index) {
  const binary::Declaration& declared = layout_.declarations[index];
  std::vector<std::string>& names = members_[index];
  if (!names.empty()) return;
  if (declared.base != binary::kNone) {
    NameMembers(declared.base);
    names = members_[declared.base];
  }
  std::set<std::string> taken(names.begin(), names.end());
  if (!IsPlain(declared.kind)) taken.insert({declared_[index].name, "Reader", "at_", "As"});
  if (declared.kind == Wire::kUnion) taken.insert({"Which", "Alternative", "held"});
  for (const binary::Member& member : layout_.Members(index).subspan(names.size())) {
    names.push_back(Claim(member.name, taken));
  }
}

std::string CppNames::Type(uint32_t index) const {
  static constexpr const char* kScalars[] = {"bool",          "std::int8_t",   "std::int16_t",
                                             "std::int32_t",  "std::int64_t",  "std::uint8_t",
                                             "std::uint16_t", "std::uint32_t", "std::uint64_t",
                                             "float",         "double",        "std::string"};
  static constexpr const char* kVectors[] = {"Vec2", "Vec3", "Vec4", "Quat",
                                             "Mat3", "Mat4", "Color"};
  const std::string runtime = "databuild::runtime::";
  const binary::Type& type = layout_.types[index];
  const auto number = static_cast<size_t>(type.kind);
  if (type.kind <= Wire::kString) return kScalars[number];
  if (IsVector(type.kind)) return runtime + kVectors[number - std::size(kScalars)];
  if (IsReference(type.kind)) return runtime + "Ref";
  switch (type.kind) {
    case Wire::kPolymorphic:
      return runtime + "Polymorphic<" + declared_[type.first].Full() + ">";
    case Wire::kOptional: {
      const Wire held = layout_.types[type.first].kind;
      const bool boxed = held == Wire::kClass || held == Wire::kUnion;
      return (boxed ? runtime + "Box<" : "std::optional<") + Type(type.first) + ">";
    }
    case Wire::kArray:
      return "std::vector<" + Type(type.first) + ">";
    case Wire::kSet:
      return "std::set<" + Type(type.first) + ">";
    case Wire::kMap:
      return "std::map<" + Type(type.first) + ">";
    case Wire::kEntry:
      return Type(type.first) + ", " + Type(type.second);
    default:
      return declared_[type.first].Full();
  }
}

}  // namespace databuild::schema
